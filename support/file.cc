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

}  // namespace

SharedBytes SharedBytes::FromString(std::string bytes) {
  auto owner = std::make_shared<const std::string>(std::move(bytes));
  return {*owner, owner};
}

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
                     std::shared_ptr<void>(data, [size](void* p) { munmap(p, size); })};
}

absl::Status WriteFileAtomically(const std::string& path,
                                 absl::Span<const absl::string_view> pieces) {
  if (struct stat info = {}; stat(path.c_str(), &info) == 0 && !S_ISREG(info.st_mode)) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    return file.get() < 0 ? ErrnoError(path, "write") : WriteAll(file.get(), path, pieces);
  }
  static std::atomic<int> counter = 0;
  const std::string temporary = absl::StrCat(path, ".", getpid(), "-", counter++, ".tmp");
  const Descriptor file(open(temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (file.get() < 0) return ErrnoError(path, "write");
  absl::Status status = WriteAll(file.get(), path, pieces);
  if (status.ok() && (fsync(file.get()) != 0 || rename(temporary.c_str(), path.c_str()) != 0)) {
    status = ErrnoError(path, "write");
  }
  if (!status.ok()) unlink(temporary.c_str());
  return status;
}

}  // namespace weft
