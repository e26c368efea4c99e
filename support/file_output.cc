#include <fcntl.h>

#include <atomic>
#include <cstdio>
#include <filesystem>

#include "weft/support/file.h"
#include "weft/support/status.h"

namespace weft {
namespace {

namespace fs = std::filesystem;
using Pieces = absl::Span<const absl::string_view>;

constexpr int kMostLinks = 40;

absl::Status WriteAll(int fd, const std::string& path, Pieces pieces) {
  for (absl::string_view piece : pieces) {
    while (!piece.empty()) {
      const ssize_t count = write(fd, piece.data(), piece.size());
      if (count < 0 && errno != EINTR) return ErrnoError(path, "write");
      if (count > 0) piece.remove_prefix(count);
    }
  }
  return absl::OkStatus();
}

// `old` describes the file that this one will replace, if there is one.
absl::Status Fill(int fd, const std::string& path, Pieces pieces, const struct stat* old) {
  if (old != nullptr) {
    // Only root may give a file away. A group that cannot be kept must not pass its rights on.
    const bool same_group = fchown(fd, old->st_uid, old->st_gid) == 0 ||
                            fchown(fd, static_cast<uid_t>(-1), old->st_gid) == 0;
    // A file system without modes refuses, and has none to keep.
    fchmod(fd, old->st_mode & (same_group ? 0777 : 0707));
  }
  WEFT_RETURN_IF_ERROR(WriteAll(fd, path, pieces));
  return fsync(fd) == 0 ? absl::OkStatus() : ErrnoError(path, "write");
}

// Where the system allows, the file gets its name only when it is whole, so that a process that is
// killed leaves nothing behind. Errors name `path`.
absl::Status WriteNewFile(const std::string& name, const std::string& path, Pieces pieces,
                          const struct stat* old) {
  const mode_t mode = old != nullptr ? 0600 : 0666;
#ifdef O_TMPFILE
  const std::string folder = name.substr(0, name.rfind('/') + 1) + ".";
  if (const Descriptor file(open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode));
      file.get() >= 0) {
    WEFT_RETURN_IF_ERROR(Fill(file.get(), path, pieces, old));
    const std::string link = absl::StrCat("/proc/self/fd/", file.get());
    if (linkat(AT_FDCWD, link.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0)
      return absl::OkStatus();
  }
#endif
  const Descriptor file(
      open(name.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, mode));
  return file.get() < 0 ? ErrnoError(path, "write") : Fill(file.get(), path, pieces, old);
}

// Where the links at `path` lead, whether or not a file is there. Empty if one of them stands for
// an open descriptor, as /dev/stdout does, or if they never end.
fs::path Destination(fs::path path) {
  std::error_code error;
  for (int links = 0; fs::is_symlink(path, error); ++links) {
    const std::string folder = fs::canonical(fs::absolute(path, error).parent_path(), error);
    if (links == kMostLinks || folder.starts_with("/proc/")) return {};
    path = folder / fs::read_symlink(path, error);
  }
  return path;
}

}  // namespace

absl::Status WriteFileAtomically(const std::string& path, Pieces pieces) {
  WEFT_RETURN_IF_ERROR(InputGuard::Allows(path));
  struct stat old = {};
  const bool exists = stat(path.c_str(), &old) == 0;
  const std::string destination = Destination(path);
  if (destination.empty() || (exists && !S_ISREG(old.st_mode))) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    return file.get() < 0 ? ErrnoError(path, "write") : WriteAll(file.get(), path, pieces);
  }
  static std::atomic<int> counter = 0;
  const std::string temporary = absl::StrCat(destination, ".", getpid(), "-", counter++, ".tmp");
  absl::Status status = WriteNewFile(temporary, path, pieces, exists ? &old : nullptr);
  if (status.ok() && rename(temporary.c_str(), destination.c_str()) != 0)
    status = ErrnoError(path, "write");
  if (!status.ok()) unlink(temporary.c_str());
  return status;
}

}  // namespace weft
