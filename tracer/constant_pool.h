// Lets the traces of one function hold each large constant once on the host. A body gives new
// memory in each recording for a capture that is on a device, and for a tensor that it makes.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>

#include "weft/tensor/host_tensor.h"

namespace weft::tracer {

// It keeps no constant alive. Safe to use from several threads.
class ConstantPool {
 public:
  // `value`, in the memory of an earlier constant if one has all the same bytes.
  HostTensor Intern(HostTensor value);

 private:
  struct Entry {
    absl::string_view bytes;
    std::weak_ptr<const void> owner;
  };

  std::mutex mutex_;
  std::multimap<size_t, Entry> entries_;
};

}  // namespace weft::tracer
