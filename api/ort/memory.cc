#include "weft/api/ort/memory.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

#include "weft/opencl/queue.h"

namespace weft::ort {
namespace {

bool IsHost(const OrtMemoryDevice* device) {
  return EpApi().MemoryDevice_GetDeviceType(device) == OrtMemoryInfoDeviceType_CPU;
}

char* Writable(const TensorView& view) { return const_cast<char*>(view.bytes.data()); }

bool Fits(const DeviceTensor& tensor, const TensorView& view) {
  return DTypeFor(view.onnx_type) == tensor.dtype() && view.dims == tensor.dims();
}

absl::Status Download(const DeviceTensor& tensor, const TensorView& view) {
  WEFT_ASSIGN_OR_RETURN(const int64_t size, ByteSize(tensor.dtype(), tensor.dims()));
  if (size != std::ssize(view.bytes))
    return Invalid("a tensor of ", size, " bytes cannot be read as one of ", view.bytes.size());
  return tensor.ReadInto(Writable(view));
}

absl::StatusOr<DeviceTensor> Upload(const HostTensor& tensor,
                                    const std::shared_ptr<opencl::Device>& device) {
  WEFT_ASSIGN_OR_RETURN(const opencl::Buffer buffer, device->Allocate(std::ssize(tensor.bytes())));
  WEFT_ASSIGN_OR_RETURN(opencl::Queue queue, opencl::Queue::Create(*device));
  WEFT_RETURN_IF_ERROR(queue.Write(buffer.get(), 0, tensor.bytes()));
  WEFT_RETURN_IF_ERROR(queue.Finish());
  return DeviceTensor::Over(device, buffer.get(), tensor.dtype(), tensor.dims());
}

}  // namespace

void* Memory::Allocate(size_t size) {
  void* address = operator new(size, std::align_val_t{kAlignment}, std::nothrow);
  const std::scoped_lock lock(mutex_);
  if (address != nullptr) sizes_[static_cast<char*>(address)] = size;
  return address;
}

void Memory::Free(void* address) {
  const char* start = static_cast<char*>(address);
  const std::scoped_lock lock(mutex_);
  const auto found = sizes_.find(start);
  if (found == sizes_.end()) return;
  slots_.erase(slots_.lower_bound(start), slots_.lower_bound(start + found->second));
  sizes_.erase(found);
  operator delete(address, std::align_val_t{kAlignment});
}

absl::StatusOr<Memory::Place> Memory::Find(const OrtValue* value) {
  Place place;
  WEFT_ASSIGN_OR_RETURN(place.view, ViewOf(value));
  if (place.view.bytes.empty() || IsHost(EpApi().Value_GetMemoryDevice(value))) return place;
  const char* start = place.view.bytes.data();
  const std::scoped_lock lock(mutex_);
  auto block = sizes_.upper_bound(start);
  if (block != sizes_.begin()) {
    --block;
    place.is_ours = start + place.view.bytes.size() <= block->first + block->second;
  }
  if (!place.is_ours) return Invalid("a tensor is in device memory that Weft has not allocated");
  if (const auto slot = slots_.find(start); slot != slots_.end()) place.slot = slot->second;
  return place;
}

void Memory::Replace(const Place& place, Slot slot) {
  if (!place.is_ours) return;
  const char* start = place.view.bytes.data();
  const std::scoped_lock lock(mutex_);
  slots_.erase(slots_.lower_bound(start), slots_.lower_bound(start + place.view.bytes.size()));
  slots_[start] = std::move(slot);
}

absl::StatusOr<AnyTensor> Memory::Load(const OrtValue* value,
                                       const std::shared_ptr<opencl::Device>& device) {
  WEFT_ASSIGN_OR_RETURN(const Place place, Find(value));
  WEFT_ASSIGN_OR_RETURN(HostTensor bytes, place.view.AsHostTensor());
  if (const std::optional<DeviceTensor>& resident = place.slot.resident) {
    if (&resident->device() == device.get() && Fits(*resident, place.view)) return *resident;
    WEFT_ASSIGN_OR_RETURN(const HostTensor copy, resident->Read());
    return HostTensor::FromBytes(bytes.dtype(), bytes.dims(), copy.shared_bytes());
  }
  if (!place.slot.was_loaded) {
    Replace(place, {.was_loaded = true});
    return bytes;
  }
  WEFT_ASSIGN_OR_RETURN(DeviceTensor moved, Upload(bytes, device));
  Replace(place, {moved});
  return moved;
}

absl::Status Memory::Store(const DeviceTensor& tensor, OrtValue* value) {
  WEFT_ASSIGN_OR_RETURN(const Place place, Find(value));
  if (!Fits(tensor, place.view))
    return Invalid("is ", Name(tensor.dtype()), DimsText(tensor.dims()), ", unlike ONNX Runtime's");
  if (!place.is_ours) return Download(tensor, place.view);
  Replace(place, {tensor});
  return absl::OkStatus();
}

absl::Status Memory::Copy(const OrtValue* from, OrtValue* to) {
  WEFT_ASSIGN_OR_RETURN(const Place source, Find(from));
  WEFT_ASSIGN_OR_RETURN(const Place target, Find(to));
  const size_t size = source.view.bytes.size();
  if (size != target.view.bytes.size())
    return Invalid("cannot copy ", size, " bytes to a tensor of ", target.view.bytes.size());
  if (source.slot.resident && !target.is_ours) return Download(*source.slot.resident, target.view);
  if (!source.slot.resident && size > 0)
    std::memmove(Writable(target.view), source.view.bytes.data(), size);
  Replace(target, {source.slot.resident});
  return absl::OkStatus();
}

Allocator::Allocator(std::shared_ptr<Memory> memory, const OrtMemoryInfo* info)
    : OrtAllocator{}, memory(std::move(memory)), info(info) {
  version = ORT_API_VERSION;
  Alloc = Reserve = [](OrtAllocator* self, size_t size) {
    return static_cast<Allocator*>(self)->memory->Allocate(size);
  };
  Free = [](OrtAllocator* self, void* address) {
    static_cast<Allocator*>(self)->memory->Free(address);
  };
  Info = [](const OrtAllocator* self) { return static_cast<const Allocator*>(self)->info; };
}

Transfer::Transfer(std::shared_ptr<Memory> memory, std::vector<const OrtMemoryDevice*> devices)
    : OrtDataTransferImpl{}, memory(std::move(memory)), devices(std::move(devices)) {
  ort_version_supported = ORT_API_VERSION;
  Release = [](OrtDataTransferImpl* self) noexcept { delete static_cast<Transfer*>(self); };
  CanCopy = [](const OrtDataTransferImpl* self, const OrtMemoryDevice* from,
               const OrtMemoryDevice* to) noexcept {
    const auto is_ours = [&](const OrtMemoryDevice* device) {
      return std::ranges::any_of(static_cast<const Transfer*>(self)->devices, [&](auto* ours) {
        return EpApi().MemoryDevice_AreEqual(ours, device);
      });
    };
    return is_ours(from) ? IsHost(to) || is_ours(to) : IsHost(from) && is_ours(to);
  };
  CopyTensors = [](OrtDataTransferImpl* self, const OrtValue** from, OrtValue** to, OrtSyncStream**,
                   size_t count) noexcept {
    return Answer([&]() -> absl::Status {
      for (size_t i = 0; i < count; ++i)
        WEFT_RETURN_IF_ERROR(static_cast<Transfer*>(self)->memory->Copy(from[i], to[i]));
      return absl::OkStatus();
    });
  };
}

}  // namespace weft::ort
