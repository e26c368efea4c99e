#include "weft/opencl/device.h"

#include <algorithm>
#include <array>
#include <optional>

#include "weft/opencl/binary_cache.h"
#include "weft/opencl/device_access.h"
#include "weft/opencl/driver.h"
#include "weft/support/status.h"

namespace weft::opencl {

namespace {

absl::Status CheckUsable(const DeviceInfo& info) {
  if (!IsTooOld(info)) return CheckNotForked();
  return Unsupported(info.name, " has ", info.version, ", but Weft needs OpenCL 1.2");
}

// OpenCL C 1.2 has all that kernels need but sub-groups. PoCL 7.1, which has those, cannot build
// image functions as 1.2.
std::string LanguageOptions(const DeviceInfo& info) {
  if (!info.sub_groups) return "-cl-std=CL1.2";
  return absl::StrCat("-cl-std=CL", info.version.starts_with("OpenCL 3") ? "3.0" : "2.0",
                      " -cl-uniform-work-group-size");
}

// Never fast math, which assumes that there are no infinities; attention masks have them.
std::string BuildOptions(const DeviceInfo& info, absl::string_view defines) {
  return absl::StrCat(LanguageOptions(info), " -w", defines.empty() ? "" : " ", defines,
                      info.exact_divide ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
}

template <typename T>
absl::Status QueryMemory(const Driver& driver, cl_mem memory, cl_mem_info key, T& value) {
  return ToStatus(
      // NOLINTNEXTLINE(bugprone-sizeof-expression): of a handle.
      driver.clGetMemObjectInfo(memory, key, sizeof(value), static_cast<void*>(&value), nullptr),
      "clGetMemObjectInfo");
}

cl_image_format FormatOf(const ImageShape& shape) {
  return {CL_RGBA, static_cast<cl_channel_type>(shape.half ? CL_HALF_FLOAT : CL_FLOAT)};
}

}  // namespace

absl::StatusOr<std::shared_ptr<Device>> Device::Open(const DeviceInfo& info, CacheOptions cache) {
  WEFT_RETURN_IF_ERROR(CheckUsable(info));
  WEFT_RETURN_IF_ERROR(SystemDriver().status());
  const std::array<cl_context_properties, 3> properties = {
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(info.platform_id), 0};
  cl_int code = CL_SUCCESS;
  Handle<cl_context> context(
      TheDriver().clCreateContext(properties.data(), 1, &info.id, nullptr, nullptr, &code),
      TheDriver().clReleaseContext);
  WEFT_RETURN_IF_ERROR(Annotate(ToStatus(code, "clCreateContext"), info.name));
  return std::shared_ptr<Device>(new Device(info, std::move(context), std::move(cache)));
}

absl::StatusOr<std::shared_ptr<Device>> Device::Open(absl::string_view selector,
                                                     CacheOptions cache) {
  WEFT_ASSIGN_OR_RETURN(const DeviceInfo info, FindDevice(selector));
  return Open(info, std::move(cache));
}

absl::StatusOr<std::shared_ptr<Device>> Device::InContext(cl_context context, cl_device_id id,
                                                          CacheOptions cache) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<DeviceInfo> devices, ListDevices());
  const auto info = std::ranges::find(devices, id, &DeviceInfo::id);
  if (info == devices.end()) {
    return Invalid(
        "the device is not one that Weft's OpenCL library lists; WEFT_OPENCL_LIBRARY names "
        "another");
  }
  WEFT_RETURN_IF_ERROR(CheckUsable(*info));
  const Driver& cl = TheDriver();
  std::vector<cl_device_id> members(devices.size());
  WEFT_RETURN_IF_ERROR(ToStatus(
      cl.clGetContextInfo(context, CL_CONTEXT_DEVICES, members.size() * sizeof(cl_device_id),
                          static_cast<void*>(members.data()), nullptr),
      "clGetContextInfo"));
  if (std::ranges::count(members, id) == 0) return Invalid(info->name, " is not in the context");
  WEFT_RETURN_IF_ERROR(ToStatus(cl.clRetainContext(context), "clRetainContext"));
  return std::shared_ptr<Device>(
      new Device(*info, {context, cl.clReleaseContext}, std::move(cache)));
}

absl::StatusOr<Buffer> Device::Share(cl_mem buffer, int64_t size) const {
  cl_context owner = nullptr;
  cl_mem_object_type type = 0;
  size_t held = 0;
  WEFT_RETURN_IF_ERROR(QueryMemory(TheDriver(), buffer, CL_MEM_CONTEXT, owner));
  WEFT_RETURN_IF_ERROR(QueryMemory(TheDriver(), buffer, CL_MEM_TYPE, type));
  WEFT_RETURN_IF_ERROR(QueryMemory(TheDriver(), buffer, CL_MEM_SIZE, held));
  if (owner != context() || type != CL_MEM_OBJECT_BUFFER)
    return Invalid("the memory is not a buffer of the device's context");
  if (held < static_cast<size_t>(size))
    return Invalid("the buffer has ", held, " bytes, but ", size, " are needed");
  WEFT_RETURN_IF_ERROR(ToStatus(TheDriver().clRetainMemObject(buffer), "clRetainMemObject"));
  return Buffer(buffer, TheDriver().clReleaseMemObject);
}

absl::StatusOr<bool> Device::IsReadable(cl_mem buffer, int64_t alignment) const {
  void* host = nullptr;
  cl_mem_flags flags = 0;
  WEFT_RETURN_IF_ERROR(QueryMemory(TheDriver(), buffer, CL_MEM_HOST_PTR, host));
  WEFT_RETURN_IF_ERROR(QueryMemory(TheDriver(), buffer, CL_MEM_FLAGS, flags));
  return reinterpret_cast<uintptr_t>(host) % alignment == 0 && (flags & CL_MEM_WRITE_ONLY) == 0;
}

absl::StatusOr<Buffer> Device::Allocate(int64_t size, bool mappable) {
  WEFT_RETURN_IF_ERROR(CheckNotForked());
  const cl_mem_flags flags =
      CL_MEM_READ_WRITE | (mappable && info_.shares_host_memory ? CL_MEM_ALLOC_HOST_PTR : 0);
  cl_int code = CL_SUCCESS;
  Buffer buffer(TheDriver().clCreateBuffer(context(), flags, size, nullptr, &code),
                TheDriver().clReleaseMemObject);
  WEFT_RETURN_IF_ERROR(Annotate(ToStatus(code, "clCreateBuffer"), "cannot allocate ", size,
                                " bytes on ", info_.name));
  ++allocations_;
  return buffer;
}

absl::StatusOr<Buffer> DeviceAccess::OverHostMemory(const Device& device, void* bytes, int64_t size,
                                                    bool writable) {
  const cl_mem_flags flags =
      CL_MEM_USE_HOST_PTR | (writable ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY);
  cl_int code = CL_SUCCESS;
  Buffer buffer(TheDriver().clCreateBuffer(device.context(), flags, size, bytes, &code),
                TheDriver().clReleaseMemObject);
  WEFT_RETURN_IF_ERROR(ToStatus(code, "clCreateBuffer"));
  return buffer;
}

absl::StatusOr<Buffer> Device::MakeImage(cl_image_format format, const ImageShape& shape,
                                         cl_mem buffer, const void* texels) const {
  WEFT_RETURN_IF_ERROR(CheckNotForked());
  if (shape.height < 1 || shape.width < 1)
    return Invalid("cannot make an image of ", shape.height, " x ", shape.width);
  cl_image_desc description = {};
  description.image_type = CL_MEM_OBJECT_IMAGE2D;
  description.image_width = shape.width;
  description.image_height = shape.height;
  description.image_row_pitch = buffer != nullptr ? shape.RowBytes(info_.image_pitch_alignment) : 0;
  description.buffer = buffer;
  const cl_mem_flags flags =
      texels != nullptr ? CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE;
  cl_int code = CL_SUCCESS;
  Buffer image(TheDriver().clCreateImage(context(), flags, &format, &description,
                                         const_cast<void*>(texels), &code),
               TheDriver().clReleaseMemObject);
  WEFT_RETURN_IF_ERROR(Annotate(ToStatus(code, "clCreateImage"), "cannot make an image of ",
                                shape.height, " x ", shape.width, " on ", info_.name));
  ++images_;
  return image;
}

absl::StatusOr<Buffer> Device::CreateImage(const ImageShape& shape, const void* texels) {
  ++allocations_;
  return MakeImage(FormatOf(shape), shape, nullptr, texels);
}

absl::StatusOr<Buffer> Device::CreateImage(cl_image_format format, int64_t width, int64_t height,
                                           const void* texels) {
  ++allocations_;
  return MakeImage(format, {height, width}, nullptr, texels);
}

absl::StatusOr<Buffer> Device::CreateImageOver(const Buffer& buffer,
                                               const ImageShape& shape) const {
  return MakeImage(FormatOf(shape), shape, buffer.get(), nullptr);
}

absl::Status Device::Link(cl_program program, const std::string& options) const {
  absl::Status status =
      ToStatus(TheDriver().clBuildProgram(program, 1, &info_.id, options.c_str(), nullptr, nullptr),
               "clBuildProgram");
  if (status.ok()) return status;
  const std::string log = QueryString([&](auto... args) {
    return TheDriver().clGetProgramBuildInfo(program, info_.id, CL_PROGRAM_BUILD_LOG, args...);
  });
  return {status.code(),
          absl::StrCat(status.message(), " on ", info_.name, ":\n", log.substr(0, 4000))};
}

std::string DeviceAccess::KeyOf(const Device& device, const std::string& source,
                                absl::string_view defines) {
  const DeviceInfo& info = device.info();
  return BinaryCache::Key(
      {source, BuildOptions(info, defines), info.name, info.driver_version, info.platform_version});
}

absl::StatusOr<std::string> DeviceAccess::BinaryOf(const Module& module) {
  WEFT_RETURN_IF_ERROR(CheckNotForked());
  const auto query = [&](cl_program_info key, size_t size, void* value) {
    return ToStatus(TheDriver().clGetProgramInfo(module.handle.get(), key, size, value, nullptr),
                    "clGetProgramInfo");
  };
  size_t size = 0;
  WEFT_RETURN_IF_ERROR(query(CL_PROGRAM_BINARY_SIZES, sizeof(size), &size));
  if (size == 0) return Unsupported("the driver does not hand over its binaries");
  std::string binary(size, '\0');
  char* data = binary.data();
  WEFT_RETURN_IF_ERROR(query(CL_PROGRAM_BINARIES, sizeof(data), static_cast<void*>(&data)));
  return binary;
}

absl::StatusOr<Module> DeviceAccess::BuildBinary(Device& device, absl::string_view binary,
                                                 absl::string_view defines) {
  WEFT_RETURN_IF_ERROR(CheckNotForked());
  const size_t size = binary.size();
  const auto* data = reinterpret_cast<const unsigned char*>(binary.data());
  cl_int code = CL_SUCCESS;
  Handle<cl_program> program(
      TheDriver().clCreateProgramWithBinary(device.context(), 1, &device.info_.id, &size, &data,
                                            nullptr, &code),
      TheDriver().clReleaseProgram);
  WEFT_RETURN_IF_ERROR(ToStatus(code, "clCreateProgramWithBinary"));
  WEFT_RETURN_IF_ERROR(device.Link(program.get(), BuildOptions(device.info_, defines)));
  ++device.binary_builds_;
  return Module{std::move(program)};
}

absl::StatusOr<Module> Device::Build(const std::string& source, absl::string_view defines) {
  WEFT_RETURN_IF_ERROR(CheckNotForked());
  const std::string key = DeviceAccess::KeyOf(*this, source, defines);
  if (const std::optional<std::string> binary = BinaryCache(cache_).Find(key)) {
    absl::StatusOr<Module> module = DeviceAccess::BuildBinary(*this, *binary, defines);
    if (module.ok()) return module;
  }
  cl_int code = CL_SUCCESS;
  const char* text = source.c_str();
  Handle<cl_program> program(
      TheDriver().clCreateProgramWithSource(context(), 1, &text, nullptr, &code),
      TheDriver().clReleaseProgram);
  WEFT_RETURN_IF_ERROR(ToStatus(code, "clCreateProgramWithSource"));
  WEFT_RETURN_IF_ERROR(Link(program.get(), BuildOptions(info_, defines)));
  ++source_builds_;
  return Module{std::move(program), key};
}

void Device::Cache(Module& module) const {
  const std::string cache_key = std::exchange(module.cache_key, "");
  if (cache_key.empty() || cache_.folder.empty()) return;
  if (const absl::StatusOr<std::string> binary = DeviceAccess::BinaryOf(module); binary.ok())
    BinaryCache(cache_).Store(cache_key, *binary);
}

absl::StatusOr<Kernel> Device::CreateKernel(const Module& module, const std::string& name,
                                            int work_group_size) const {
  cl_int code = CL_SUCCESS;
  Handle<cl_kernel> kernel(TheDriver().clCreateKernel(module.handle.get(), name.c_str(), &code),
                           TheDriver().clReleaseKernel);
  WEFT_RETURN_IF_ERROR(Annotate(ToStatus(code, "clCreateKernel"), name));
  size_t limit = 0;
  WEFT_RETURN_IF_ERROR(ToStatus(
      TheDriver().clGetKernelWorkGroupInfo(kernel.get(), info_.id, CL_KERNEL_WORK_GROUP_SIZE,
                                           sizeof(limit), &limit, nullptr),
      "clGetKernelWorkGroupInfo"));
  if (limit < static_cast<size_t>(work_group_size)) {
    return Unsupported("kernel ", name, " needs work-groups of ", work_group_size, ", but ",
                       info_.name, " allows it ", limit);
  }
  cl_ulong declared = 0;
  WEFT_RETURN_IF_ERROR(ToStatus(
      TheDriver().clGetKernelWorkGroupInfo(kernel.get(), info_.id, CL_KERNEL_LOCAL_MEM_SIZE,
                                           sizeof(declared), &declared, nullptr),
      "clGetKernelWorkGroupInfo"));
  const int64_t left = info_.local_memory - static_cast<int64_t>(declared);
  return Kernel(TheDriver(), std::move(kernel), name, {static_cast<int64_t>(limit), left});
}

absl::StatusOr<Kernel> Device::BuildKernel(const std::string& source, const std::string& name,
                                           absl::string_view defines) {
  WEFT_ASSIGN_OR_RETURN(Module module, Build(source, defines));
  Cache(module);
  return CreateKernel(module, name);
}

}  // namespace weft::opencl
