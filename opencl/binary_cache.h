// Keeps drivers' compiled programs on disk.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace weft::opencl {

// The cache only saves time: an entry that is damaged or cannot be written is a miss, never an
// error. Several processes may share a folder.
class BinaryCache {
 public:
  // WEFT_CACHE_DIR, or else "weft" in the XDG cache folder. Empty if there is no such folder.
  static std::string DefaultFolder();

  // An empty `folder` turns the cache off.
  explicit BinaryCache(std::string folder) : folder_(std::move(folder)) {}

  // `parts` are everything that the binary depends on.
  static std::string Key(absl::Span<const absl::string_view> parts);

  bool enabled() const { return !folder_.empty(); }
  std::optional<std::string> Find(const std::string& key) const;
  void Store(const std::string& key, absl::string_view binary) const;

 private:
  std::string PathOf(const std::string& key) const;

  std::string folder_;
};

}  // namespace weft::opencl
