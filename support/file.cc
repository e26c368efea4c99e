#include "weft/support/file.h"

#include <algorithm>
#include <array>
#include <memory>

#include "absl/strings/str_cat.h"
#include "weft/support/status.h"

namespace weft {
namespace {

// From this size on, bytes get pages of their own, which the system can take back one by one.
constexpr size_t kLeastPagedBytes = 256 << 10;

thread_local InputGuard* innermost_guard = nullptr;

using Kind = sys::FileInfo::Kind;

struct FreePages {
  void operator()(void* data) const { sys::FreePages(data, size); }
  size_t size;
};

absl::StatusOr<SharedBytes> Allocate(size_t size) {
  if (size < kLeastPagedBytes) return SharedBytes::FromString(std::string(size, '\0'));
  WEFT_ASSIGN_OR_RETURN(void* const data, sys::AllocatePages(size));
  sys::PreferHugePages(data, size);  // Page faults would cost more than the reading.
  return SharedBytes{{static_cast<const char*>(data), size},
                     std::shared_ptr<void>(data, FreePages{size})};
}

absl::StatusOr<SharedBytes> ReadToEnd(const sys::File& file) {
  std::string bytes;
  std::array<char, 65536> block;
  while (true) {
    WEFT_ASSIGN_OR_RETURN(const size_t count, file.Read(absl::MakeSpan(block)));
    if (count == 0) return SharedBytes::FromString(std::move(bytes));
    bytes.append(block.data(), count);
  }
}

}  // namespace

absl::StatusOr<InputFile> InputFile::From(std::string name, absl::StatusOr<sys::File> opened) {
  WEFT_RETURN_IF_ERROR(Annotate(opened.status(), name));
  InputFile input(std::move(name), *std::move(opened));
  WEFT_ASSIGN_OR_RETURN(input.info_, Annotate(input.file_.Info(), input.name_));
  if (input.info_.kind == Kind::kFolder) return Invalid(input.name_, ": is a folder, not a file");
  if (input.info_.kind == Kind::kOther) return Invalid(input.name_, ": is not a regular file");
  if (input.info_.kind == Kind::kPipe) return input;
  input.size_ = input.info_.size;
  for (InputGuard* guard = innermost_guard; guard != nullptr; guard = guard->outer_)
    guard->inputs_.insert(input.info_.id);
  return input;
}

absl::StatusOr<InputFile> InputFile::Open(const std::string& path) {
  WEFT_ASSIGN_OR_RETURN(InputFile input, From(path, sys::File::OpenToRead(path)));
  if (input.info_.kind == Kind::kPipe) {
    WEFT_ASSIGN_OR_RETURN(input.piped_, Annotate(ReadToEnd(input.file_), path));
    input.size_ = input.piped_.view.size();
  }
  return input;
}

absl::StatusOr<InputFile> InputFile::OpenPart(int descriptor, uint64_t offset, uint64_t length) {
  WEFT_ASSIGN_OR_RETURN(InputFile input, From(absl::StrCat("descriptor ", descriptor),
                                              sys::File::Duplicate(descriptor)));
  if (input.info_.kind == Kind::kPipe) return Invalid(input.name_, ": is not a regular file");
  if (offset > input.size_ || length > input.size_ - offset) {
    return Invalid(input.name_, ": has ", input.size_, " bytes, too few for ", length,
                   " from byte ", offset);
  }
  input.start_ = offset;
  input.size_ = length;
  return input;
}

absl::StatusOr<SharedBytes> InputFile::Read(uint64_t offset, uint64_t count) const {
  offset = std::min(offset, size_);
  count = std::min(count, size_ - offset);
  if (info_.kind == Kind::kPipe)
    return SharedBytes{piped_.view.substr(offset, count), piped_.owner};
  WEFT_ASSIGN_OR_RETURN(SharedBytes bytes, Annotate(Allocate(count), name_));
  absl::Span<char> rest(const_cast<char*>(bytes.view.data()), count);
  for (uint64_t at = start_ + offset; !rest.empty();) {
    WEFT_ASSIGN_OR_RETURN(const size_t got, Annotate(file_.ReadAt(at, rest), name_));
    if (got == 0) break;
    rest.remove_prefix(got);
    at += got;
  }
  WEFT_ASSIGN_OR_RETURN(const sys::FileInfo now, Annotate(file_.Info(), name_));
  if (!rest.empty() || now.size != info_.size || now.written != info_.written)
    return absl::DataLossError(name_ + ": the file changed while it was being read");
  return bytes;
}

absl::StatusOr<SharedBytes> ReadFile(const std::string& path) {
  WEFT_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path));
  return file.Read();
}

bool IsRegularFile(const std::string& path) {
  return sys::InfoOf(path).value_or(sys::FileInfo()).kind == Kind::kRegular;
}

std::string StartOfFile(const std::string& path, uint64_t count) {
  if (!IsRegularFile(path)) return "";  // A pipe can be read only once.
  const absl::StatusOr<InputFile> file = InputFile::Open(path);
  return file.ok() ? std::string(file->Read(0, count).value_or(SharedBytes()).view) : "";
}

SharedBytes Carve(const SharedBytes& whole, absl::string_view part) {
  if (std::get_deleter<FreePages>(whole.owner) == nullptr) return {part, whole.owner};
  const auto give_back = [pages = whole.owner, size = part.size()](void* start) {
    sys::DiscardPages(start, size);
  };
  return {part, std::shared_ptr<void>(const_cast<char*>(part.data()), give_back)};
}

InputGuard::InputGuard() : outer_(std::exchange(innermost_guard, this)) {}

InputGuard::~InputGuard() { innermost_guard = outer_; }

absl::Status InputGuard::Allows(const std::string& path) {
  const absl::StatusOr<sys::FileInfo> info = sys::InfoOf(path);
  if (!info.ok()) return absl::OkStatus();
  for (const InputGuard* guard = innermost_guard; guard != nullptr; guard = guard->outer_) {
    if (guard->inputs_.contains(info->id))
      return Invalid(path, ": is one of the inputs, and would be overwritten");
  }
  return absl::OkStatus();
}

void InputGuard::Release(const std::string& path) {
  const absl::StatusOr<sys::FileInfo> info = sys::InfoOf(path);
  if (!info.ok()) return;
  for (InputGuard* guard = innermost_guard; guard != nullptr; guard = guard->outer_)
    guard->inputs_.erase(info->id);
}

absl::Status WriteFileAtomically(const std::string& path,
                                 absl::Span<const absl::string_view> pieces) {
  WEFT_RETURN_IF_ERROR(InputGuard::Allows(path));
  return Annotate(sys::WriteWhole(path, pieces), path);
}

}  // namespace weft
