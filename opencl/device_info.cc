#include "weft/opencl/device_info.h"

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "weft/opencl/driver.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft::opencl {
namespace {

constexpr absl::string_view kPocl = "Portable Computing Language";

// CL_DEVICE_IMAGE_PITCH_ALIGNMENT and CL_DEVICE_MAX_NUM_SUB_GROUPS, which the headers of OpenCL 1.2
// leave out.
constexpr cl_device_info kImagePitchAlignment = 0x104A;
constexpr cl_device_info kMaxSubGroups = 0x105C;

absl::StatusOr<DeviceInfo> Describe(const Driver& cl, cl_platform_id platform, cl_device_id id) {
  absl::Status status;
  const auto number = [&]<typename T>(cl_device_info key, T value) {
    status.Update(
        ToStatus(cl.clGetDeviceInfo(id, key, sizeof(value), &value, nullptr), "clGetDeviceInfo"));
    return static_cast<int64_t>(value);
  };
  const auto text = [&](cl_device_info key) {
    return std::string(absl::StripAsciiWhitespace(
        QueryString([&](auto... args) { return cl.clGetDeviceInfo(id, key, args...); })));
  };
  const auto platform_text = [&](cl_platform_info key) {
    return QueryString([&](auto... args) { return cl.clGetPlatformInfo(platform, key, args...); });
  };
  DeviceInfo info = {platform, id};
  const int64_t type = number(CL_DEVICE_TYPE, cl_device_type{});
  if ((type & CL_DEVICE_TYPE_CPU) != 0) info.type = DeviceInfo::Type::kCpu;
  if ((type & CL_DEVICE_TYPE_GPU) != 0) info.type = DeviceInfo::Type::kGpu;
  info.name = text(CL_DEVICE_NAME);
  info.vendor = text(CL_DEVICE_VENDOR);
  info.version = text(CL_DEVICE_VERSION);
  info.driver_version = text(CL_DRIVER_VERSION);
  info.platform = platform_text(CL_PLATFORM_NAME);
  info.platform_version = platform_text(CL_PLATFORM_VERSION);
  info.float_lanes = number(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, cl_uint{});
  info.shares_host_memory = number(CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool{}) != 0;
  info.compute_units = number(CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint{});
  info.max_work_group_size = number(CL_DEVICE_MAX_WORK_GROUP_SIZE, size_t{});
  info.global_memory = number(CL_DEVICE_GLOBAL_MEM_SIZE, cl_ulong{});
  info.local_memory = number(CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong{});
  info.max_allocation = number(CL_DEVICE_MAX_MEM_ALLOC_SIZE, cl_ulong{});
  info.max_argument_bytes = number(CL_DEVICE_MAX_PARAMETER_SIZE, size_t{});
  info.images = number(CL_DEVICE_IMAGE_SUPPORT, cl_bool{}) != 0;
  const std::string extensions = text(CL_DEVICE_EXTENSIONS);
  if (info.images) {
    info.max_image_height = number(CL_DEVICE_IMAGE2D_MAX_HEIGHT, size_t{});
    info.max_image_width = number(CL_DEVICE_IMAGE2D_MAX_WIDTH, size_t{});
    info.max_read_images = number(CL_DEVICE_MAX_READ_IMAGE_ARGS, cl_uint{});
    if (absl::StrContains(extensions, "cl_khr_image2d_from_buffer"))
      info.image_pitch_alignment = number(kImagePitchAlignment, cl_uint{});
  }
  // In OpenCL 3.0 they are a feature, and a driver need not list the extension.
  info.sub_groups = info.version.starts_with("OpenCL 3")
                        ? number(kMaxSubGroups, cl_uint{}) > 0
                        : info.version.starts_with("OpenCL 2") &&
                              absl::StrContains(extensions, "cl_khr_subgroups");
  // PoCL 6 miscompiles some calls of them within a branch, and only emulates them anyway.
  if (IsPocl(info) && info.driver_version.starts_with("6.")) info.sub_groups = false;
  info.fp16 = absl::StrContains(extensions, "cl_khr_fp16");
  info.fp64 = absl::StrContains(extensions, "cl_khr_fp64");
  info.int64 = text(CL_DEVICE_PROFILE) != "EMBEDDED_PROFILE" ||
               absl::StrContains(extensions, "cles_khr_int64");
  info.exact_divide = (number(CL_DEVICE_SINGLE_FP_CONFIG, cl_device_fp_config{}) &
                       CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  WEFT_RETURN_IF_ERROR(status);
  return info;
}

std::string WhyNoDevice(const Driver& cl, cl_platform_id platform) {
  const std::string name = QueryString(
      [&](auto... args) { return cl.clGetPlatformInfo(platform, CL_PLATFORM_NAME, args...); });
  std::string why = absl::StrCat("the driver ", Quote(name), " is installed, but offers none");
  if (name != kPocl) return why;
  const char* folder = std::getenv("POCL_CACHE_DIR");
  return absl::StrCat(why, ", as PoCL does when it cannot make its cache folder (",
                      folder != nullptr ? Quote(folder) : "pocl, in XDG_CACHE_HOME or ~/.cache",
                      "); set POCL_CACHE_DIR to a folder that can be written");
}

}  // namespace

absl::string_view Name(DeviceInfo::Type type) {
  if (type == DeviceInfo::Type::kOther) return "other";
  return type == DeviceInfo::Type::kCpu ? "cpu" : "gpu";
}

bool IsTooOld(const DeviceInfo& device) {
  return device.version.starts_with("OpenCL 1.0") || device.version.starts_with("OpenCL 1.1");
}

bool IsPocl(const DeviceInfo& device) { return device.platform == kPocl; }

absl::StatusOr<std::vector<DeviceInfo>> ListDevices() {
  WEFT_ASSIGN_OR_RETURN(const Driver* cl, SystemDriver());
  // Drivers set their devices up at the first query, and PoCL lets a second one see them half made.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  std::vector<DeviceInfo> devices;
  std::string problems;
  for (cl_platform_id platform : QueryList<cl_platform_id>(cl->clGetPlatformIDs)) {
    const std::vector<cl_device_id> ids = DevicesOf(*cl, platform);
    if (ids.empty()) absl::StrAppend(&problems, "; ", WhyNoDevice(*cl, platform));
    for (cl_device_id id : ids) {
      absl::StatusOr<DeviceInfo> device = Describe(*cl, platform, id);
      if (device.ok()) {
        devices.push_back(*std::move(device));
      } else {
        absl::StrAppend(&problems, "; one cannot be queried: ", device.status().message());
      }
    }
  }
  if (!devices.empty()) return devices;
  if (!problems.empty()) return absl::UnavailableError("no OpenCL device was found" + problems);
  return absl::UnavailableError(
      "no OpenCL device was found; install your GPU's OpenCL driver, or PoCL to run on the CPU "
      "(apt-get install pocl-opencl-icd)");
}

absl::StatusOr<DeviceInfo> ChooseDevice(const std::vector<DeviceInfo>& devices,
                                        absl::string_view selector) {
  size_t index = 0;
  const bool by_position = absl::SimpleAtoi(selector, &index) && index < devices.size();
  if (by_position) return devices[index];
  // One digit is a position even if a name contains it; "4090" is part of a name.
  const bool by_name = selector.size() != 1 || !absl::ascii_isdigit(selector[0]);
  if (selector.empty() && !devices.empty()) {
    return *std::ranges::min_element(devices, {}, [](const DeviceInfo& device) {
      return std::pair(IsTooOld(device), device.type != DeviceInfo::Type::kGpu);
    });
  }
  const auto found = std::ranges::find_if(devices, [&](const DeviceInfo& device) {
    return by_name &&
           absl::StrContains(absl::AsciiStrToLower(device.name), absl::AsciiStrToLower(selector));
  });
  if (found != devices.end()) return *found;
  std::string known;
  for (size_t i = 0; i < devices.size(); ++i)
    absl::StrAppend(&known, i == 0 ? "" : ", ", i, ": ", devices[i].name);
  return absl::NotFoundError(
      absl::StrCat("no OpenCL device matches ", Quote(selector), "; the devices are ", known));
}

absl::StatusOr<DeviceInfo> FindDevice(absl::string_view selector) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<DeviceInfo> devices, ListDevices());
  return ChooseDevice(devices, selector);
}

}  // namespace weft::opencl
