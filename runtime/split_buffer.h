// Device memory that is addressed as one range, but may be several allocations.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "weft/opencl/device.h"
#include "weft/opencl/queue.h"

namespace weft {

struct DeviceAddress {
  cl_mem buffer = nullptr;
  int64_t offset = 0;  // In bytes.
};

// The size of a split buffer's allocations. No tensor may cross a multiple of it.
int64_t PartSize(const opencl::DeviceInfo& device);

class SplitBuffer {
 public:
  // `device` outlives it.
  explicit SplitBuffer(opencl::Device& device, bool mappable = false)
      : device_(&device), mappable_(mappable), part_size_(PartSize(device.info())) {}

  // The bytes that are allocated.
  int64_t size() const;

  // Allocates if `size` is more than there is, which loses the contents and earlier addresses.
  absl::Status Grow(int64_t size);
  // On a CPU, asks for huge pages for what has not been written yet. It waits for the queue.
  absl::Status PreferHugePages(opencl::Queue& queue) const;
  void Clear() {
    parts_.clear();
    ++version_;
  }
  // Changes whenever earlier addresses are lost.
  int64_t version() const { return version_; }

  // Has no buffer past the end, where only an empty tensor can be.
  DeviceAddress At(int64_t offset) const;

 private:
  struct Part {
    opencl::Buffer buffer;
    int64_t size;
  };

  opencl::Device* device_;
  bool mappable_;
  int64_t part_size_;
  int64_t version_ = 0;
  std::vector<Part> parts_;  // All but the last are whole.
};

}  // namespace weft
