#include "weft/opencl/binary_cache.h"

#include <cstdlib>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "weft/support/checksum.h"
#include "weft/support/file.h"

namespace weft::opencl {
namespace {

constexpr size_t kDigits = 16;

std::string Hex(uint64_t value) { return absl::StrCat(absl::Hex(value, absl::kZeroPad16)); }

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

std::string BinaryCache::DefaultFolder() {
  if (std::string folder = Environment("WEFT_CACHE_DIR"); !folder.empty()) return folder;
  if (const std::string xdg = Environment("XDG_CACHE_HOME"); !xdg.empty()) return xdg + "/weft";
  const std::string home = Environment("HOME");
  return home.empty() ? "" : home + "/.cache/weft";
}

std::string BinaryCache::Key(absl::Span<const absl::string_view> parts) {
  std::string each;
  for (const absl::string_view part : parts) each += Hex(Checksum({part}));
  return Hex(Checksum({each})) + Hex(Checksum(parts));
}

std::string BinaryCache::PathOf(const std::string& key) const {
  return absl::StrCat(folder_, "/", key, ".bin");
}

std::optional<std::string> BinaryCache::Find(const std::string& key) const {
  if (!enabled()) return std::nullopt;
  const absl::StatusOr<SharedBytes> file = MapFile(PathOf(key));
  if (!file.ok() || file->view.size() <= kDigits) return std::nullopt;
  const absl::string_view binary = file->view.substr(kDigits);
  if (file->view.substr(0, kDigits) != Hex(Checksum({key, binary}))) return std::nullopt;
  return std::string(binary);
}

void BinaryCache::Store(const std::string& key, absl::string_view binary) const {
  if (!enabled()) return;
  std::error_code ignored;
  std::filesystem::create_directories(folder_, ignored);
  WriteFileAtomically(PathOf(key), {Hex(Checksum({key, binary})), binary}).IgnoreError();
}

}  // namespace weft::opencl
