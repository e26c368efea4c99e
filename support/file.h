// Reads files into memory, and writes them whole or not at all. Errors name the path.
//
// No file is mapped: bytes that have been read do not change, or vanish, when their file does.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "weft/support/shared_bytes.h"
#include "weft/support/system.h"

namespace weft {

// A regular file, or a pipe, which is read to its end when it is opened.
class InputFile {
 public:
  static absl::StatusOr<InputFile> Open(const std::string& path);

  // The `length` bytes from `offset` of a regular file. The descriptor stays the caller's, and
  // keeps its position.
  static absl::StatusOr<InputFile> OpenPart(int descriptor, uint64_t offset, uint64_t length);

  // What errors call it.
  const std::string& name() const { return name_; }
  uint64_t size() const { return size_; }
  // Up to `count` bytes. Fails if the file has changed since it was opened.
  absl::StatusOr<SharedBytes> Read(uint64_t offset = 0, uint64_t count = UINT64_MAX) const;

 private:
  static absl::StatusOr<InputFile> From(std::string name, absl::StatusOr<sys::File> opened);

  InputFile(std::string name, sys::File file) : name_(std::move(name)), file_(std::move(file)) {}

  std::string name_;
  sys::File file_;
  sys::FileInfo info_;
  uint64_t start_ = 0;
  uint64_t size_ = 0;
  SharedBytes piped_;
};

absl::StatusOr<SharedBytes> ReadFile(const std::string& path);

bool IsRegularFile(const std::string& path);

// The first `count` bytes of a regular file. Empty for any other, or if they cannot be read.
std::string StartOfFile(const std::string& path, uint64_t count);

// `part` of the bytes of a file, with an owner that gives its memory back to the system when it
// goes. Nothing may read that part of `whole` afterwards.
SharedBytes Carve(const SharedBytes& whole, absl::string_view part);

// While one lives, no file that its thread has opened for reading can be replaced by that thread,
// under any name.
class InputGuard {
 public:
  InputGuard();
  InputGuard(const InputGuard&) = delete;
  InputGuard& operator=(const InputGuard&) = delete;
  ~InputGuard();

  // Whether `path` may be replaced, for a caller that should fail before it does long work.
  static absl::Status Allows(const std::string& path);
  // For a file whose new contents include all of its old ones.
  static void Release(const std::string& path);

 private:
  friend class InputFile;

  InputGuard* outer_;
  std::set<sys::FileId> inputs_;
};

// Writes `pieces`, in order, to a temporary file and renames that. On failure, whatever was at
// `path` is untouched. A symbolic link is followed, and a file that is replaced keeps its mode. A
// device or a pipe is written to directly.
absl::Status WriteFileAtomically(const std::string& path,
                                 absl::Span<const absl::string_view> pieces);

}  // namespace weft
