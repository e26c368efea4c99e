// An in-order command queue.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "weft/opencl/device.h"

namespace weft::opencl {

// Counts of work-items, along get_global_id(0), (1) and (2).
struct NdRange {
  int64_t x = 1;
  int64_t y = 1;
  int64_t z = 1;
};

// Of an image, in texels.
struct ImageRegion {
  int64_t x = 0;
  int64_t y = 0;
  int64_t width = 0;
  int64_t height = 0;
};

// One thread uses a queue at a time. Commands return at once: host memory that they are given must
// stay until Finish has returned. Those that have no bytes to move do nothing.
class Queue {
 public:
  static absl::StatusOr<Queue> Create(const Device& device, bool profiling = false);
  // Holds a reference to the application's own queue, which must be in order, and for `device`.
  static absl::StatusOr<Queue> Share(const Device& device, cl_command_queue queue);

  absl::Status Write(cl_mem buffer, int64_t offset, absl::string_view bytes);
  absl::Status Read(cl_mem buffer, int64_t offset, int64_t size, void* bytes);
  // These wait for earlier commands, and copy on the caller's thread, through a mapping.
  absl::Status WriteMapped(cl_mem buffer, int64_t offset, absl::string_view bytes);
  absl::Status ReadMapped(cl_mem buffer, int64_t offset, int64_t size, void* bytes);
  absl::Status Copy(cl_mem from, int64_t from_offset, cl_mem to, int64_t to_offset, int64_t size);
  absl::Status Fill(cl_mem buffer, int64_t offset, int64_t size, uint8_t byte);
  absl::Status FillImage(cl_mem image, float value);
  // The whole image or a region of it, row by row with no padding. `size` is that of `texels` in
  // bytes, and any but the right one is an error.
  absl::Status WriteImage(cl_mem image, int64_t size, const void* texels,
                          std::optional<ImageRegion> region = std::nullopt);
  absl::Status ReadImage(cl_mem image, int64_t size, void* texels,
                         std::optional<ImageRegion> region = std::nullopt);
  // Over a 1-D range: get_global_id(0) numbers the work-items. The range is whole work-groups, and
  // at least one, so the kernel must skip those from `work_items` on. On a profiling queue, `event`
  // can time the launch.
  absl::Status Launch(const Kernel& kernel, int64_t work_items, int work_group_size,
                      Event* event = nullptr);
  // The same in up to three dimensions, each rounded up to whole work-groups. An empty range
  // launches nothing.
  absl::Status Launch(const Kernel& kernel, NdRange work_items, NdRange work_group,
                      Event* event = nullptr);
  // Over exactly `work_items`, in work-groups that the driver chooses.
  absl::Status Launch(const Kernel& kernel, NdRange work_items, Event* event = nullptr);
  // Sets the kernel's arguments, and launches it.
  template <typename... T>
  absl::Status LaunchWith(Kernel& kernel, NdRange work_items, NdRange work_group,
                          const T&... arguments) {
    const absl::Status status = kernel.SetArguments(arguments...);
    return status.ok() ? Launch(kernel, work_items, work_group) : status;
  }
  absl::Status Flush();
  // Fails if the driver has aborted any command since the last call. After an error with the code
  // kUnavailable the device is lost, and commands may still be running.
  absl::Status Finish();

  // Of a launch that has finished.
  absl::StatusOr<double> Milliseconds(const Event& event) const;

 private:
  friend class QueueAccess;

  Queue(const Driver& driver, Handle<cl_command_queue> handle)
      : driver_(&driver), handle_(std::move(handle)) {}

  absl::Status WithMapping(cl_mem buffer, cl_map_flags flags, int64_t offset, int64_t size,
                           absl::FunctionRef<void(void*)> use);

  // A region that has been checked against its image and the bytes on the host.
  struct Box {
    std::array<size_t, 3> origin;
    std::array<size_t, 3> sides;
  };
  absl::StatusOr<Box> BoxOf(cl_mem image, int64_t size, std::optional<ImageRegion> region) const;

  absl::Status LaunchNd(const Kernel& kernel, NdRange items, std::optional<NdRange> group,
                        Event* event);
  absl::Status LaunchRange(const Kernel& kernel, std::array<size_t, 2> global, int work_group_size,
                           Event* event);
  // `local` may be null.
  absl::Status EnqueueKernel(const Kernel& kernel, cl_uint dimensions, const size_t* global,
                             const size_t* local, Event* event);
  // `enqueue` is given the place for its command's event, which is kept until it has ended.
  absl::Status Enqueue(const char* call, absl::FunctionRef<cl_int(cl_event*)> enqueue);
  // Lets go of the oldest commands for as long as they have ended, and notes the first that failed.
  void CollectEnded();

  const Driver* driver_;
  Handle<cl_command_queue> handle_;
  std::deque<Event> commands_;
  absl::Status aborted_;
};

}  // namespace weft::opencl
