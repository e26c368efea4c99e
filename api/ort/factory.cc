// The plugin's entry points: it lists OpenCL devices, and makes a provider for each session.
#include <algorithm>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "weft/api/ort/host.h"
#include "weft/api/ort/memory.h"
#include "weft/api/ort/provider.h"
#include "weft/opencl/device.h"
#include "weft/support/version.h"

namespace weft::ort {
namespace {

// Weft serves every maker's devices. This is also what Python's `bind_output(name, "gpu")` means.
constexpr uint32_t kNoVendor = 0;

class Factory : public OrtEpFactory {
 public:
  explicit Factory(const OrtLogger* logger);

 private:
  struct Entry {
    opencl::DeviceInfo info;
    Owned<OrtHardwareDevice> hardware;
    Owned<OrtMemoryInfo> memory_info;
    // Opened at its first use. Sessions share it, so that a tensor can pass between them.
    std::shared_ptr<opencl::Device> device;
  };

  static Factory& Of(OrtEpFactory* self) { return *static_cast<Factory*>(self); }

  absl::Status ListDevices(OrtEpDevice** listed, size_t room, size_t* count);
  absl::StatusOr<OrtEpDevice*> AddDevice(const opencl::DeviceInfo& info, int position);
  absl::StatusOr<std::shared_ptr<opencl::Device>> Open(const OrtHardwareDevice* hardware);
  std::vector<const OrtMemoryDevice*> MemoryDevices() const;

  const OrtLogger* logger_;
  std::shared_ptr<Memory> memory_ = std::make_shared<Memory>();
  std::mutex mutex_;
  std::vector<Entry> entries_;
};

Factory::Factory(const OrtLogger* logger) : OrtEpFactory{}, logger_(logger) {
  ort_version_supported = ORT_API_VERSION;
  GetName = [](const OrtEpFactory*) noexcept -> const char* { return kProviderName; };
  GetVendor = [](const OrtEpFactory*) noexcept { return "Weft"; };
  GetVendorId = [](const OrtEpFactory*) noexcept { return kNoVendor; };
  GetVersion = [](const OrtEpFactory*) noexcept -> const char* { return kVersion; };
  GetSupportedDevices = [](OrtEpFactory* self, const OrtHardwareDevice* const*, size_t,
                           OrtEpDevice** listed, size_t room, size_t* count) noexcept {
    return Answer([&] { return Of(self).ListDevices(listed, room, count); });
  };
  // Of several devices it takes the first, so a list of them all gives the default one.
  CreateEp = [](OrtEpFactory* self, const OrtHardwareDevice* const* devices,
                const OrtKeyValuePairs* const*, size_t count, const OrtSessionOptions* session,
                const OrtLogger* session_logger, OrtEp** provider) noexcept {
    return Answer([&]() -> absl::Status {
      WEFT_ASSIGN_OR_RETURN(OnnxOptions options, ReadOptions(session));
      WEFT_ASSIGN_OR_RETURN(auto device, Of(self).Open(count > 0 ? devices[0] : nullptr));
      *provider = std::make_unique<Provider>(std::move(device), Of(self).memory_,
                                             std::move(options), session_logger)
                      .release();
      return absl::OkStatus();
    });
  };
  ReleaseEp = [](OrtEpFactory*, OrtEp* provider) noexcept {
    delete static_cast<Provider*>(provider);
  };
  CreateAllocator = [](OrtEpFactory* self, const OrtMemoryInfo* info, const OrtKeyValuePairs*,
                       OrtAllocator** allocator) noexcept {
    return Answer([&] {
      *allocator = std::make_unique<Allocator>(Of(self).memory_, info).release();
      return absl::OkStatus();
    });
  };
  ReleaseAllocator = [](OrtEpFactory*, OrtAllocator* allocator) noexcept {
    delete static_cast<Allocator*>(allocator);
  };
  CreateDataTransfer = [](OrtEpFactory* self, OrtDataTransferImpl** transfer) noexcept {
    return Answer([&] {
      *transfer = std::make_unique<Transfer>(Of(self).memory_, Of(self).MemoryDevices()).release();
      return absl::OkStatus();
    });
  };
  IsStreamAware = [](const OrtEpFactory*) noexcept { return false; };
}

// ONNX Runtime does not find a phone's GPU itself, so the devices are the plugin's own.
absl::StatusOr<OrtEpDevice*> Factory::AddDevice(const opencl::DeviceInfo& info, int position) {
  OrtKeyValuePairs* metadata = nullptr;
  Api().CreateKeyValuePairs(&metadata);
  const Owned<OrtKeyValuePairs> owned(metadata, Api().ReleaseKeyValuePairs);
  Api().AddKeyValuePair(metadata, "name", info.name.c_str());
  Api().AddKeyValuePair(metadata, "driver", info.driver_version.c_str());

  Entry entry = {
      info, {nullptr, EpApi().ReleaseHardwareDevice}, {nullptr, Api().ReleaseMemoryInfo}};
  const OrtHardwareDeviceType type = info.type == opencl::DeviceInfo::Type::kCpu
                                         ? OrtHardwareDeviceType_CPU
                                         : OrtHardwareDeviceType_GPU;
  OrtHardwareDevice* hardware = nullptr;
  WEFT_RETURN_IF_ERROR(Check(EpApi().CreateHardwareDevice(
      type, kNoVendor, position, info.vendor.c_str(), metadata, &hardware)));
  entry.hardware.reset(hardware);
  OrtMemoryInfo* memory = nullptr;
  WEFT_RETURN_IF_ERROR(Check(Api().CreateMemoryInfo_V2(
      "Weft", OrtMemoryInfoDeviceType_GPU, kNoVendor, position, OrtDeviceMemoryType_DEFAULT,
      /*alignment=*/0, OrtDeviceAllocator, &memory)));
  entry.memory_info.reset(memory);
  entries_.push_back(std::move(entry));

  OrtEpDevice* made = nullptr;
  WEFT_RETURN_IF_ERROR(Check(EpApi().CreateEpDevice(this, hardware, metadata, nullptr, &made)));
  Owned<OrtEpDevice> device(made, EpApi().ReleaseEpDevice);
  WEFT_RETURN_IF_ERROR(Check(EpApi().EpDevice_AddAllocatorInfo(made, memory)));
  return device.release();
}

// The default device is first. A machine that has none still runs the application, on the CPU.
absl::Status Factory::ListDevices(OrtEpDevice** listed, size_t room, size_t* count) {
  *count = 0;
  absl::StatusOr<std::vector<opencl::DeviceInfo>> devices = opencl::ListDevices();
  const absl::StatusOr<opencl::DeviceInfo> first =
      devices.ok() ? opencl::ChooseDevice(*devices, "") : devices.status();
  if (!first.ok()) {
    Log(logger_, ORT_LOGGING_LEVEL_WARNING, std::string(first.status().message()));
    return absl::OkStatus();
  }
  std::ranges::stable_partition(*devices, [&](const auto& info) { return info.id == first->id; });
  for (const opencl::DeviceInfo& info : *devices) {
    if (*count == room || IsTooOld(info)) continue;
    WEFT_ASSIGN_OR_RETURN(listed[*count], AddDevice(info, static_cast<int>(*count)));
    ++*count;
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<opencl::Device>> Factory::Open(const OrtHardwareDevice* hardware) {
  const std::scoped_lock lock(mutex_);
  for (Entry& entry : entries_) {
    if (entry.hardware.get() != hardware) continue;
    if (entry.device == nullptr) {
      WEFT_ASSIGN_OR_RETURN(entry.device, opencl::Device::Open(entry.info));
    }
    return entry.device;
  }
  return Invalid("the device is not one that the provider has listed");
}

std::vector<const OrtMemoryDevice*> Factory::MemoryDevices() const {
  std::vector<const OrtMemoryDevice*> devices;
  for (const Entry& entry : entries_)
    devices.push_back(EpApi().MemoryInfo_GetMemoryDevice(entry.memory_info.get()));
  return devices;
}

}  // namespace
}  // namespace weft::ort

extern "C" OrtStatus* CreateEpFactories(const char*, const OrtApiBase* base,
                                        const OrtLogger* logger, OrtEpFactory** factories,
                                        size_t room, size_t* count) {
  if (!weft::ort::Connect(*base)) {
    const std::string message =
        absl::StrCat("Weft's provider needs ONNX Runtime 1.", ORT_API_VERSION, " or later, not ",
                     base->GetVersionString());
    return base->GetApi(1)->CreateStatus(ORT_FAIL, message.c_str());
  }
  return weft::ort::Answer([&] {
    if (room == 0) return weft::Invalid("there is no room for a factory");
    factories[0] = new weft::ort::Factory(logger);
    *count = 1;
    return absl::OkStatus();
  });
}

extern "C" OrtStatus* ReleaseEpFactory(OrtEpFactory* factory) {
  delete static_cast<weft::ort::Factory*>(factory);
  return nullptr;
}
