#include "weft/opencl/device_info.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "weft/opencl/driver.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft::opencl {
namespace {

// CL_DEVICE_IMAGE_PITCH_ALIGNMENT, which the headers of OpenCL 1.2 leave out.
constexpr cl_device_info kImagePitchAlignment = 0x104A;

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
  DeviceInfo info = {&cl, platform, id};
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
  info.images = number(CL_DEVICE_IMAGE_SUPPORT, cl_bool{}) != 0;
  const std::string extensions = text(CL_DEVICE_EXTENSIONS);
  if (info.images) {
    info.max_image_height = number(CL_DEVICE_IMAGE2D_MAX_HEIGHT, size_t{});
    info.max_image_width = number(CL_DEVICE_IMAGE2D_MAX_WIDTH, size_t{});
    info.max_read_images = number(CL_DEVICE_MAX_READ_IMAGE_ARGS, cl_uint{});
    if (absl::StrContains(extensions, "cl_khr_image2d_from_buffer"))
      info.image_pitch_alignment = number(kImagePitchAlignment, cl_uint{});
  }
  info.fp16 = absl::StrContains(extensions, "cl_khr_fp16");
  info.fp64 = absl::StrContains(extensions, "cl_khr_fp64");
  info.exact_divide = (number(CL_DEVICE_SINGLE_FP_CONFIG, cl_device_fp_config{}) &
                       CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  WEFT_RETURN_IF_ERROR(status);
  return info;
}

// Asks for a list in OpenCL's two steps. A query that fails has nothing to list.
template <typename T, typename Query>
std::vector<T> QueryList(Query query) {
  cl_uint count = 0;
  if (query(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<T> list(count);
  return query(count, list.data(), nullptr) == CL_SUCCESS ? list : std::vector<T>();
}

}  // namespace

absl::string_view Name(DeviceInfo::Type type) {
  if (type == DeviceInfo::Type::kOther) return "other";
  return type == DeviceInfo::Type::kCpu ? "cpu" : "gpu";
}

absl::StatusOr<std::vector<DeviceInfo>> ListDevices() {
  WEFT_ASSIGN_OR_RETURN(const Driver* cl, SystemDriver());
  std::vector<DeviceInfo> devices;
  for (cl_platform_id platform : QueryList<cl_platform_id>(cl->clGetPlatformIDs)) {
    const auto query = [&](auto... args) {
      return cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, args...);
    };
    for (cl_device_id id : QueryList<cl_device_id>(query)) {
      WEFT_ASSIGN_OR_RETURN(devices.emplace_back(), Describe(*cl, platform, id));
    }
  }
  if (!devices.empty()) return devices;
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
  const auto found = std::ranges::find_if(devices, [&](const DeviceInfo& device) {
    if (selector.empty()) return device.type == DeviceInfo::Type::kGpu;
    return by_name &&
           absl::StrContains(absl::AsciiStrToLower(device.name), absl::AsciiStrToLower(selector));
  });
  if (found != devices.end()) return *found;
  if (selector.empty() && !devices.empty()) return devices[0];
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
