// Which devices there are, and what they can do.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "weft/opencl/handle.h"

namespace weft::opencl {

struct DeviceInfo {
  enum class Type : uint8_t { kCpu, kGpu, kOther };

  cl_platform_id platform_id = nullptr;
  cl_device_id id = nullptr;

  Type type = Type::kOther;
  std::string name;
  std::string vendor;
  std::string version;  // "OpenCL 3.0 ..."
  std::string driver_version;
  std::string platform;
  std::string platform_version;
  int64_t compute_units = 0;
  int64_t max_work_group_size = 0;
  int64_t float_lanes = 0;  // In a native vector.
  // In bytes.
  int64_t global_memory = 0;
  int64_t local_memory = 0;
  int64_t max_allocation = 0;
  int64_t max_argument_bytes = 1024;  // Of one kernel.
  bool images = false;
  // In texels.
  int64_t max_image_height = 0;
  int64_t max_image_width = 0;
  int64_t image_pitch_alignment = 0;  // Of an image over a buffer; 0 if there can be none.
  int64_t max_read_images = 0;
  bool shares_host_memory = false;
  bool sub_groups = false;
  bool fp16 = false;
  bool fp64 = false;
  bool int64 = true;          // The embedded profile may lack it.
  bool exact_divide = false;  // Float division and square roots can be correctly rounded.
};

// "cpu", "gpu" or "other".
absl::string_view Name(DeviceInfo::Type type);

// Weft needs OpenCL 1.2.
bool IsTooOld(const DeviceInfo& device);
bool IsPocl(const DeviceInfo& device);

// Those of every platform, less any that cannot be queried. Having none is an error that says why,
// or what to install.
absl::StatusOr<std::vector<DeviceInfo>> ListDevices();

// `selector` is a position in that list, or part of a name in any case. If it is empty, the first
// GPU is chosen, or else the first device, passing over those that are too old.
absl::StatusOr<DeviceInfo> ChooseDevice(const std::vector<DeviceInfo>& devices,
                                        absl::string_view selector);
absl::StatusOr<DeviceInfo> FindDevice(absl::string_view selector);

}  // namespace weft::opencl
