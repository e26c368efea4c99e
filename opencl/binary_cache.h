// Keeps drivers' compiled programs, and Weft's compiled models, on disk within one limit.
#pragma once

#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "weft/opencl/device.h"

namespace weft::opencl {

// The cache only saves time: an entry that is damaged or cannot be written is a miss, never an
// error. Several processes may share a folder.
class BinaryCache {
 public:
  explicit BinaryCache(CacheOptions options);

  // `parts` are everything that the binary depends on.
  static std::string Key(absl::Span<const absl::string_view> parts);

  std::optional<std::string> Find(const std::string& key) const;
  void Store(const std::string& key, absl::string_view binary) const;

  // Files of a model hold its weights, so only their owner may read them. The caller finds out
  // whether one is there and whole; asking for its path counts as a use.
  std::string ModelFile(const std::string& key) const;
  // One of more than half the limit and its own kernels might push each other out.
  bool TakesModelFile(int64_t bytes) const { return bytes <= options_.limit_bytes / 2; }
  // `write` fills the file whose path it gets, and keeps its mode. Returns whether it is stored.
  bool StoreModelFile(const std::string& key,
                      absl::FunctionRef<absl::Status(const std::string&)> write) const;

 private:
  std::string PathOf(const std::string& key) const;
  void Shrink() const;

  CacheOptions options_;
};

}  // namespace weft::opencl
