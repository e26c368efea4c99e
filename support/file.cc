#include "weft/support/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "weft/support/status.h"

namespace weft {
namespace {

absl::Status ErrnoError(const std::string& path, absl::string_view action) {
  const int error = errno;
  return {absl::ErrnoToStatusCode(error),
          absl::StrCat(path, ": cannot ", action, ": ", std::generic_category().message(error))};
}

class Descriptor {
 public:
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (fd_ >= 0) close(fd_);
  }
  int get() const { return fd_; }

 private:
  int fd_;
};

absl::StatusOr<SharedBytes> ReadToEnd(int fd, const std::string& path) {
  std::string bytes;
  std::array<char, 65536> block;
  while (true) {
    const ssize_t count = read(fd, block.data(), block.size());
    if (count == 0) return SharedBytes::FromString(std::move(bytes));
    if (count > 0) bytes.append(block.data(), count);
    if (count < 0 && errno != EINTR) return ErrnoError(path, "read");
  }
}

absl::Status WriteAll(int fd, const std::string& path, absl::Span<const absl::string_view> pieces) {
  for (absl::string_view piece : pieces) {
    while (!piece.empty()) {
      const ssize_t count = write(fd, piece.data(), piece.size());
      if (count < 0 && errno != EINTR) return ErrnoError(path, "write");
      if (count > 0) piece.remove_prefix(count);
    }
  }
  return absl::OkStatus();
}

struct Unmap {
  void operator()(void* data) const { munmap(data, size); }
  size_t size;
};

absl::Status WriteAndSync(int fd, const std::string& path,
                          absl::Span<const absl::string_view> pieces) {
  WEFT_RETURN_IF_ERROR(WriteAll(fd, path, pieces));
  return fsync(fd) == 0 ? absl::OkStatus() : ErrnoError(path, "write");
}

// Where the system allows, the file gets its name only when it is whole, so that a process that is
// killed leaves nothing behind. Errors name `path`.
absl::Status WriteNewFile(const std::string& name, const std::string& path,
                          absl::Span<const absl::string_view> pieces) {
#ifdef O_TMPFILE
  const std::string folder = name.substr(0, name.rfind('/') + 1) + ".";
  if (const Descriptor file(open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666));
      file.get() >= 0) {
    WEFT_RETURN_IF_ERROR(WriteAndSync(file.get(), path, pieces));
    const std::string link = absl::StrCat("/proc/self/fd/", file.get());
    if (linkat(AT_FDCWD, link.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0)
      return absl::OkStatus();
  }
#endif
  const Descriptor file(open(name.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  return file.get() < 0 ? ErrnoError(path, "write") : WriteAndSync(file.get(), path, pieces);
}

}  // namespace

absl::StatusOr<SharedBytes> MapFile(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat info = {};
  if (file.get() < 0 || fstat(file.get(), &info) != 0) return ErrnoError(path, "open");
  if (S_ISDIR(info.st_mode)) return Invalid(path, ": is a folder, not a file");
  if (S_ISFIFO(info.st_mode)) return ReadToEnd(file.get(), path);
  if (!S_ISREG(info.st_mode)) return Invalid(path, ": is not a regular file");
  const size_t size = info.st_size;
  if (size == 0) return SharedBytes::FromString("");
  void* data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (data == MAP_FAILED) return ErrnoError(path, "map");
  return SharedBytes{{static_cast<const char*>(data), size},
                     std::shared_ptr<void>(data, Unmap{size})};
}

void Evict(const SharedBytes& bytes) {
  if (std::get_deleter<Unmap>(bytes.owner) == nullptr) return;
  const size_t page = sysconf(_SC_PAGESIZE);
  void* start = const_cast<char*>(bytes.view.data());
  size_t size = bytes.view.size();
  if (std::align(page, page, start, size) != nullptr)
    madvise(start, size - size % page, MADV_DONTNEED);
}

absl::Status WriteFileAtomically(const std::string& path,
                                 absl::Span<const absl::string_view> pieces) {
  if (struct stat info = {}; stat(path.c_str(), &info) == 0 && !S_ISREG(info.st_mode)) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    return file.get() < 0 ? ErrnoError(path, "write") : WriteAll(file.get(), path, pieces);
  }
  static std::atomic<int> counter = 0;
  const std::string temporary = absl::StrCat(path, ".", getpid(), "-", counter++, ".tmp");
  absl::Status status = WriteNewFile(temporary, path, pieces);
  if (status.ok() && rename(temporary.c_str(), path.c_str()) != 0)
    status = ErrnoError(path, "write");
  if (!status.ok()) unlink(temporary.c_str());
  return status;
}

}  // namespace weft
