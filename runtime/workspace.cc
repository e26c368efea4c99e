#include "weft/runtime/workspace.h"

#include "weft/opencl/device_access.h"
#include "weft/opencl/queue_access.h"
#include "weft/program/limits.h"
#include "weft/runtime/diagnostics.h"
#include "weft/runtime/run_watcher.h"
#include "weft/support/status.h"

namespace weft {
namespace {

// Repeated, this makes a status above the number of any fault.
constexpr uint8_t kNoFaultByte = 0x7f;
// A mapping spares a driver its staging copy, but costs a wait, which a small tensor is not worth.
constexpr size_t kLeastMappedBytes = 256 << 10;
constexpr int64_t kMostChainedBytes = 256 << 10;
constexpr int64_t kLeastHugeBytes = 4 << 20;

}  // namespace

Workspace::Workspace(const std::shared_ptr<opencl::Device>& device, Diagnostics diagnostics,
                     opencl::Queue queue, opencl::Buffer status)
    : device_(device.get()),
      diagnostics_(diagnostics),
      pool_(std::make_shared<TensorPool>(device)),
      queue_(std::move(queue)),
      status_(std::move(status)),
      arena_(*device),
      ports_(*device, /*mappable=*/true) {}

absl::StatusOr<std::unique_ptr<Workspace>> Workspace::Create(
    const std::shared_ptr<opencl::Device>& device, SessionOptions options,
    Diagnostics diagnostics) {
  WEFT_ASSIGN_OR_RETURN(opencl::Queue queue,
                        options.queue != nullptr
                            ? opencl::Queue::Share(*device, options.queue)
                            : opencl::Queue::Create(*device, diagnostics.profile));
  WEFT_ASSIGN_OR_RETURN(opencl::Buffer status, device->Allocate(kTensorAlignment));
  return std::unique_ptr<Workspace>(
      new Workspace(device, diagnostics, std::move(queue), std::move(status)));
}

void Workspace::LaunchChain() {
  if (chain_) chain_status_.Update(chain_->Launch(queue_));
}

opencl::Queue& Workspace::queue() {
  LaunchChain();
  return queue_;
}

void Workspace::MakeRoomInChain(size_t tensors) {
  if (!chain_->HasRoomFor(tensors)) LaunchChain();
}

absl::Status Workspace::GrowArena(int64_t size) {
  if (size <= arena_.size()) return absl::OkStatus();
  WEFT_RETURN_IF_ERROR(arena_.Grow(size));
  return size >= kLeastHugeBytes ? arena_.PreferHugePages(queue()) : absl::OkStatus();
}

int32_t Workspace::AddFaults(const std::vector<std::string>& messages) {
  for (const std::string& message : messages) faults_.push_back(&message);
  return static_cast<int32_t>(faults_.size() - messages.size());
}

int64_t Workspace::Entropy() {
  if (!entropy_) {
    std::random_device system;
    entropy_.emplace(uint64_t{system()} << 32 | system());
  }
  return static_cast<int64_t>((*entropy_)() >> 2);
}

absl::Status Workspace::CheckNotCancelled() const {
  return *cancelled_ || RunWatcher::WantsToStop() ? absl::CancelledError("the run was cancelled")
                                                  : absl::OkStatus();
}

absl::Status Workspace::Pace(Pacer::Rate& rate, double units) {
  if (pacer_.IsFull(rate, units)) WEFT_RETURN_IF_ERROR(Wait());
  WEFT_RETURN_IF_ERROR(CheckNotCancelled());
  const Pacer::Clock::time_point now = Pacer::Clock::now();
  pacer_.Add(rate, units, now);
  waits_.Add(units, now);
  return absl::OkStatus();
}

absl::Status Workspace::Begin(const std::atomic<bool>& cancelled) {
  cancelled_ = &cancelled;
  stats_ = {};
  profiled_.clear();
  host_pool_->BeginRun();
  if (status_is_clear_) return absl::OkStatus();
  WEFT_RETURN_IF_ERROR(queue_.Fill(status_.get(), 0, sizeof(int32_t), kNoFaultByte));
  status_is_clear_ = true;
  return absl::OkStatus();
}

bool Workspace::Maps(DeviceAddress address, const HostTensor& tensor) const {
  return device_->info().shares_host_memory && tensor.bytes().size() >= kLeastMappedBytes &&
         address.buffer == ports_.At(0).buffer;
}

bool Workspace::CopiesInChain(int64_t size) {
  if (!chain_ || diagnostics_.profile || size == 0 || size > kMostChainedBytes) return false;
  MakeRoomInChain(2);
  return true;
}

absl::Status Workspace::Copy(DeviceAddress from, DeviceAddress to, int64_t size) {
  return CopiesInChain(size) ? chain_->AddCopy(from, to, size)
                             : queue().Copy(from.buffer, from.offset, to.buffer, to.offset, size);
}

absl::Status Workspace::ReadInto(DeviceAddress address, int64_t size, void* bytes) {
  return CopiesInChain(size) ? chain_->AddCopy(address, bytes, size)
                             : queue().Read(address.buffer, address.offset, size, bytes);
}

absl::Status Workspace::Write(DeviceAddress address, const HostTensor& bytes) {
  if (Maps(address, bytes))
    return queue().WriteMapped(address.buffer, address.offset, bytes.bytes());
  in_flight_.push_back(bytes);
  if (const int64_t size = std::ssize(bytes.bytes()); CopiesInChain(size))
    return chain_->AddCopy(bytes.bytes().data(), address, size);
  return queue().Write(address.buffer, address.offset, bytes.bytes());
}

absl::StatusOr<HostTensor> Workspace::Read(DeviceAddress address, DType dtype, Dims dims) {
  WEFT_ASSIGN_OR_RETURN(HostTensor value, host_pool_->Allocate(dtype, std::move(dims)));
  in_flight_.push_back(value);
  const int64_t size = std::ssize(value.bytes());
  WEFT_RETURN_IF_ERROR(Maps(address, value) ? queue().ReadMapped(address.buffer, address.offset,
                                                                 size, value.mutable_data())
                                            : ReadInto(address, size, value.mutable_data()));
  return value;
}

// Other drivers would copy it, and more slowly than through a mapping.
bool Workspace::Lends(int64_t size) const {
  return device_->info().type == opencl::DeviceInfo::Type::kCpu && size >= HostPool::kLeastBytes &&
         size <= PartSize(device_->info());
}

absl::StatusOr<DeviceAddress> Workspace::Lend(const HostTensor& tensor, bool writable) {
  auto& [kept, buffer] = lent_[{tensor.bytes().data(), tensor.bytes().size()}];
  if (buffer.get() == nullptr) {
    kept = tensor;
    WEFT_ASSIGN_OR_RETURN(buffer,
                          opencl::DeviceAccess::OverHostMemory(*device_, kept.mutable_data(),
                                                               std::ssize(kept.bytes()), writable));
  }
  return DeviceAddress{buffer.get()};
}

// A driver copies nothing when it reads a buffer into its own memory.
absl::Status Workspace::Reclaim(const HostTensor& tensor) {
  auto& [kept, buffer] = lent_.at({tensor.bytes().data(), tensor.bytes().size()});
  return queue().Read(buffer.get(), 0, std::ssize(kept.bytes()), kept.mutable_data());
}

void Workspace::End() {
  if (lost_.ok()) lent_.clear();
}

opencl::Event* Workspace::Profile(const RunStats::Step& launch) {
  const auto [entry, added] = profiled_.emplace(launch.step, stats_.steps.size());
  if (added) stats_.steps.push_back({launch.step, launch.kernel});
  stats_.steps[entry->second].flops += launch.flops;
  stats_.steps[entry->second].bytes += launch.bytes;
  return &events_.emplace_back(entry->second, opencl::Event()).second;
}

absl::Status Workspace::Wait() {
  WEFT_RETURN_IF_ERROR(lost_);
  fault_ = INT32_MAX;
  absl::Status status;
  if (std::exchange(may_fault_, false)) status = ReadInto({status_.get()}, sizeof(fault_), &fault_);
  if (device_->info().type == opencl::DeviceInfo::Type::kCpu)
    opencl::QueueAccess::Watch(queue(), waits_.WatchTime());
  const absl::Status finished = queue().Finish();
  const Pacer::Clock::time_point now = Pacer::Clock::now();
  pacer_.EndBatch(now);
  waits_.EndBatch(now);
  if (absl::IsUnavailable(finished)) return lost_ = finished;
  status.Update(finished);
  status.Update(std::exchange(chain_status_, absl::OkStatus()));
  const absl::StatusOr<std::vector<double>> chained =
      chain_ ? chain_->Finish(queue_) : std::vector<double>();
  status.Update(chained.status());
  in_flight_.clear();
  if (fault_ >= 0 && fault_ < std::ssize(faults_)) status.Update(Invalid(*faults_[fault_]));
  status_is_clear_ &= status.ok();
  const auto events = std::exchange(events_, {});
  WEFT_RETURN_IF_ERROR(status);
  auto next = chained->begin();
  for (const auto& [step, event] : events) {
    if (event.get() == nullptr) {
      if (next != chained->end()) stats_.steps[step].milliseconds += *next++;
      continue;
    }
    WEFT_ASSIGN_OR_RETURN(const double milliseconds, queue_.Milliseconds(event));
    stats_.steps[step].milliseconds += milliseconds;
  }
  return absl::OkStatus();
}

}  // namespace weft
