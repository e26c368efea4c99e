// An open device, and the memory and programs that belong to it.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "weft/opencl/device_info.h"
#include "weft/opencl/handle.h"
#include "weft/opencl/kernel.h"

namespace weft::opencl {

// Of a 2-D image of RGBA texels.
struct ImageShape {
  // With rows padded to `alignment` texels, if that is above 0.
  int64_t RowBytes(int64_t alignment = 0) const {
    return (alignment > 0 ? (width + alignment - 1) / alignment * alignment : width) *
           (half ? 8 : 16);
  }
  int64_t bytes() const { return height * RowBytes(); }

  int64_t height = 1;
  int64_t width = 1;
  bool half = false;
};

// Kernels that have been built together.
struct Module {
  Handle<cl_program> handle;
  std::string cache_key;  // Empty if the binary is in the cache.
};

// Where built kernels and compiled ONNX models are kept between processes. It only saves time: an
// entry that is damaged or cannot be written is built again.
struct CacheOptions {
  // The folder is WEFT_CACHE_DIR, or else "weft" in the XDG cache folder, and the limit is
  // WEFT_CACHE_LIMIT_MB if that is set.
  static CacheOptions FromEnvironment();

  std::string folder;                      // Empty for no cache.
  int64_t limit_bytes = int64_t{2} << 30;  // The entries that were used longest ago go.
};

// Safe to use from several threads.
class Device {
 public:
  // Counts since the device was opened.
  struct Counters {
    int64_t source_builds = 0;
    int64_t binary_builds = 0;
    int64_t allocations = 0;
    int64_t images = 0;  // Those over buffers too, which allocate nothing.
  };

  static absl::StatusOr<std::shared_ptr<Device>> Open(
      const DeviceInfo& info, CacheOptions cache = CacheOptions::FromEnvironment());
  // The device that FindDevice gives.
  static absl::StatusOr<std::shared_ptr<Device>> Open(
      absl::string_view selector = "", CacheOptions cache = CacheOptions::FromEnvironment());
  // Works in the application's own context, and holds a reference to it.
  static absl::StatusOr<std::shared_ptr<Device>> InContext(
      cl_context context, cl_device_id id, CacheOptions cache = CacheOptions::FromEnvironment());

  const DeviceInfo& info() const { return info_; }
  cl_context context() const { return context_.get(); }
  Counters counters() const { return {source_builds_, binary_builds_, allocations_, images_}; }

  // `size` is at least 1. Some drivers report a lack of memory only at the first use.
  // A `mappable` buffer is in memory that the host can reach, where it and the device share any.
  absl::StatusOr<Buffer> Allocate(int64_t size, bool mappable = false);

  // A reference to the application's own buffer, which must be of this context and hold `size`
  // bytes.
  absl::StatusOr<Buffer> Share(cl_mem buffer, int64_t size) const;

  // Whether kernels can read `buffer` in vectors of `alignment` bytes. One over the application's
  // own host memory may be less aligned than the driver's, and one may be for writing only.
  absl::StatusOr<bool> IsReadable(cl_mem buffer, int64_t alignment) const;
  // With a copy of `texels`, if they are given; kernels can then only read it.
  absl::StatusOr<Buffer> CreateImage(const ImageShape& shape, const void* texels = nullptr);
  // The same in any format, such as {CL_RGBA, CL_UNORM_INT8}.
  absl::StatusOr<Buffer> CreateImage(cl_image_format format, int64_t width, int64_t height,
                                     const void* texels = nullptr);
  // An image that uses the memory of `buffer`, with rows at the device's pitch alignment.
  absl::StatusOr<Buffer> CreateImageOver(const Buffer& buffer, const ImageShape& shape) const;

  // Takes the binary from the cache if it is there and the driver accepts it. A failed build's
  // error holds the driver's log.
  absl::StatusOr<Module> Build(const std::string& source, absl::string_view defines = "");
  // Puts a module that was built from source in the cache. This is apart from Build because a CPU
  // driver's binary holds only the work-group code that launches have made it generate.
  void Cache(Module& module) const;
  // Fails if the kernel cannot run in work-groups of `work_group_size`.
  absl::StatusOr<Kernel> CreateKernel(const Module& module, const std::string& name,
                                      int work_group_size = 1) const;
  // Build, Cache and CreateKernel, for a source with one kernel.
  absl::StatusOr<Kernel> BuildKernel(const std::string& source, const std::string& name,
                                     absl::string_view defines = "");

 private:
  friend class DeviceAccess;

  Device(DeviceInfo info, Handle<cl_context> context, CacheOptions cache)
      : info_(std::move(info)), context_(std::move(context)), cache_(std::move(cache)) {}

  absl::StatusOr<Buffer> MakeImage(cl_image_format format, const ImageShape& shape, cl_mem buffer,
                                   const void* texels) const;
  absl::Status Link(cl_program program, const std::string& options) const;

  DeviceInfo info_;
  Handle<cl_context> context_;
  CacheOptions cache_;
  std::atomic<int64_t> source_builds_ = 0;
  std::atomic<int64_t> binary_builds_ = 0;
  std::atomic<int64_t> allocations_ = 0;
  mutable std::atomic<int64_t> images_ = 0;
};

}  // namespace weft::opencl
