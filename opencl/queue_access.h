// What the runtime asks of a queue for the sake of CPU drivers.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "weft/opencl/queue.h"

namespace weft::opencl {

// The 2-D global size that covers `work_items` with at least one whole work-group. Neither side
// reaches 65,535: PoCL builds a kernel again when one first does.
std::array<size_t, 2> GlobalSize(int64_t work_items, int work_group_size);

class QueueAccess {
 public:
  // Queue::Launch over GlobalSize, in which a work-item's number is get_global_id(1) *
  // get_global_size(0) + get_global_id(0).
  static absl::Status LaunchFolded(Queue& queue, const Kernel& kernel, int64_t work_items,
                                   int work_group_size, Event* event = nullptr);
  // Returns when the last command has ended or `time` has passed, without sleeping. Finish must
  // follow, and reports any error.
  static void Watch(Queue& queue, std::chrono::steady_clock::duration time);
  // For a buffer that has not been written yet: asks the system for huge pages, with which
  // streaming through it misses the TLB less.
  static absl::Status PreferHugePages(Queue& queue, cl_mem buffer, int64_t size);
};

}  // namespace weft::opencl
