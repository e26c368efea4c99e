// Many steps in one launch, for a CPU driver.
//
// Its threads sleep after each launch, and share out the next at random, which costs more than the
// work of a small step. A chain has one work-item for each core instead. They go through a list of
// steps together, and call the kernels' bodies.
#pragma once

#include <cstdint>
#include <list>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "weft/opencl/queue.h"
#include "weft/runtime/geometry.h"
#include "weft/runtime/split_buffer.h"

namespace weft {

class Chain {
 public:
  // To be `timed`, it needs a queue that profiles.
  Chain(opencl::Kernel kernel, int64_t cores, bool timed = false)
      : kernel_(std::move(kernel)), cores_(cores), timed_(timed) {}

  // On the device or on the host.
  using Place = std::variant<DeviceAddress, const void*>;

  bool HasRoomFor(size_t tensors) const;
  // For a chain that is not timed. Memory of the host's must stay until it has ended.
  absl::Status AddCopy(const Place& from, const Place& to, int64_t size);
  // The arguments are those of SetArguments.
  absl::Status Add(const StepList::Step& step, absl::Span<const DeviceAddress> addresses,
                   const Geometry::Launch& launch, cl_mem status, int32_t first_fault,
                   int32_t band);
  // Queues the steps that have been added, if there are any.
  absl::Status Launch(opencl::Queue& queue);
  // The device has finished all that was queued. If it is timed, returns each step's milliseconds.
  absl::StatusOr<std::vector<double>> Finish(const opencl::Queue& queue);

 private:
  struct Launched {
    std::vector<uint64_t> list;
    size_t first_step = 0;
    opencl::Event event;
  };

  absl::StatusOr<uint64_t> WordFor(const Place& place);

  opencl::Kernel kernel_;
  int64_t cores_;
  bool timed_;
  std::vector<uint64_t> words_;
  std::vector<opencl::Buffer> buffers_;
  int32_t steps_ = 0;
  int64_t most_items_ = 0;
  double work_ = 0;  // In arithmetic operations.
  std::list<Launched> launched_;
};

}  // namespace weft
