// Where the outputs of a loop's body go, trip after trip.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/runtime/geometry.h"
#include "weft/runtime/workspace.h"

namespace weft {

// A carried output has two tensors, which take turns, and any other has a row of a stack. Kernels
// write there directly, and the next trip reads a value where it was written. Only what no kernel
// writes, or cannot write at that address, is copied.
class TripOutputs {
 public:
  // For `count` trips of `list`, whose first `carried` outputs become its first inputs. The list,
  // the geometry and the workspace outlive the result.
  static absl::StatusOr<TripOutputs> Create(const StepList& list, const Geometry& geometry,
                                            int64_t count, size_t carried, Workspace& workspace);

  // These change the addresses of the list's tensors: of its outputs before a trip's launches, and
  // of its inputs after them.
  void Place(int64_t trip, std::vector<DeviceAddress>& addresses) const;
  absl::Status PassOn(int64_t trip, std::vector<DeviceAddress>& addresses) const;

  std::vector<AnyTensor> Results() const;

 private:
  TripOutputs(const StepList& list, const Geometry& geometry, int64_t count, size_t carried,
              Workspace& workspace)
      : list_(list), geometry_(geometry), count_(count), carried_(carried), workspace_(workspace) {}

  int64_t BytesOf(size_t output) const { return geometry_.sizes[list_.outputs[output].tensor]; }
  DeviceAddress HomeOf(size_t output, int64_t trip) const;

  const StepList& list_;
  const Geometry& geometry_;
  int64_t count_;
  size_t carried_;
  Workspace& workspace_;
  std::vector<std::vector<DeviceTensor>> homes_;  // For each output.
  // For each tensor that kernels write: the output in whose home they do, or else a place apart.
  std::map<int, size_t> written_at_;
  std::map<int, DeviceTensor> apart_;
};

}  // namespace weft
