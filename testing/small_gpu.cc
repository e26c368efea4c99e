#include "weft/testing/small_gpu.h"

#include <cstdlib>
#include <cstring>
#include <iostream>

namespace weft {
namespace {

constexpr size_t kWorkGroupSize = 64;
constexpr cl_ulong kLocalMemory = 16 << 10;
constexpr cl_ulong kAllocation = 32 << 20;
constexpr size_t kArgumentBytes = 1024;
constexpr size_t kImageSide = 2048;
constexpr cl_uint kImageArguments = 8;

const opencl::Driver& Real() {
  static const auto* const kDriver = new auto(opencl::LoadDriver("libOpenCL.so.1"));
  if (!kDriver->ok()) {
    std::cerr << kDriver->status() << "\n";
    std::abort();
  }
  return **kDriver;
}

template <typename T>
cl_int Answer(cl_int code, T answer, void* value) {
  if (code == CL_SUCCESS && value != nullptr) std::memcpy(value, &answer, sizeof(answer));
  return code;
}

cl_mem Refuse(cl_int code, cl_int* result) {
  if (result != nullptr) *result = code;
  return nullptr;
}

cl_int GetDeviceInfo(cl_device_id device, cl_device_info key, size_t size, void* value,
                     size_t* used) {
  const cl_int code = Real().clGetDeviceInfo(device, key, size, value, used);
  switch (key) {
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
      return Answer(code, kWorkGroupSize, value);
    case CL_DEVICE_MAX_PARAMETER_SIZE:
      return Answer(code, kArgumentBytes, value);
    case CL_DEVICE_LOCAL_MEM_SIZE:
      return Answer(code, kLocalMemory, value);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
      return Answer(code, kAllocation, value);
    case CL_DEVICE_IMAGE2D_MAX_WIDTH:
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT:
      return Answer(code, kImageSide, value);
    case CL_DEVICE_MAX_READ_IMAGE_ARGS:
    case CL_DEVICE_MAX_WRITE_IMAGE_ARGS:
      return Answer(code, kImageArguments, value);
    default:
      return code;
  }
}

cl_int GetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info key,
                              size_t size, void* value, size_t* used) {
  const cl_int code = Real().clGetKernelWorkGroupInfo(kernel, device, key, size, value, used);
  return key == CL_KERNEL_WORK_GROUP_SIZE ? Answer(code, kWorkGroupSize, value) : code;
}

cl_mem CreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* code) {
  return size > kAllocation ? Refuse(CL_INVALID_BUFFER_SIZE, code)
                            : Real().clCreateBuffer(context, flags, size, host, code);
}

cl_mem CreateImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                   const cl_image_desc* shape, void* host, cl_int* code) {
  const size_t bytes = shape->image_width * shape->image_height *
                       (format->image_channel_data_type == CL_HALF_FLOAT ? 8 : 16);
  if (shape->image_width > kImageSide || shape->image_height > kImageSide || bytes > kAllocation)
    return Refuse(CL_INVALID_IMAGE_SIZE, code);
  return Real().clCreateImage(context, flags, format, shape, host, code);
}

cl_int EnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                            const size_t* offset, const size_t* global, const size_t* local,
                            cl_uint waits, const cl_event* wait_list, cl_event* event) {
  size_t items = 1;
  for (cl_uint i = 0; i < rank && local != nullptr; ++i) items *= local[i];
  if (items > kWorkGroupSize) return CL_INVALID_WORK_GROUP_SIZE;
  cl_ulong bytes = 0;
  Real().clGetKernelWorkGroupInfo(kernel, nullptr, CL_KERNEL_LOCAL_MEM_SIZE, sizeof(bytes), &bytes,
                                  nullptr);
  if (bytes > kLocalMemory) return CL_OUT_OF_RESOURCES;
  return Real().clEnqueueNDRangeKernel(queue, kernel, rank, offset, global, local, waits, wait_list,
                                       event);
}

}  // namespace

const opencl::Driver& SmallGpu() {
  static const opencl::Driver kDriver = [] {
    opencl::Driver driver = Real();
    driver.clGetDeviceInfo = GetDeviceInfo;
    driver.clGetKernelWorkGroupInfo = GetKernelWorkGroupInfo;
    driver.clCreateBuffer = CreateBuffer;
    driver.clCreateImage = CreateImage;
    driver.clEnqueueNDRangeKernel = EnqueueNDRangeKernel;

    return driver;
  }();
  return kDriver;
}

}  // namespace weft
