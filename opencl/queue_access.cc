#include "weft/opencl/queue_access.h"

#include <algorithm>
#include <thread>

#include "weft/opencl/driver.h"
#include "weft/support/system.h"

namespace weft::opencl {

std::array<size_t, 2> GlobalSize(int64_t work_items, int work_group_size) {
  const auto ceil_div = [](size_t a, size_t b) { return (a + b - 1) / b; };
  const size_t groups = ceil_div(std::max<int64_t>(work_items, 1), work_group_size);
  const size_t rows = ceil_div(groups, 65534 / work_group_size);
  return {ceil_div(groups, rows) * work_group_size, rows};
}

absl::Status QueueAccess::LaunchFolded(Queue& queue, const Kernel& kernel, int64_t work_items,
                                       int work_group_size, Event* event) {
  return queue.LaunchRange(kernel, GlobalSize(work_items, work_group_size), work_group_size, event);
}

void QueueAccess::Watch(Queue& queue, std::chrono::steady_clock::duration time) {
  if (time.count() <= 0 || queue.commands_.empty() || !queue.Flush().ok()) return;
  const auto deadline = std::chrono::steady_clock::now() + time;
  cl_int state = CL_QUEUED;
  while (std::chrono::steady_clock::now() < deadline &&
         queue.driver_->clGetEventInfo(queue.commands_.back().get(),
                                       CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(state), &state,
                                       nullptr) == CL_SUCCESS &&
         state > CL_COMPLETE)
    std::this_thread::yield();
}

absl::Status QueueAccess::PreferHugePages(Queue& queue, cl_mem buffer, int64_t size) {
  return queue.WithMapping(buffer, CL_MAP_WRITE_INVALIDATE_REGION, 0, size,
                           [&](void* mapped) { sys::PreferHugePages(mapped, size); });
}

}  // namespace weft::opencl
