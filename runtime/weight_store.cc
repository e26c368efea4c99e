#include "weft/runtime/weight_store.h"

#include <algorithm>
#include <string>
#include <utility>

#include "weft/opencl/queue_access.h"
#include "weft/program/limits.h"
#include "weft/runtime/images.h"
#include "weft/runtime/split_buffer.h"
#include "weft/support/status.h"

namespace weft {
namespace {

// Of the bytes that are read back at once.
constexpr int64_t kCompareBytes = 4 << 20;
constexpr int64_t kHugePageBytes = 2 << 20;

template <typename Map>
void ForgetExpired(Map& map) {
  std::erase_if(map, [](const auto& entry) { return entry.second.expired(); });
}

}  // namespace

std::shared_ptr<WeightStore> WeightStore::Of(const std::shared_ptr<opencl::Device>& device) {
  static auto& mutex = *new std::mutex;
  // A store holds its device, so no other device has that address while the store lives.
  static auto& stores = *new std::map<const opencl::Device*, std::weak_ptr<WeightStore>>;
  const std::lock_guard lock(mutex);
  ForgetExpired(stores);
  std::shared_ptr<WeightStore> store = stores[device.get()].lock();
  if (store == nullptr) stores[device.get()] = store = std::make_shared<WeightStore>(device);
  return store;
}

absl::StatusOr<std::shared_ptr<const opencl::Buffer>> WeightStore::OnDevice(
    const StepList::Tensor& weight) {
  const absl::string_view bytes = weight.data.view;
  std::optional<opencl::ImageShape> image;
  if (weight.is_texture())
    image = ShapeOf(weight.dtype, {weight.height.constant(), weight.width.constant()});
  const Key key(hash_({bytes}), std::ssize(bytes), image ? image->width : 0, image && image->half);

  const std::lock_guard lock(mutex_);
  if (!queue_) {
    WEFT_ASSIGN_OR_RETURN(queue_, opencl::Queue::Create(*device_));
  }
  for (auto [entry, end] = on_device_.equal_range(key); entry != end; ++entry) {
    std::shared_ptr<const opencl::Buffer> held = entry->second.lock();
    if (held == nullptr) continue;
    WEFT_ASSIGN_OR_RETURN(const bool same, image ? ImageHolds(held->get(), *image, bytes)
                                                 : BufferHolds(held->get(), bytes));
    if (same) return held;
  }
  WEFT_ASSIGN_OR_RETURN(opencl::Buffer made,
                        image ? device_->CreateImage(*image, bytes.data()) : Upload(bytes));
  auto held = std::make_shared<const opencl::Buffer>(std::move(made));
  ForgetExpired(on_device_);
  on_device_.emplace(key, held);
  return held;
}

SharedBytes WeightStore::OnHost(const SharedBytes& bytes) {
  const uint64_t key = hash_({bytes.view});
  const std::lock_guard lock(mutex_);
  for (auto [entry, end] = on_host_.equal_range(key); entry != end; ++entry) {
    const std::shared_ptr<const SharedBytes> held = entry->second.lock();
    if (held != nullptr && held->view == bytes.view) return {held->view, held};
  }
  // Borrowed bytes last only as long as the program that they were lent to.
  if (bytes.owner == nullptr) return bytes;
  const auto held = std::make_shared<const SharedBytes>(bytes);
  ForgetExpired(on_host_);
  on_host_.emplace(key, held);
  return {held->view, held};
}

int64_t WeightStore::device_bytes() const {
  const std::lock_guard lock(mutex_);
  int64_t total = 0;
  for (const auto& [key, held] : on_device_) total += held.expired() ? 0 : std::get<1>(key);
  return total;
}

absl::StatusOr<opencl::Buffer> WeightStore::Upload(absl::string_view bytes) {
  const opencl::DeviceInfo& info = device_->info();
  const int64_t size =
      std::max<int64_t>((std::ssize(bytes) + kTensorAlignment - 1) / kTensorAlignment, 1) *
      kTensorAlignment;
  if (size > PartSize(info)) {
    return absl::ResourceExhaustedError(absl::StrCat("a weight does not fit: it has ", size,
                                                     " bytes, but an allocation on ", info.name,
                                                     " has at most ", PartSize(info)));
  }
  WEFT_ASSIGN_OR_RETURN(opencl::Buffer buffer, device_->Allocate(size));
  if (info.type == opencl::DeviceInfo::Type::kCpu && size >= kHugePageBytes)
    WEFT_RETURN_IF_ERROR(opencl::QueueAccess::PreferHugePages(*queue_, buffer.get(), size));
  WEFT_RETURN_IF_ERROR(queue_->Write(buffer.get(), 0, bytes));
  WEFT_RETURN_IF_ERROR(queue_->Finish());
  return buffer;
}

absl::StatusOr<bool> WeightStore::BufferHolds(cl_mem buffer, absl::string_view bytes) {
  std::string part;
  for (size_t at = 0; at < bytes.size(); at += kCompareBytes) {
    const absl::string_view expected = bytes.substr(at, kCompareBytes);
    part.resize(expected.size());
    WEFT_RETURN_IF_ERROR(queue_->Read(buffer, at, std::ssize(part), part.data()));
    WEFT_RETURN_IF_ERROR(queue_->Finish());
    if (part != expected) return false;
  }
  return true;
}

absl::StatusOr<bool> WeightStore::ImageHolds(cl_mem image, const opencl::ImageShape& shape,
                                             absl::string_view bytes) {
  const int64_t row = shape.RowBytes();
  const int64_t most_rows = std::max<int64_t>(kCompareBytes / row, 1);
  std::string part;
  for (int64_t y = 0; y < shape.height; y += most_rows) {
    const int64_t rows = std::min(most_rows, shape.height - y);
    part.resize(rows * row);
    WEFT_RETURN_IF_ERROR(queue_->ReadImage(image, std::ssize(part), part.data(),
                                           opencl::ImageRegion{0, y, shape.width, rows}));
    WEFT_RETURN_IF_ERROR(queue_->Finish());
    if (part != bytes.substr(y * row, part.size())) return false;
  }
  return true;
}

}  // namespace weft
