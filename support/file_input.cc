#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>

#include "weft/support/file.h"
#include "weft/support/status.h"

namespace weft {
namespace {

// From this size on, bytes get pages of their own, which the system can take back one by one.
constexpr size_t kLeastPagedBytes = 256 << 10;

thread_local InputGuard* innermost_guard = nullptr;

struct Unmap {
  void operator()(void* data) const { munmap(data, size); }
  size_t size;
};

absl::StatusOr<SharedBytes> Allocate(size_t size, const std::string& path) {
  if (size < kLeastPagedBytes) return SharedBytes::FromString(std::string(size, '\0'));
  void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) return ErrnoError(path, "read");
#ifdef MADV_HUGEPAGE
  madvise(data, size, MADV_HUGEPAGE);  // Page faults would cost more than the reading.
#endif
  return SharedBytes{{static_cast<const char*>(data), size},
                     std::shared_ptr<void>(data, Unmap{size})};
}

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

}  // namespace

absl::StatusOr<InputFile> InputFile::Open(const std::string& path) {
  InputFile input(path, Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)));
  const int fd = input.file_.get();
  if (fd < 0 || fstat(fd, &input.info_) != 0) return ErrnoError(path, "open");
  if (S_ISDIR(input.info_.st_mode)) return Invalid(path, ": is a folder, not a file");
  if (S_ISFIFO(input.info_.st_mode)) {
    WEFT_ASSIGN_OR_RETURN(input.piped_, ReadToEnd(fd, path));
    return input;
  }
  if (!S_ISREG(input.info_.st_mode)) return Invalid(path, ": is not a regular file");
  for (InputGuard* guard = innermost_guard; guard != nullptr; guard = guard->outer_)
    guard->inputs_.emplace(input.info_.st_dev, input.info_.st_ino);
  return input;
}

absl::StatusOr<SharedBytes> InputFile::Read(uint64_t offset, uint64_t count) const {
  offset = std::min(offset, size());
  count = std::min(count, size() - offset);
  if (S_ISFIFO(info_.st_mode)) return SharedBytes{piped_.view.substr(offset, count), piped_.owner};
  WEFT_ASSIGN_OR_RETURN(SharedBytes bytes, Allocate(count, path_));
  uint64_t done = 0;
  while (done < count) {
    const ssize_t got = pread(file_.get(), const_cast<char*>(bytes.view.data()) + done,
                              count - done, static_cast<off_t>(offset + done));
    if (got == 0) break;
    if (got > 0) done += got;
    if (got < 0 && errno != EINTR) return ErrnoError(path_, "read");
  }
  struct stat now = {};
  if (fstat(file_.get(), &now) != 0) return ErrnoError(path_, "read");
  if (done < count || now.st_size != info_.st_size || now.st_mtim.tv_sec != info_.st_mtim.tv_sec ||
      now.st_mtim.tv_nsec != info_.st_mtim.tv_nsec)
    return absl::DataLossError(path_ + ": the file changed while it was being read");
  return bytes;
}

absl::StatusOr<SharedBytes> ReadFile(const std::string& path) {
  WEFT_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path));
  return file.Read();
}

std::string StartOfFile(const std::string& path, uint64_t count) {
  // A pipe can be read only once.
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return "";
  const absl::StatusOr<InputFile> file = InputFile::Open(path);
  return file.ok() ? std::string(file->Read(0, count).value_or(SharedBytes()).view) : "";
}

SharedBytes Carve(const SharedBytes& whole, absl::string_view part) {
  if (std::get_deleter<Unmap>(whole.owner) == nullptr) return {part, whole.owner};
  const auto give_back = [pages = whole.owner, size = part.size()](void* start) mutable {
    const size_t page = sysconf(_SC_PAGESIZE);
    if (std::align(page, page, start, size) != nullptr)
      madvise(start, size - size % page, MADV_DONTNEED);
  };
  return {part, std::shared_ptr<void>(const_cast<char*>(part.data()), give_back)};
}

InputGuard::InputGuard() : outer_(std::exchange(innermost_guard, this)) {}

InputGuard::~InputGuard() { innermost_guard = outer_; }

absl::Status InputGuard::Allows(const std::string& path) {
  struct stat info = {};
  if (stat(path.c_str(), &info) != 0) return absl::OkStatus();
  for (const InputGuard* guard = innermost_guard; guard != nullptr; guard = guard->outer_) {
    if (guard->inputs_.contains({info.st_dev, info.st_ino}))
      return Invalid(path, ": is one of the inputs, and would be overwritten");
  }
  return absl::OkStatus();
}

void InputGuard::Release(const std::string& path) {
  struct stat info = {};
  if (stat(path.c_str(), &info) != 0) return;
  for (InputGuard* guard = innermost_guard; guard != nullptr; guard = guard->outer_)
    guard->inputs_.erase({info.st_dev, info.st_ino});
}

}  // namespace weft
