#include "weft/opencl/queue.h"

#include <algorithm>
#include <cstring>

#include "weft/opencl/driver.h"
#include "weft/support/status.h"

namespace weft::opencl {

// Of commands, between looks at which have ended.
constexpr size_t kCollectInterval = 1024;

absl::StatusOr<Queue> Queue::Create(const Device& device, bool profiling) {
  WEFT_RETURN_IF_ERROR(CheckNotForked());
  const Driver& driver = TheDriver();
  cl_int code = CL_SUCCESS;
  Handle<cl_command_queue> handle(
      driver.clCreateCommandQueue(device.context(), device.info().id,
                                  profiling ? CL_QUEUE_PROFILING_ENABLE : 0, &code),
      driver.clReleaseCommandQueue);
  WEFT_RETURN_IF_ERROR(ToStatus(code, "clCreateCommandQueue"));
  return Queue(driver, std::move(handle));
}

absl::StatusOr<Queue> Queue::Share(const Device& device, cl_command_queue queue) {
  WEFT_RETURN_IF_ERROR(CheckNotForked());
  const Driver& driver = TheDriver();
  const auto query = [&](cl_command_queue_info key, auto& value) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): of a handle.
    return ToStatus(driver.clGetCommandQueueInfo(queue, key, sizeof(value),
                                                 static_cast<void*>(&value), nullptr),
                    "clGetCommandQueueInfo");
  };
  cl_context context = nullptr;
  cl_device_id id = nullptr;
  cl_command_queue_properties properties = 0;
  WEFT_RETURN_IF_ERROR(query(CL_QUEUE_CONTEXT, context));
  WEFT_RETURN_IF_ERROR(query(CL_QUEUE_DEVICE, id));
  WEFT_RETURN_IF_ERROR(query(CL_QUEUE_PROPERTIES, properties));
  if (context != device.context() || id != device.info().id)
    return Invalid("the queue is for another context or device");
  if ((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0)
    return Invalid("the queue is out of order");
  WEFT_RETURN_IF_ERROR(ToStatus(driver.clRetainCommandQueue(queue), "clRetainCommandQueue"));
  return Queue(driver, {queue, driver.clReleaseCommandQueue});
}

absl::Status Queue::Enqueue(const char* call, absl::FunctionRef<cl_int(cl_event*)> enqueue) {
  WEFT_RETURN_IF_ERROR(CheckNotForked());
  if ((commands_.size() + 1) % kCollectInterval == 0) CollectEnded();
  cl_event event = nullptr;
  WEFT_RETURN_IF_ERROR(ToStatus(enqueue(&event), call));
  commands_.emplace_back(event, driver_->clReleaseEvent);
  return absl::OkStatus();
}

void Queue::CollectEnded() {
  for (; !commands_.empty(); commands_.pop_front()) {
    cl_int state = CL_COMPLETE;
    aborted_.Update(
        ToStatus(driver_->clGetEventInfo(commands_.front().get(), CL_EVENT_COMMAND_EXECUTION_STATUS,
                                         sizeof(state), &state, nullptr),
                 "clGetEventInfo"));
    if (state > CL_COMPLETE) return;
    aborted_.Update(ToStatus(state, "the driver aborted a command, which"));
  }
}

absl::Status Queue::Flush() {
  WEFT_RETURN_IF_ERROR(CheckNotForked());
  return ToStatus(driver_->clFlush(handle_.get()), "clFlush");
}

absl::Status Queue::Finish() {
  WEFT_RETURN_IF_ERROR(CheckNotForked());
  absl::Status status = ToStatus(driver_->clFinish(handle_.get()), "clFinish");
  // The caller is about to free host memory that commands use.
  if (!status.ok() && driver_->clFinish(handle_.get()) != CL_SUCCESS)
    return absl::UnavailableError(absl::StrCat("the device is lost: ", status.message()));
  // A driver may run the commands that follow one that it has aborted, so each is asked.
  CollectEnded();
  status.Update(std::exchange(aborted_, absl::OkStatus()));
  return status;
}

absl::Status Queue::Write(cl_mem buffer, int64_t offset, absl::string_view bytes) {
  if (bytes.empty()) return absl::OkStatus();
  return Enqueue("clEnqueueWriteBuffer", [&](cl_event* event) {
    return driver_->clEnqueueWriteBuffer(handle_.get(), buffer, CL_FALSE, offset, bytes.size(),
                                         bytes.data(), 0, nullptr, event);
  });
}

absl::Status Queue::Read(cl_mem buffer, int64_t offset, int64_t size, void* bytes) {
  if (size == 0) return absl::OkStatus();
  return Enqueue("clEnqueueReadBuffer", [&](cl_event* event) {
    return driver_->clEnqueueReadBuffer(handle_.get(), buffer, CL_FALSE, offset, size, bytes, 0,
                                        nullptr, event);
  });
}

absl::Status Queue::WithMapping(cl_mem buffer, cl_map_flags flags, int64_t offset, int64_t size,
                                absl::FunctionRef<void(void*)> use) {
  if (size == 0) return absl::OkStatus();
  void* mapped = nullptr;
  WEFT_RETURN_IF_ERROR(Enqueue("clEnqueueMapBuffer", [&](cl_event* event) {
    cl_int code = CL_SUCCESS;
    mapped = driver_->clEnqueueMapBuffer(handle_.get(), buffer, CL_TRUE, flags, offset, size, 0,
                                         nullptr, event, &code);
    return code;
  }));
  use(mapped);
  const auto unmap = [&] {
    return Enqueue("clEnqueueUnmapMemObject", [&](cl_event* event) {
      return driver_->clEnqueueUnmapMemObject(handle_.get(), buffer, mapped, 0, nullptr, event);
    });
  };
  absl::Status status = unmap();
  if (!status.ok()) unmap().IgnoreError();  // No later kernel may use a buffer that is mapped.
  return status;
}

absl::Status Queue::WriteMapped(cl_mem buffer, int64_t offset, absl::string_view bytes) {
  return WithMapping(buffer, CL_MAP_WRITE_INVALIDATE_REGION, offset, std::ssize(bytes),
                     [&](void* mapped) { std::memcpy(mapped, bytes.data(), bytes.size()); });
}

absl::Status Queue::ReadMapped(cl_mem buffer, int64_t offset, int64_t size, void* bytes) {
  return WithMapping(buffer, CL_MAP_READ, offset, size,
                     [&](void* mapped) { std::memcpy(bytes, mapped, size); });
}

absl::Status Queue::Copy(cl_mem from, int64_t from_offset, cl_mem to, int64_t to_offset,
                         int64_t size) {
  if (size == 0) return absl::OkStatus();
  return Enqueue("clEnqueueCopyBuffer", [&](cl_event* event) {
    return driver_->clEnqueueCopyBuffer(handle_.get(), from, to, from_offset, to_offset, size, 0,
                                        nullptr, event);
  });
}

absl::Status Queue::Fill(cl_mem buffer, int64_t offset, int64_t size, uint8_t byte) {
  if (size == 0) return absl::OkStatus();
  return Enqueue("clEnqueueFillBuffer", [&](cl_event* event) {
    return driver_->clEnqueueFillBuffer(handle_.get(), buffer, &byte, 1, offset, size, 0, nullptr,
                                        event);
  });
}

absl::Status Queue::FillImage(cl_mem image, float value) {
  const std::array<float, 4> texel = {value, value, value, value};
  const std::array<size_t, 3> origin = {};
  std::array<size_t, 3> region = {1, 1, 1};
  for (const cl_image_info side : {CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT}) {
    WEFT_RETURN_IF_ERROR(ToStatus(driver_->clGetImageInfo(image, side, sizeof(size_t),
                                                          &region[side - CL_IMAGE_WIDTH], nullptr),
                                  "clGetImageInfo"));
  }
  return Enqueue("clEnqueueFillImage", [&](cl_event* event) {
    return driver_->clEnqueueFillImage(handle_.get(), image, texel.data(), origin.data(),
                                       region.data(), 0, nullptr, event);
  });
}

absl::StatusOr<Queue::Box> Queue::BoxOf(cl_mem image, int64_t size,
                                        std::optional<ImageRegion> region) const {
  WEFT_RETURN_IF_ERROR(CheckNotForked());
  cl_mem_object_type type = 0;
  WEFT_RETURN_IF_ERROR(
      ToStatus(driver_->clGetMemObjectInfo(image, CL_MEM_TYPE, sizeof(type), &type, nullptr),
               "clGetMemObjectInfo"));
  if (type != CL_MEM_OBJECT_IMAGE2D) return Invalid("the memory is not an image of two dimensions");
  const auto query = [&](cl_image_info key) -> absl::StatusOr<int64_t> {
    size_t value = 0;
    WEFT_RETURN_IF_ERROR(ToStatus(
        driver_->clGetImageInfo(image, key, sizeof(value), &value, nullptr), "clGetImageInfo"));
    return static_cast<int64_t>(value);
  };
  WEFT_ASSIGN_OR_RETURN(const int64_t width, query(CL_IMAGE_WIDTH));
  WEFT_ASSIGN_OR_RETURN(const int64_t height, query(CL_IMAGE_HEIGHT));
  WEFT_ASSIGN_OR_RETURN(const int64_t texel, query(CL_IMAGE_ELEMENT_SIZE));
  const auto [x, y, w, h] = region.value_or(ImageRegion{0, 0, width, height});
  if (std::min({x, y, w, h}) < 0 || w > width - x || h > height - y) {
    return Invalid("a region ", w, " wide and ", h, " high at (", x, ", ", y,
                   ") is not within an image ", width, " wide and ", height, " high");
  }
  if (size != w * h * texel) {
    return Invalid(w * h, " texels take ", w * h * texel, " bytes, but the host has ", size);
  }
  const auto unsign = [](int64_t n) { return static_cast<size_t>(n); };
  return Box{{unsign(x), unsign(y), 0}, {unsign(w), unsign(h), 1}};
}

absl::Status Queue::WriteImage(cl_mem image, int64_t size, const void* texels,
                               std::optional<ImageRegion> region) {
  WEFT_ASSIGN_OR_RETURN(const Box box, BoxOf(image, size, region));
  if (size == 0) return absl::OkStatus();
  return Enqueue("clEnqueueWriteImage", [&](cl_event* event) {
    return driver_->clEnqueueWriteImage(handle_.get(), image, CL_FALSE, box.origin.data(),
                                        box.sides.data(), 0, 0, texels, 0, nullptr, event);
  });
}

absl::Status Queue::ReadImage(cl_mem image, int64_t size, void* texels,
                              std::optional<ImageRegion> region) {
  WEFT_ASSIGN_OR_RETURN(const Box box, BoxOf(image, size, region));
  if (size == 0) return absl::OkStatus();
  return Enqueue("clEnqueueReadImage", [&](cl_event* event) {
    return driver_->clEnqueueReadImage(handle_.get(), image, CL_FALSE, box.origin.data(),
                                       box.sides.data(), 0, 0, texels, 0, nullptr, event);
  });
}

absl::Status Queue::Launch(const Kernel& kernel, NdRange work_items, NdRange work_group,
                           Event* event) {
  return LaunchNd(kernel, work_items, work_group, event);
}

absl::Status Queue::Launch(const Kernel& kernel, NdRange work_items, Event* event) {
  return LaunchNd(kernel, work_items, std::nullopt, event);
}

absl::Status Queue::LaunchNd(const Kernel& kernel, NdRange items, std::optional<NdRange> group,
                             Event* event) {
  const auto text = [](NdRange r) { return absl::StrCat(r.x, " x ", r.y, " x ", r.z); };
  const auto count = [](NdRange r) {
    return static_cast<double>(r.x) * static_cast<double>(r.y) * static_cast<double>(r.z);
  };
  const NdRange unit = group.value_or(NdRange());
  if (std::min({items.x, items.y, items.z}) < 0 || count(items) > 0x1p62)
    return Invalid("cannot launch kernel ", kernel.name_, " over ", text(items), " work-items");
  if (std::min({unit.x, unit.y, unit.z}) < 1 ||
      count(unit) > static_cast<double>(kernel.limits_.group_size)) {
    return Invalid("cannot launch kernel ", kernel.name_, " in work-groups of ", text(unit),
                   ": they can have from 1 to ", kernel.limits_.group_size, " work-items");
  }
  if (count(items) == 0) return absl::OkStatus();
  std::array<size_t, 3> global = {};
  std::array<size_t, 3> local = {};
  cl_uint dimensions = 1;
  for (cl_uint i = 0; i < 3; ++i) {
    const auto axis = std::array{&NdRange::x, &NdRange::y, &NdRange::z}[i];
    local[i] = unit.*axis;
    global[i] = (items.*axis + local[i] - 1) / local[i] * local[i];
    if (global[i] > 1) dimensions = i + 1;
  }
  return EnqueueKernel(kernel, dimensions, global.data(), group ? local.data() : nullptr, event);
}

absl::Status Queue::Launch(const Kernel& kernel, int64_t work_items, int work_group_size,
                           Event* event) {
  if (work_items < 0 || work_group_size < 1)
    return Invalid("cannot launch ", work_items, " work-items in groups of ", work_group_size);
  const uint64_t groups = (std::max<int64_t>(work_items, 1) - 1) / work_group_size + 1;
  return LaunchRange(kernel, {groups * work_group_size, 1}, work_group_size, event);
}

absl::Status Queue::LaunchRange(const Kernel& kernel, std::array<size_t, 2> global,
                                int work_group_size, Event* event) {
  const std::array<size_t, 2> local = {static_cast<size_t>(work_group_size), 1};
  return EnqueueKernel(kernel, 2, global.data(), local.data(), event);
}

absl::Status Queue::EnqueueKernel(const Kernel& kernel, cl_uint dimensions, const size_t* global,
                                  const size_t* local, Event* event) {
  WEFT_RETURN_IF_ERROR(kernel.CheckLocalMemory());
  const absl::Status status = Enqueue("clEnqueueNDRangeKernel", [&](cl_event* launched) {
    return driver_->clEnqueueNDRangeKernel(handle_.get(), kernel.get(), dimensions, nullptr, global,
                                           local, 0, nullptr, launched);
  });
  WEFT_RETURN_IF_ERROR(Annotate(status, "kernel ", kernel.name_));
  if (event == nullptr) return absl::OkStatus();
  WEFT_RETURN_IF_ERROR(ToStatus(driver_->clRetainEvent(commands_.back().get()), "clRetainEvent"));
  *event = Event(commands_.back().get(), driver_->clReleaseEvent);
  return absl::OkStatus();
}

absl::StatusOr<double> Queue::Milliseconds(const Event& event) const {
  cl_ulong start = 0;
  cl_ulong end = 0;
  for (const auto& [key, time] :
       {std::pair(CL_PROFILING_COMMAND_START, &start), std::pair(CL_PROFILING_COMMAND_END, &end)}) {
    WEFT_RETURN_IF_ERROR(
        ToStatus(driver_->clGetEventProfilingInfo(event.get(), key, sizeof(*time), time, nullptr),
                 "clGetEventProfilingInfo"));
  }
  return static_cast<double>(end - start) * 1e-6;
}

}  // namespace weft::opencl
