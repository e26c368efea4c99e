// Keeps drivers' compiled programs on disk.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "weft/opencl/device.h"

namespace weft::opencl {

// The cache only saves time: an entry that is damaged or cannot be written is a miss, never an
// error. Several processes may share a folder.
class BinaryCache {
 public:
  explicit BinaryCache(CacheOptions options) : options_(std::move(options)) {}

  // `parts` are everything that the binary depends on.
  static std::string Key(absl::Span<const absl::string_view> parts);

  std::optional<std::string> Find(const std::string& key) const;
  void Store(const std::string& key, absl::string_view binary) const;

 private:
  std::string PathOf(const std::string& key) const;
  void Shrink() const;

  CacheOptions options_;
};

}  // namespace weft::opencl
