#include "weft/testing/quirks.h"

#include <CL/cl_ext.h>
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <functional>
#include <regex>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "weft/testing/small_gpu.h"

namespace weft {
namespace {

bool Has(absl::string_view quirk) {
  const char* chosen = std::getenv("WEFT_SHIM_QUIRK");
  return chosen != nullptr && chosen == quirk;
}

cl_device_id ExtraDevice() {
  static int address = 0;
  return reinterpret_cast<cl_device_id>(&address);
}

cl_device_id RealDevice() {
  cl_device_id device = nullptr;
  SmallGpu().clGetDeviceIDs(opencl::QueryList<cl_platform_id>(SmallGpu().clGetPlatformIDs).at(0),
                            CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  return device;
}

cl_int GetPlatformIDs(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  return Has("no_platforms") ? CL_PLATFORM_NOT_FOUND_KHR
                             : SmallGpu().clGetPlatformIDs(room, platforms, count);
}

cl_int GetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                    cl_device_id* devices, cl_uint* count) {
  if (Has("no_devices")) return CL_DEVICE_NOT_FOUND;
  if (!Has("bad_query") && !Has("old_gpu"))
    return SmallGpu().clGetDeviceIDs(platform, type, room, devices, count);
  if (count != nullptr) *count = 2;
  if (room >= 1) devices[0] = ExtraDevice();
  if (room >= 2) devices[1] = RealDevice();
  return CL_SUCCESS;
}

cl_int GetDeviceInfo(cl_device_id device, cl_device_info key, size_t size, void* value,
                     size_t* used) {
  const auto text = [&](const std::string& answer) {
    if (used != nullptr) *used = answer.size() + 1;
    if (value != nullptr) std::memcpy(value, answer.c_str(), std::min(size, answer.size() + 1));
    return CL_SUCCESS;
  };
  const bool extra = device == ExtraDevice();
  if (extra && Has("bad_query")) return CL_OUT_OF_HOST_MEMORY;
  if (extra && key == CL_DEVICE_VERSION) return text("OpenCL 1.1 Mesa");
  if (Has("embedded") && key == CL_DEVICE_PROFILE) return text("EMBEDDED_PROFILE");
  if (Has("half") && key == CL_DEVICE_EXTENSIONS) return text("cl_khr_fp16");
  if (Has("views") && key == CL_DEVICE_EXTENSIONS) return text("cl_khr_image2d_from_buffer");
  if (Has("views") && key == CL_DEVICE_IMAGE_PITCH_ALIGNMENT_KHR) {
    *static_cast<cl_uint*>(value) = 16;
    return CL_SUCCESS;
  }
  const cl_int code =
      SmallGpu().clGetDeviceInfo(extra ? RealDevice() : device, key, size, value, used);
  if (code != CL_SUCCESS || value == nullptr) return code;
  if (extra && key == CL_DEVICE_TYPE) *static_cast<cl_device_type*>(value) = CL_DEVICE_TYPE_GPU;
  if (Has("inexact") && key == CL_DEVICE_SINGLE_FP_CONFIG)
    *static_cast<cl_device_fp_config*>(value) &= ~CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  return code;
}

cl_mem CreateImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                   const cl_image_desc* shape, void* host, cl_int* code) {
  cl_image_desc own = *shape;
  if (Has("views")) {
    own.buffer = nullptr;
    own.image_row_pitch = 0;
  }
  return SmallGpu().clCreateImage(context, flags, format, &own, host, code);
}

// `definition` for each width of vector, with $N for the width.
std::string ForEachWidth(absl::string_view definition) {
  std::string text;
  for (const char* width : {"2", "4", "8", "16"})
    text += absl::StrReplaceAll(definition, {{"$N", width}});
  return text;
}

std::string Inexact(const std::string& source) {
  const std::string functions = R"(
    static inline __attribute__((overloadable)) float$N low(float$N x) { return x * 0.99999994f; }
    static inline __attribute__((overloadable)) double$N low(double$N x) { return x; }
  )";
  static const std::regex kCall(R"(\b(sqrt|log|pow)\(([^()]*)\))");
  static const std::regex kQuotient(R"((const float\d* \w+ = [^;/?]*) / ([^;/?]*);)");
  return absl::StrCat(absl::StrReplaceAll(functions, {{"$N", ""}}), ForEachWidth(functions),
                      std::regex_replace(std::regex_replace(source, kCall, "low($1($2))"),
                                         kQuotient, "$1 * (1.0f / $2);"));
}

std::string WithHalves(const std::string& source) {
  return absl::StrCat(
      "#define convert_half(x) ((_Float16)(x))\n",
      "static inline __attribute__((overloadable)) float convert_float(_Float16 x) { return x; }\n",
      ForEachWidth(R"(
        typedef _Float16 Halves$N __attribute__((ext_vector_type($N)));
        #define convert_half$N(x) __builtin_convertvector(x, Halves$N)
        static inline __attribute__((overloadable)) float$N convert_float$N(Halves$N x) {
          return __builtin_convertvector(x, float$N);
        }
      )"),
      absl::StrReplaceAll(source, {{"#pragma OPENCL EXTENSION cl_khr_fp16 : enable", ""}}));
}

cl_program CreateProgramWithSource(cl_context context, cl_uint /*count*/, const char** sources,
                                   const size_t* /*sizes*/, cl_int* code) {
  std::string source = sources[0];
  if (const char* miscompile = std::getenv("WEFT_SHIM_MISCOMPILE")) {
    const std::pair<std::string, std::string> swap = absl::StrSplit(miscompile, '=');
    absl::StrReplaceAll({{swap.first, swap.second}}, &source);
  }
  if (Has("inexact")) source = Inexact(source);
  if (Has("half")) source = WithHalves(source);
  if (Has("embedded") && std::regex_search(source, std::regex(R"(\bu?long\d*\b)")))
    source = "#error no long\n";
  const char* text = source.c_str();
  return SmallGpu().clCreateProgramWithSource(context, 1, &text, nullptr, code);
}

// Weft does not call these, so its Driver lacks them.
template <typename Function>
Function* Unlisted(const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), name));
}

cl_int EnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                            const size_t* offset, const size_t* global, const size_t* local,
                            cl_uint waits, const cl_event* wait_list, cl_event* event) {
  const auto launch = std::bind_front(SmallGpu().clEnqueueNDRangeKernel, queue, kernel, rank,
                                      offset, global, local);
  if (!Has("abort")) return launch(waits, wait_list, event);
  cl_context context = nullptr;
  SmallGpu().clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context),
                                   static_cast<void*>(&context), nullptr);
  SmallGpu().clFinish(queue);
  cl_event gate = Unlisted<decltype(clCreateUserEvent)>("clCreateUserEvent")(context, nullptr);
  const cl_int code = launch(1, &gate, event);
  Unlisted<decltype(clSetUserEventStatus)>("clSetUserEventStatus")(gate, CL_OUT_OF_RESOURCES);
  SmallGpu().clReleaseEvent(gate);
  return code;
}

}  // namespace

const opencl::Driver& QuirkyGpu() {
  static const opencl::Driver kDriver = [] {
    opencl::Driver driver = SmallGpu();
    driver.clGetPlatformIDs = GetPlatformIDs;
    driver.clGetDeviceIDs = GetDeviceIDs;
    driver.clGetDeviceInfo = GetDeviceInfo;
    driver.clCreateImage = CreateImage;
    driver.clCreateProgramWithSource = CreateProgramWithSource;
    driver.clEnqueueNDRangeKernel = EnqueueNDRangeKernel;
    return driver;
  }();
  return kDriver;
}

}  // namespace weft
