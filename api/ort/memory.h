// What ONNX Runtime takes for the memory of an OpenCL device.
//
// It does arithmetic on addresses, and an OpenCL buffer has none. So an allocation is host memory,
// and an address in it stands for one of two things: the bytes that are there, which a run uploads
// as it does any input; or a tensor on a device, while those pages stay untouched. A run's output
// thus becomes ONNX Runtime's value with no copy.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "absl/status/statusor.h"
#include "weft/api/ort/host.h"
#include "weft/runtime/device_tensor.h"

namespace weft::ort {

// Any thread may use it.
class Memory {
 public:
  static constexpr size_t kAlignment = 64;

  // Null if there is too little.
  void* Allocate(size_t size);
  void Free(void* address);

  // As an input of a run on `device`. Bytes that are read again, as a bound input's are, move
  // there.
  absl::StatusOr<AnyTensor> Load(const OrtValue* value,
                                 const std::shared_ptr<opencl::Device>& device);
  absl::Status Store(const DeviceTensor& tensor, OrtValue* value);
  // Either may be in the host's memory.
  absl::Status Copy(const OrtValue* from, OrtValue* to);

 private:
  struct Slot {
    std::optional<DeviceTensor> resident;
    bool was_loaded = false;
  };
  struct Place {
    TensorView view;
    Slot slot;
    bool is_ours = false;  // Else it is the host's, or has no elements.
  };

  absl::StatusOr<Place> Find(const OrtValue* value);
  // Forgets what the place's bytes stood for.
  void Replace(const Place& place, Slot slot);

  std::mutex mutex_;
  std::map<const char*, size_t> sizes_;  // Of allocations.
  std::map<const char*, Slot> slots_;
};

// ONNX Runtime's faces of it, which share it.
struct Allocator : OrtAllocator {
  Allocator(std::shared_ptr<Memory> memory, const OrtMemoryInfo* info);

  std::shared_ptr<Memory> memory;
  const OrtMemoryInfo* info;
};

// It deletes itself when it is released.
struct Transfer : OrtDataTransferImpl {
  Transfer(std::shared_ptr<Memory> memory, std::vector<const OrtMemoryDevice*> devices);

  std::shared_ptr<Memory> memory;
  std::vector<const OrtMemoryDevice*> devices;
};

}  // namespace weft::ort
