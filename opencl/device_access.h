// What the runtime alone asks of a device.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "weft/opencl/device.h"

namespace weft::opencl {

class DeviceAccess {
 public:
  // Of all that the binary of Device::Build depends on.
  static std::string KeyOf(const Device& device, const std::string& source,
                           absl::string_view defines);
  static absl::StatusOr<std::string> BinaryOf(const Module& module);
  // Fails if the driver refuses it.
  static absl::StatusOr<Module> BuildBinary(Device& device, absl::string_view binary,
                                            absl::string_view defines);
  // A buffer whose memory is the caller's, which outlives it.
  static absl::StatusOr<Buffer> OverHostMemory(const Device& device, void* bytes, int64_t size,
                                               bool writable);
  static const CacheOptions& CacheOf(const Device& device) { return device.cache_; }
};

}  // namespace weft::opencl
