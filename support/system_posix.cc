#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <memory>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "weft/support/status.h"
#include "weft/support/system.h"

namespace weft::sys {
namespace {

namespace fs = std::filesystem;
using Pieces = absl::Span<const absl::string_view>;

constexpr int kMostLinks = 40;

absl::Status Cannot(absl::string_view action, int error = errno) {
  return {absl::ErrnoToStatusCode(error),
          absl::StrCat("cannot ", action, ": ", std::generic_category().message(error))};
}

std::chrono::system_clock::time_point ToTime(const timespec& time) {
  using Clock = std::chrono::system_clock;
  // A file may bear a time that the clock cannot count to.
  constexpr int64_t kMost = duration_cast<std::chrono::seconds>(Clock::duration::max()).count() - 1;
  return Clock::time_point(std::chrono::seconds(std::clamp<int64_t>(time.tv_sec, -kMost, kMost))) +
         duration_cast<Clock::duration>(std::chrono::nanoseconds(time.tv_nsec));
}

FileInfo ToInfo(const struct stat& info) {
  FileInfo::Kind kind = FileInfo::Kind::kOther;
  if (S_ISREG(info.st_mode)) kind = FileInfo::Kind::kRegular;
  if (S_ISDIR(info.st_mode)) kind = FileInfo::Kind::kFolder;
  if (S_ISFIFO(info.st_mode)) kind = FileInfo::Kind::kPipe;
  return {kind,
          {info.st_dev, info.st_ino},
          static_cast<uint64_t>(info.st_size),
          ToTime(info.st_mtim),
          ToTime(info.st_ctim)};
}

template <typename Call>
absl::StatusOr<size_t> ReadUninterrupted(Call call) {
  while (true) {
    if (const ssize_t count = call(); count >= 0) return count;
    if (errno != EINTR) return Cannot("read");
  }
}

absl::Status WriteAll(int fd, Pieces pieces) {
  for (absl::string_view piece : pieces) {
    while (!piece.empty()) {
      const ssize_t count = write(fd, piece.data(), piece.size());
      if (count < 0 && errno != EINTR) return Cannot("write");
      if (count > 0) piece.remove_prefix(count);
    }
  }
  return absl::OkStatus();
}

// `old` describes the file that this one will replace, if there is one.
absl::Status Fill(int fd, Pieces pieces, const struct stat* old) {
  if (old != nullptr) {
    // Only root may give a file away. A group that cannot be kept must not pass its rights on.
    const bool same_group = fchown(fd, old->st_uid, old->st_gid) == 0 ||
                            fchown(fd, static_cast<uid_t>(-1), old->st_gid) == 0;
    // A file system without modes refuses, and has none to keep.
    fchmod(fd, old->st_mode & (same_group ? 0777 : 0707));
  }
  WEFT_RETURN_IF_ERROR(WriteAll(fd, pieces));
  return fsync(fd) == 0 ? absl::OkStatus() : Cannot("write");
}

// Where the system allows, the file gets its name only when it is whole, so that a process that is
// killed leaves nothing behind.
absl::Status WriteNewFile(const std::string& name, Pieces pieces, const struct stat* old) {
  const mode_t mode = old != nullptr ? 0600 : 0666;
#ifdef O_TMPFILE
  const std::string folder = name.substr(0, name.rfind('/') + 1) + ".";
  if (const File file(open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode));
      file.handle() >= 0) {
    WEFT_RETURN_IF_ERROR(Fill(file.handle(), pieces, old));
    const std::string link = absl::StrCat("/proc/self/fd/", file.handle());
    if (linkat(AT_FDCWD, link.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0)
      return absl::OkStatus();
  }
#endif
  const File file(open(name.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, mode));
  return file.handle() < 0 ? Cannot("write") : Fill(file.handle(), pieces, old);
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

// Gives advice on the whole pages of a range.
void Advise(void* start, size_t size, size_t page, int advice) {
  if (std::align(page, page, start, size) != nullptr) madvise(start, size - size % page, advice);
}

// The linker's hash of the whole file, if these notes have it.
absl::string_view BuildId(absl::string_view notes) {
  const auto padded = [](size_t size) { return (size + 3) / 4 * 4; };
  while (notes.size() >= sizeof(ElfW(Nhdr))) {
    ElfW(Nhdr) note;
    std::memcpy(&note, notes.data(), sizeof(note));
    const absl::string_view name = notes.substr(sizeof(note), note.n_namesz);
    notes = absl::ClippedSubstr(notes, sizeof(note) + padded(note.n_namesz));
    if (note.n_type == NT_GNU_BUILD_ID && name == absl::string_view("GNU\0", 4))
      return notes.substr(0, note.n_descsz);
    notes = absl::ClippedSubstr(notes, padded(note.n_descsz));
  }
  return {};
}

// If `module` holds this function, sets `result` from its build ID or, with none, from its code and
// constants.
int IdentifyOwnModule(dl_phdr_info* module, size_t /*size*/, void* result) {
  const auto here = reinterpret_cast<uintptr_t>(&IdentifyOwnModule);
  bool is_own = false;
  absl::string_view id;
  std::vector<absl::string_view> constant;
  for (const ElfW(Phdr) & segment : absl::MakeConstSpan(module->dlpi_phdr, module->dlpi_phnum)) {
    const uintptr_t start = module->dlpi_addr + segment.p_vaddr;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const absl::string_view bytes(reinterpret_cast<const char*>(start), segment.p_filesz);
    if (segment.p_type == PT_NOTE && id.empty()) id = BuildId(bytes);
    if (segment.p_type != PT_LOAD) continue;
    is_own |= here - start < segment.p_memsz;
    if ((segment.p_flags & PF_W) == 0) constant.push_back(bytes);
    // Code that cannot be read cannot be told from other code.
    if ((segment.p_flags & PF_R) == 0) constant = {{}};
  }
  if (!is_own) return 0;
  if (!id.empty()) constant = {id};
  if (!constant.empty() && !constant[0].empty())
    *static_cast<std::vector<absl::string_view>*>(result) = constant;
  return 1;
}

}  // namespace

absl::StatusOr<File> File::OpenToRead(const std::string& path) {
  File file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.handle_ < 0) return Cannot("open");
  return file;
}

absl::StatusOr<File> File::Duplicate(int descriptor) {
  File file(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
  if (file.handle_ < 0) return errno == EBADF ? Invalid("is not open") : Cannot("open");
  return file;
}

File::~File() {
  if (handle_ >= 0) close(handle_);
}

absl::StatusOr<FileInfo> File::Info() const {
  struct stat info = {};
  if (fstat(handle_, &info) != 0) return Cannot("read");
  return ToInfo(info);
}

absl::StatusOr<size_t> File::Read(absl::Span<char> into) const {
  return ReadUninterrupted([&] { return read(handle_, into.data(), into.size()); });
}

absl::StatusOr<size_t> File::ReadAt(uint64_t offset, absl::Span<char> into) const {
  return ReadUninterrupted(
      [&] { return pread(handle_, into.data(), into.size(), static_cast<off_t>(offset)); });
}

bool IsPath(const std::string& text) { return text.find('\0') == std::string::npos; }

absl::StatusOr<FileInfo> InfoOf(const std::string& path) {
  struct stat info = {};
  if (stat(path.c_str(), &info) != 0) return Cannot("open");
  return ToInfo(info);
}

absl::StatusOr<std::string> RealPath(const std::string& path) {
  std::error_code error;
  std::string real = fs::canonical(path, error);
  if (error) return Cannot("open", error.value());
  return real;
}

absl::Status WriteWhole(const std::string& path, Pieces pieces) {
  struct stat old = {};
  const bool exists = stat(path.c_str(), &old) == 0;
  const std::string destination = Destination(path);
  if (destination.empty() || (exists && !S_ISREG(old.st_mode))) {
    const File file(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    return file.handle() < 0 ? Cannot("write") : WriteAll(file.handle(), pieces);
  }
  static std::atomic<int> counter = 0;
  const std::string temporary = absl::StrCat(destination, ".", getpid(), "-", counter++, ".tmp");
  absl::Status status = WriteNewFile(temporary, pieces, exists ? &old : nullptr);
  if (status.ok() && rename(temporary.c_str(), destination.c_str()) != 0) status = Cannot("write");
  if (!status.ok()) unlink(temporary.c_str());
  return status;
}

absl::StatusOr<std::string> MakePrivateFile(const std::string& prefix) {
  std::string path = prefix + "XXXXXX";
  const File file(mkstemp(path.data()));
  if (file.handle() < 0) return Cannot("write");
  return path;
}

std::string UnreservedFileName(const std::string& name) { return name; }

std::string FoldFileName(const std::string& name) { return name; }

absl::StatusOr<void*> AllocatePages(size_t size) {
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return Cannot("read");
  return start;
}

void FreePages(void* start, size_t size) { munmap(start, size); }

void DiscardPages(void* start, size_t size) {
  Advise(start, size, sysconf(_SC_PAGESIZE), MADV_DONTNEED);
}

void PreferHugePages(void* start, size_t size) { Advise(start, size, 2 << 20, MADV_HUGEPAGE); }

absl::StatusOr<void*> OpenLibrary(const std::string& name_or_path) {
  void* library = dlopen(name_or_path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return absl::UnavailableError(dlerror());
  return library;
}

void* FindFunction(void* library, const char* name) { return dlsym(library, name); }

void CloseLibrary(void* library) { dlclose(library); }

std::vector<std::string> OpenClLibraries() {
  std::vector<std::string> libraries = {"libOpenCL.so.1"};
  for (const char* name :
       {"libOpenCL.so", "libOpenCL-pixel.so", "libGLES_mali.so", "libmali.so", "libPVROCL.so"}) {
    libraries.emplace_back(name);
#ifdef __ANDROID__
    for (const char* root : {"/vendor/", "/system/vendor/"}) {
      for (const char* folder : {"/", "/egl/"})
        libraries.push_back(absl::StrCat(root, sizeof(void*) == 8 ? "lib64" : "lib", folder, name));
    }
#endif
  }
  return libraries;
}

absl::string_view HowToGetOpenCl() {
  return "install your GPU's OpenCL driver, or PoCL to run on the CPU (apt-get install "
         "pocl-opencl-icd)";
}

std::vector<absl::string_view> BuildIdentity() {
  std::vector<absl::string_view> identity;
  dl_iterate_phdr(IdentifyOwnModule, &identity);
  return identity;
}

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string UserCacheFolder() {
  if (std::string xdg = Environment("XDG_CACHE_HOME"); !xdg.empty()) return xdg;
  const std::string home = Environment("HOME");
  return home.empty() ? "" : home + "/.cache";
}

void CallAfterFork(void (*function)()) { pthread_atfork(nullptr, nullptr, function); }

bool IsTerminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

std::vector<std::string> StartCommand(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file sizes is then an error like a full disk.
  return {argv, argv + argc};
}

}  // namespace weft::sys
