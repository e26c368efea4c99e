// A compiled model on a device.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "weft/opencl/device.h"
#include "weft/symbolic/evaluator.h"
#include "weft/tensor/dtype.h"

namespace weft {

class LoadedProgram;

// An input or an output.
struct Port {
  std::string name;
  DType dtype = DType::kF32;
  std::vector<Expr> shape;  // Over the inputs' named dims, and sizes that depend on data.
};

// A session's device memory, in bytes.
struct MemoryUse {
  int64_t arena_bytes = 0;  // For activations, in buffers and images.
  int64_t port_bytes = 0;   // For inputs and outputs.

  bool operator==(const MemoryUse&) const = default;
};

// How a model's kernels get built. The functions are called on the thread that loads.
struct LoadOptions {
  // The path of a file that `weft prebuild` has written, or else its bytes. One that cannot be read
  // or does not suit is passed over, with a notice.
  std::string prebuilt;
  absl::string_view prebuilt_bytes;
  // Gets the share of the work that is done, from 0 to 1, and again every 50 ms while a program
  // builds. If it returns false, the load fails with kCancelled once the driver has finished the
  // programs that it is in.
  std::function<bool(double done)> on_progress;
  // By default a notice goes to standard error.
  std::function<void(const std::string& notice)> on_notice;
};

// Holds the built kernels and the weights. Any number of sessions, on any threads, can share it.
class Model {
 public:
  // These take a .weft file. They build its kernels, so that no run waits for the driver's compiler
  // unless a tensor outgrows the device's images. `bytes` may be freed afterwards.
  static absl::StatusOr<std::shared_ptr<const Model>> LoadFile(
      const std::shared_ptr<opencl::Device>& device, const std::string& path,
      const LoadOptions& options = {});
  static absl::StatusOr<std::shared_ptr<const Model>> LoadBytes(
      const std::shared_ptr<opencl::Device>& device, absl::string_view bytes,
      const LoadOptions& options = {});

  // The `length` bytes from `offset` of an open file, such as an asset within an application's
  // package. The descriptor stays the caller's, and keeps its position. Not on Windows.
  static absl::StatusOr<std::shared_ptr<const Model>> LoadDescriptor(
      const std::shared_ptr<opencl::Device>& device, int descriptor, uint64_t offset,
      uint64_t length, const LoadOptions& options = {});

  ~Model();

  const std::vector<Port>& inputs() const { return inputs_; }
  const std::vector<Port>& outputs() const { return outputs_; }
  opencl::Device& device() const;
  // What a session needs to run at `dims`. It allocates nothing. Of a model with control flow, it
  // is the largest arena among the regions whose sizes follow from `dims`.
  absl::StatusOr<MemoryUse> MemoryAt(const Bindings& dims) const;

 private:
  friend class LoadedProgram;

  explicit Model(std::unique_ptr<const LoadedProgram> loaded);

  std::unique_ptr<const LoadedProgram> loaded_;
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
};

}  // namespace weft
