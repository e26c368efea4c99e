#include "weft/runtime/chain.h"

#include <algorithm>
#include <utility>

#include "weft/opencl/driver.h"
#include "weft/runtime/chain_source.h"
#include "weft/support/status.h"

namespace weft {

namespace {

// Less work than this is done before a second thread has woken, and its cache has been filled.
constexpr double kLeastSharedWork = 6e6;
// What a work-item counts for, since it may move memory and compute nothing.
constexpr double kItemWork = 1 << 16;

}  // namespace

absl::StatusOr<uint64_t> Chain::WordFor(const Place& place) {
  if (const auto* host = std::get_if<const void*>(&place))
    return (uint64_t{kChainBuffers} << kChainBufferShift) + reinterpret_cast<uintptr_t>(*host);
  const auto& [buffer, offset] = std::get<DeviceAddress>(place);
  const uint64_t number =
      std::ranges::find(buffers_, buffer, &opencl::Buffer::get) - buffers_.begin();
  if (number == buffers_.size()) {
    // Its owner may let it go before the chain is queued.
    const opencl::Driver& driver = opencl::TheDriver();
    WEFT_RETURN_IF_ERROR(opencl::ToStatus(driver.clRetainMemObject(buffer), "clRetainMemObject"));
    buffers_.emplace_back(buffer, driver.clReleaseMemObject);
  }
  return (number << kChainBufferShift) + offset;
}

absl::Status Chain::AddCopy(const Place& from, const Place& to, int64_t size) {
  WEFT_ASSIGN_OR_RETURN(const uint64_t source, WordFor(from));
  WEFT_ASSIGN_OR_RETURN(const uint64_t target, WordFor(to));
  words_.insert(words_.end(), {7, static_cast<uint64_t>(kChainCopy), 1, target, source,
                               static_cast<uint64_t>(size), 0});
  ++steps_;
  return absl::OkStatus();
}

bool Chain::HasRoomFor(size_t tensors) const {
  constexpr int32_t kMostSteps = 4096;
  return steps_ < kMostSteps && buffers_.size() + tensors < kChainBuffers;
}

absl::Status Chain::Add(const StepList::Step& step, absl::Span<const DeviceAddress> addresses,
                        const Geometry::Launch& launch, cl_mem status, int32_t first_fault,
                        int32_t band) {
  const size_t first = words_.size();
  absl::Status retained;
  const auto add = [&](DeviceAddress address) {
    const absl::StatusOr<uint64_t> word =
        WordFor(address.buffer != nullptr ? address : DeviceAddress{status});
    retained.Update(word.status());
    words_.push_back(word.value_or(0));
  };
  words_.insert(words_.end(),
                {0, static_cast<uint64_t>(step.kernel), static_cast<uint64_t>(launch.work_items)});
  add({status});
  for (const int tensor : step.tensors) add(addresses[tensor]);
  words_.insert(words_.end(), launch.scalars.begin(), launch.scalars.end());
  words_.insert(words_.end(), launch.wide_scalars.begin(), launch.wide_scalars.end());
  if (step.bands) words_.push_back(band);
  words_.insert(words_.end(), {static_cast<uint64_t>(first_fault), 0});
  words_[first] = words_.size() - first;
  if (!retained.ok()) {
    words_.resize(first);
    return retained;
  }
  ++steps_;
  most_items_ = std::max<int64_t>(most_items_, launch.work_items);
  work_ += static_cast<double>(launch.flops) + kItemWork * launch.work_items;
  return absl::OkStatus();
}

absl::Status Chain::Launch(opencl::Queue& queue) {
  if (steps_ == 0) return absl::OkStatus();
  const int64_t cores = std::exchange(work_, 0) < kLeastSharedWork ? 1 : cores_;
  const int64_t workers = std::max<int64_t>(std::min(cores, std::exchange(most_items_, 0)), 1);
  auto& [list, first_step, event] = launched_.emplace_back();
  first_step = (workers + 1) * kChainCounterStride;
  list.resize(first_step);
  list.insert(list.end(), words_.begin(), words_.end());
  words_.clear();
  const std::vector<opencl::Buffer> buffers = std::exchange(buffers_, {});
  WEFT_RETURN_IF_ERROR(kernel_.SetArguments(uint64_t{reinterpret_cast<uintptr_t>(list.data())},
                                            std::exchange(steps_, 0), int32_t{timed_}));
  for (int i = 0; i < kChainBuffers; ++i) {
    WEFT_RETURN_IF_ERROR(
        kernel_.SetArgument(3 + i, i < std::ssize(buffers) ? buffers[i].get() : nullptr));
  }
  return queue.Launch(kernel_, workers, /*work_group_size=*/1, timed_ ? &event : nullptr);
}

// The launch's time is shared out by the ticks of its steps, or evenly if there is no clock.
absl::StatusOr<std::vector<double>> Chain::Finish(const opencl::Queue& queue) {
  std::vector<double> times;
  for (const auto& [list, first_step, event] : std::exchange(launched_, {})) {
    if (event.get() == nullptr) continue;
    WEFT_ASSIGN_OR_RETURN(const double milliseconds, queue.Milliseconds(event));
    const size_t first = times.size();
    double total = 0;
    for (uint64_t at = first_step, before = list[1]; at < list.size(); at += list[at]) {
      const uint64_t after = std::max(list[at + list[at] - 1], before + 1);
      total += times.emplace_back(static_cast<double>(after - before));
      before = after;
    }
    for (size_t i = first; i < times.size(); ++i) times[i] *= milliseconds / total;
  }
  return times;
}

}  // namespace weft
