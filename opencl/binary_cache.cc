#include "weft/opencl/binary_cache.h"

#include <filesystem>
#include <functional>
#include <map>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "weft/support/checksum.h"
#include "weft/support/file.h"
#include "weft/support/path.h"
#include "weft/support/system.h"

namespace weft::opencl {
namespace {

namespace fs = std::filesystem;

constexpr size_t kDigits = 16;
// An entry is this, a checksum in hexadecimal, and the driver's binary.
constexpr absl::string_view kMagic = "weft-kernels\n";

constexpr absl::string_view kModelSuffix = ".weft-model";

std::string Hex(uint64_t value) { return absl::StrCat(absl::Hex(value, absl::kZeroPad16)); }

std::string DefaultFolder() {
  if (std::string folder = sys::Environment("WEFT_CACHE_DIR"); !folder.empty()) return folder;
  const std::string caches = sys::UserCacheFolder();
  return caches.empty() ? "" : caches + "/weft";
}

// An entry, or what an interrupted write of one has left. The folder may hold other files, and a
// name alone does not tell them apart.
bool IsOurs(const fs::path& path) {
  const std::string name = path.filename().string();
  if (name.find_first_not_of("0123456789abcdef") != 2 * kDigits) return false;
  return name.substr(2 * kDigits, kModelSuffix.size()) == kModelSuffix ||
         (name.substr(2 * kDigits, 4) == ".bin" &&
          StartOfFile(path.string(), kMagic.size()) == kMagic);
}

std::string Heading(const std::string& key, absl::string_view binary) {
  return absl::StrCat(kMagic, Hex(Checksum({key, binary})));
}

}  // namespace

CacheOptions CacheOptions::FromEnvironment() {
  CacheOptions options = {DefaultFolder()};
  if (uint32_t megabytes = 0; absl::SimpleAtoi(sys::Environment("WEFT_CACHE_LIMIT_MB"), &megabytes))
    options.limit_bytes = int64_t{megabytes} << 20;
  return options;
}

BinaryCache::BinaryCache(CacheOptions options) : options_(std::move(options)) {
  if (!sys::IsPath(options_.folder)) options_.folder.clear();
}

std::string BinaryCache::Key(absl::Span<const absl::string_view> parts) {
  std::string each;
  for (const absl::string_view part : parts) each += Hex(Checksum({part}));
  return Hex(Checksum({each})) + Hex(Checksum(parts));
}

std::string BinaryCache::PathOf(const std::string& key) const {
  return absl::StrCat(options_.folder, "/", key, ".bin");
}

std::optional<std::string> BinaryCache::Find(const std::string& key) const {
  if (options_.folder.empty()) return std::nullopt;
  const absl::StatusOr<SharedBytes> file = ReadFile(PathOf(key));
  constexpr size_t kStart = kMagic.size() + kDigits;
  if (!file.ok() || file->view.size() <= kStart) return std::nullopt;
  const absl::string_view binary = file->view.substr(kStart);
  if (file->view.substr(0, kStart) != Heading(key, binary)) return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(ToPath(PathOf(key)), fs::file_time_type::clock::now(), ignored);
  return std::string(binary);
}

void BinaryCache::Store(const std::string& key, absl::string_view binary) const {
  if (options_.folder.empty() || std::ssize(binary) > options_.limit_bytes) return;
  std::error_code ignored;
  fs::create_directories(ToPath(options_.folder), ignored);
  // What is there is damaged or refused. It may be a link, which a write would follow.
  fs::remove(ToPath(PathOf(key)), ignored);
  WriteFileAtomically(PathOf(key), {Heading(key, binary), binary}).IgnoreError();
  Shrink();
}

std::string BinaryCache::ModelFile(const std::string& key) const {
  std::string path = absl::StrCat(options_.folder, "/", key, kModelSuffix);
  std::error_code ignored;
  fs::last_write_time(ToPath(path), fs::file_time_type::clock::now(), ignored);
  return path;
}

bool BinaryCache::StoreModelFile(const std::string& key,
                                 absl::FunctionRef<absl::Status(const std::string&)> write) const {
  if (options_.folder.empty()) return false;
  std::error_code error;
  fs::create_directories(ToPath(options_.folder), error);
  const std::string path = ModelFile(key);
  const std::string temporary = sys::MakePrivateFile(path + ".").value_or("");
  if (temporary.empty()) return false;
  // It may have the inode of an entry that was read and has gone.
  InputGuard::Release(temporary);
  const bool written = write(temporary).ok();
  if (written)
    fs::permissions(ToPath(temporary), fs::perms::owner_read | fs::perms::owner_write, error);
  if (written && !error) fs::rename(ToPath(temporary), ToPath(path), error);
  const bool stored = written && !error;
  if (!stored) fs::remove(ToPath(temporary), error);
  Shrink();
  return stored;
}

void BinaryCache::Shrink() const {
  std::multimap<fs::file_time_type, fs::directory_entry, std::greater<>> newest_first;
  std::error_code error;
  std::error_code ignored;
  for (fs::directory_iterator entry(ToPath(options_.folder), error), end; !error && entry != end;
       entry.increment(error)) {
    if (IsOurs(entry->path())) newest_first.emplace(entry->last_write_time(ignored), *entry);
  }
  int64_t total = 0;
  for (const auto& [time, entry] : newest_first) {
    const auto size = static_cast<int64_t>(entry.file_size(error));
    if (error) continue;  // Another process has removed it.
    total += size;
    if (total > options_.limit_bytes) fs::remove(entry, ignored);
  }
}

}  // namespace weft::opencl
