// All that differs between operating systems. system_posix.cc and system_windows.cc each have the
// whole of it. On Windows, every string is UTF-8.
//
// An error says "cannot <action>: <why>", and leaves the path to the caller.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace weft::sys {

// Files.

// The same under every name of a file.
using FileId = std::pair<uint64_t, uint64_t>;

struct FileInfo {
  enum class Kind : uint8_t { kRegular, kFolder, kPipe, kOther };

  Kind kind = Kind::kOther;
  FileId id;
  uint64_t size = 0;
  std::chrono::system_clock::time_point written;  // A program can set this one back.
  std::chrono::system_clock::time_point changed;
};

// An open file.
class File {
 public:
  static absl::StatusOr<File> OpenToRead(const std::string& path);
  // The file of a descriptor that stays the caller's.
  static absl::StatusOr<File> Duplicate(int descriptor);

  // Owns a descriptor or a handle, unless that is -1.
  explicit File(intptr_t handle) : handle_(handle) {}
  File(File&& other) noexcept : handle_(std::exchange(other.handle_, -1)) {}
  ~File();

  intptr_t handle() const { return handle_; }
  absl::StatusOr<FileInfo> Info() const;
  // These return how many bytes they have read, which is 0 only at the end.
  absl::StatusOr<size_t> Read(absl::Span<char> into) const;
  absl::StatusOr<size_t> ReadAt(uint64_t offset, absl::Span<char> into) const;

 private:
  intptr_t handle_;
};

// Whether the system has a way to spell it. std::filesystem may throw for any other text.
bool IsPath(const std::string& text);
// These two follow links.
absl::StatusOr<FileInfo> InfoOf(const std::string& path);
absl::StatusOr<std::string> RealPath(const std::string& path);
// The contract is WriteFileAtomically's, in file.h.
absl::Status WriteWhole(const std::string& path, absl::Span<const absl::string_view> pieces);
// Makes an empty file whose path starts with `prefix`, and returns that. Only its owner may read
// it, except on Windows, where it has its folder's rights.
absl::StatusOr<std::string> MakePrivateFile(const std::string& prefix);
// `name`, unless the system keeps that for a device.
std::string UnreservedFileName(const std::string& name);
// Equal for two ASCII names that would be one file in a folder.
std::string FoldFileName(const std::string& name);

// Memory.

// Zeros, in pages of their own.
absl::StatusOr<void*> AllocatePages(size_t size);
void FreePages(void* start, size_t size);
// Lets the system take back the whole pages of this range, which nothing reads again.
void DiscardPages(void* start, size_t size);
// Only a hint, for memory that has not been written yet.
void PreferHugePages(void* start, size_t size);

// Libraries.

absl::StatusOr<void*> OpenLibrary(const std::string& name_or_path);
void* FindFunction(void* library, const char* name);  // Null if there is none.
void CloseLibrary(void* library);
// Where an OpenCL driver may be, in the order to try.
std::vector<std::string> OpenClLibraries();
// What a user who has none can do.
absl::string_view HowToGetOpenCl();
// Bytes that differ between builds of the executable or library that holds this code. None where
// they cannot be told apart.
std::vector<absl::string_view> BuildIdentity();

// The process.

// Empty if it is not set.
std::string Environment(const char* name);
// Where the user's programs keep caches. Empty if there is no such place.
std::string UserCacheFolder();
// Has the child of every later fork call `function`.
void CallAfterFork(void (*function)());
// `stream` is stdout or stderr.
bool IsTerminal(std::FILE* stream);
// For main(): prepares signals and the standard streams, and returns the arguments.
std::vector<std::string> StartCommand(int argc, char** argv);

}  // namespace weft::sys
