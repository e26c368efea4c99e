#include "weft/tracer/constant_pool.h"

#include <functional>
#include <string_view>
#include <utility>

namespace weft::tracer {
namespace {

// Smaller constants are not worth an entry. Only this much is hashed, because a function with a
// graph break comes here with all its weights on every call.
constexpr size_t kHashedBytes = 1024;

}  // namespace

HostTensor ConstantPool::Intern(HostTensor value) {
  const absl::string_view bytes = value.bytes();
  if (bytes.size() < kHashedBytes) return value;
  const size_t key = std::hash<std::string_view>()({bytes.data(), kHashedBytes}) + bytes.size();
  const std::lock_guard lock(mutex_);
  for (auto [entry, end] = entries_.equal_range(key); entry != end; ++entry) {
    const absl::string_view known = entry->second.bytes;
    std::shared_ptr<const void> owner = entry->second.owner.lock();
    if (owner == nullptr || known.size() != bytes.size()) continue;
    if (known.data() == bytes.data()) return value;
    if (known == bytes)
      return *HostTensor::FromBytes(value.dtype(), value.dims(), {known, std::move(owner)});
  }
  std::erase_if(entries_, [](const auto& entry) { return entry.second.owner.expired(); });
  entries_.emplace(key, Entry{bytes, value.shared_bytes().owner});
  return value;
}

}  // namespace weft::tracer
