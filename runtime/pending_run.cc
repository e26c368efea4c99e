#include "weft/runtime/pending_run.h"

#include <algorithm>
#include <tuple>

#include "weft/opencl/driver.h"
#include "weft/runtime/device_tensor.h"
#include "weft/support/status.h"

namespace weft {

template <typename Tensor>
PendingRun<Tensor>::~PendingRun() {
  // In a forked process the run's thread is gone, and waiting for it would never end.
  if (opencl::IsForked()) std::ignore = state_.release();
  if (state_ != nullptr) Cancel();
}

template <typename Tensor>
bool PendingRun<Tensor>::WaitFor(std::chrono::milliseconds timeout) const {
  constexpr std::chrono::milliseconds kLongest = std::chrono::years(100);  // The clock's range.
  return opencl::IsForked() ||
         state_->result.wait_for(std::min(timeout, kLongest)) == std::future_status::ready;
}

template <typename Tensor>
typename PendingRun<Tensor>::Result PendingRun<Tensor>::Wait() const {
  WEFT_RETURN_IF_ERROR(opencl::CheckNotForked());
  return state_->result.get();
}

template class PendingRun<HostTensor>;
template class PendingRun<DeviceTensor>;

}  // namespace weft
