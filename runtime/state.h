// The tensors that a session keeps from one run to the next.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "weft/program/program.h"
#include "weft/runtime/workspace.h"

namespace weft {

// A run changes nothing that the state has committed. It writes a state that grows past that one's
// length, and any other into a new tensor.
class State {
 public:
  // Both outlive it.
  State(const Program& program, Workspace& workspace) : program_(program), workspace_(workspace) {}

  struct Entry {
    DeviceTensor tensor;
    int64_t length = 0;  // Of one that grows in place.
  };

  // What the state is to be if the run succeeds, with room for its new rows. `dims` has those of
  // the run's inputs, and gets those of the state.
  absl::StatusOr<std::vector<Entry>> Prepare(Bindings& dims);
  // `results` are the run's last outputs.
  void Commit(std::vector<Entry> prepared, absl::Span<const AnyTensor> results);

  void Reset() { entries_.clear(); }
  absl::Status Truncate(int64_t length);

 private:
  absl::StatusOr<DeviceTensor> Zeros(DType dtype, const Dims& dims);
  absl::StatusOr<DeviceTensor> WithRoom(const Entry& entry, int axis, int64_t capacity);

  const Program& program_;
  Workspace& workspace_;
  std::vector<Entry> entries_;  // Empty before the first run.
};

}  // namespace weft
