#include <fcntl.h>
#include <io.h>
#include <windows.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "weft/support/status.h"
#include "weft/support/system.h"

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" IMAGE_DOS_HEADER __ImageBase;  // The linker's.
extern "C" int __wgetmainargs(int* argc, wchar_t*** argv, wchar_t*** environment, int expand,
                              int* new_mode);  // The C runtime's.
// NOLINTEND(bugprone-reserved-identifier)

namespace weft::sys {
namespace {

using Pieces = absl::Span<const absl::string_view>;

constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
constexpr size_t kMostBytesAtOnce = 1 << 30;

// Empty unless `text` is UTF-8.
std::wstring Widen(const std::string& text) {
  std::wstring wide(text.size(), L'\0');
  wide.resize(MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text.data(), text.size(),
                                  wide.data(), wide.size()));
  return wide;
}

std::string Narrow(const std::wstring& wide) {
  std::string text(3 * wide.size(), '\0');
  text.resize(WideCharToMultiByte(CP_UTF8, 0, wide.data(), wide.size(), text.data(), text.size(),
                                  nullptr, nullptr));
  return text;
}

// Asks for a string in Windows' two steps, with `query(data, size)`. Empty on failure.
template <typename Query>
std::wstring QueryString(Query query) {
  std::wstring text(query(nullptr, 0), L'\0');
  const size_t length = text.empty() ? 0 : query(text.data(), text.size());
  text.resize(length < text.size() ? length : 0);
  return text;
}

absl::StatusCode CodeOf(DWORD error) {
  switch (error) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
      return absl::StatusCode::kNotFound;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
    case ERROR_WRITE_PROTECT:
      return absl::StatusCode::kPermissionDenied;
    case ERROR_INVALID_NAME:
    case ERROR_FILENAME_EXCED_RANGE:
      return absl::StatusCode::kInvalidArgument;
    case ERROR_DISK_FULL:
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_COMMITMENT_LIMIT:
      return absl::StatusCode::kResourceExhausted;
    default:
      return absl::StatusCode::kUnknown;
  }
}

absl::Status Cannot(absl::string_view action, DWORD error = GetLastError()) {
  std::wstring why(512, L'\0');
  why.resize(FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr,
                            error, 0, why.data(), why.size(), nullptr));
  why.erase(why.find_last_not_of(L". \r\n") + 1);
  return {CodeOf(error),
          absl::StrCat("cannot ", action, ": ", Narrow(why), " (error ", error, ")")};
}

HANDLE HandleOf(const File& file) { return reinterpret_cast<HANDLE>(file.handle()); }

// A folder opens too. Others may read, write, rename and remove the file meanwhile.
absl::StatusOr<File> Open(const std::string& path, DWORD access, DWORD disposition = OPEN_EXISTING,
                          SECURITY_ATTRIBUTES* security = nullptr) {
  const char* action = (access & GENERIC_WRITE) != 0 ? "write" : "open";
  if (!IsPath(path)) return Invalid("cannot ", action, ": the path is not UTF-8");
  const std::wstring wide = Widen(path);
  HANDLE handle = CreateFileW(wide.c_str(), access, kShareAll, security, disposition,
                              FILE_FLAG_BACKUP_SEMANTICS, nullptr);
  if (handle == INVALID_HANDLE_VALUE) return Cannot(action);
  return File(reinterpret_cast<intptr_t>(handle));
}

// From tenths of a microsecond since 1601. A file may bear a time that the clock cannot count to.
std::chrono::system_clock::time_point ToTime(LARGE_INTEGER time) {
  constexpr int64_t kUntil1970 = 116'444'736'000'000'000;
  constexpr int64_t kMost = INT64_MAX / 100;
  return std::chrono::system_clock::time_point(std::chrono::nanoseconds(
      100 * (std::clamp(time.QuadPart, kUntil1970 - kMost, kUntil1970 + kMost) - kUntil1970)));
}

absl::StatusOr<size_t> ReadSome(const File& file, absl::Span<char> into, OVERLAPPED* place) {
  DWORD count = 0;
  if (ReadFile(HandleOf(file), into.data(), std::min(into.size(), kMostBytesAtOnce), &count, place))
    return count;
  if (GetLastError() == ERROR_HANDLE_EOF || GetLastError() == ERROR_BROKEN_PIPE) return 0;
  return Cannot("read");
}

absl::Status WriteAll(const File& file, Pieces pieces) {
  for (absl::string_view piece : pieces) {
    for (DWORD count = 0; !piece.empty(); piece.remove_prefix(count)) {
      if (!WriteFile(HandleOf(file), piece.data(), std::min(piece.size(), kMostBytesAtOnce), &count,
                     nullptr))
        return Cannot("write");
    }
  }
  return absl::OkStatus();
}

// A process that was killed may have had this one's ID, and left its file behind.
std::string UniqueName(const std::string& prefix) {
  static std::atomic<int> counter = 0;
  return absl::StrCat(prefix, GetCurrentProcessId(), "-", GetTickCount(), "-", counter++, ".tmp");
}

// It gets the access list of the file `like`, if that is there and has one.
absl::Status WriteNewFile(const std::string& path, Pieces pieces, const std::wstring& like) {
  DWORD size = 0;
  GetFileSecurityW(like.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &size);
  std::vector<char> rights(size);
  SECURITY_ATTRIBUTES security = {sizeof(security)};
  if (size > 0 &&
      GetFileSecurityW(like.c_str(), DACL_SECURITY_INFORMATION, rights.data(), size, &size))
    security.lpSecurityDescriptor = rights.data();
  WEFT_ASSIGN_OR_RETURN(const File file, Open(path, GENERIC_WRITE, CREATE_NEW, &security));
  WEFT_RETURN_IF_ERROR(WriteAll(file, pieces));
  return FlushFileBuffers(HandleOf(file)) ? absl::OkStatus() : Cannot("write");
}

// The whole pages of a range.
absl::Span<char> WholePages(void* start, size_t size) {
  SYSTEM_INFO info;
  GetSystemInfo(&info);
  if (std::align(info.dwPageSize, info.dwPageSize, start, size) == nullptr) return {};
  return {static_cast<char*>(start), size - size % info.dwPageSize};
}

HANDLE HandleOf(std::FILE* stream) {
  return GetStdHandle(stream == stdout ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
}

}  // namespace

absl::StatusOr<File> File::OpenToRead(const std::string& path) { return Open(path, GENERIC_READ); }

// A program's descriptors belong to its own C runtime, which need not be Weft's.
absl::StatusOr<File> File::Duplicate(int /*descriptor*/) {
  return Unsupported("cannot be read on Windows; load the model from a path or from memory");
}

File::~File() {
  if (handle_ != -1) CloseHandle(HandleOf(*this));
}

absl::StatusOr<FileInfo> File::Info() const {
  const DWORD type = GetFileType(HandleOf(*this));
  if (type != FILE_TYPE_DISK)
    return FileInfo{type == FILE_TYPE_PIPE ? FileInfo::Kind::kPipe : FileInfo::Kind::kOther};
  BY_HANDLE_FILE_INFORMATION info;
  FILE_BASIC_INFO times;
  if (!GetFileInformationByHandle(HandleOf(*this), &info) ||
      !GetFileInformationByHandleEx(HandleOf(*this), FileBasicInfo, &times, sizeof(times)))
    return Cannot("read");
  const auto join = [](uint64_t high, uint64_t low) { return high << 32 | low; };
  const bool is_folder = (info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
  const auto written = ToTime(times.LastWriteTime);
  return FileInfo{
      is_folder ? FileInfo::Kind::kFolder : FileInfo::Kind::kRegular,
      {info.dwVolumeSerialNumber, join(info.nFileIndexHigh, info.nFileIndexLow)},
      join(info.nFileSizeHigh, info.nFileSizeLow),
      written,
      times.ChangeTime.QuadPart == 0 ? written : ToTime(times.ChangeTime)};  // FAT has none.
}

absl::StatusOr<size_t> File::Read(absl::Span<char> into) const {
  return ReadSome(*this, into, nullptr);
}

absl::StatusOr<size_t> File::ReadAt(uint64_t offset, absl::Span<char> into) const {
  OVERLAPPED place = {};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return ReadSome(*this, into, &place);
}

bool IsPath(const std::string& text) {
  return text.empty() || (!absl::StrContains(text, '\0') && !Widen(text).empty());
}

absl::StatusOr<FileInfo> InfoOf(const std::string& path) {
  // To open a pipe is to take the one connection that its server may offer.
  if (absl::StartsWithIgnoreCase(path, R"(\\.\pipe\)")) return FileInfo{FileInfo::Kind::kPipe};
  WEFT_ASSIGN_OR_RETURN(const File file, Open(path, FILE_READ_ATTRIBUTES));
  return file.Info();
}

absl::StatusOr<std::string> RealPath(const std::string& path) {
  WEFT_ASSIGN_OR_RETURN(const File file, Open(path, FILE_READ_ATTRIBUTES));
  const std::wstring real = QueryString(
      [&](auto... args) { return GetFinalPathNameByHandleW(HandleOf(file), args..., 0); });
  if (real.empty()) return Cannot("open");
  return Narrow(real);
}

absl::Status WriteWhole(const std::string& path, Pieces pieces) {
  if (const absl::StatusOr<FileInfo> old = InfoOf(path);
      old.ok() && old->kind != FileInfo::Kind::kRegular) {
    if (old->kind == FileInfo::Kind::kFolder) return Invalid("cannot write: it is a folder");
    WEFT_ASSIGN_OR_RETURN(const File file, Open(path, GENERIC_WRITE));
    return WriteAll(file, pieces);
  }
  const std::string destination = RealPath(path).value_or(path);
  const std::string temporary = UniqueName(destination + ".");
  const std::wstring from = Widen(temporary);
  const std::wstring to = Widen(destination);
  absl::Status status = WriteNewFile(temporary, pieces, to);
  if (status.ok() && !MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING))
    status = Cannot("write");
  if (!status.ok()) DeleteFileW(from.c_str());
  return status;
}

absl::StatusOr<std::string> MakePrivateFile(const std::string& prefix) {
  std::string path = UniqueName(prefix);
  WEFT_RETURN_IF_ERROR(Open(path, GENERIC_WRITE, CREATE_NEW).status());
  return path;
}

// What follows a dot makes no difference.
std::string UnreservedFileName(const std::string& name) {
  const std::string stem = absl::AsciiStrToLower(name.substr(0, name.find('.')));
  const bool is_port = stem.size() == 4 && (stem.starts_with("com") || stem.starts_with("lpt")) &&
                       absl::ascii_isdigit(stem[3]);
  return is_port || stem == "aux" || stem == "con" || stem == "nul" || stem == "prn" ? "_" + name
                                                                                     : name;
}

std::string FoldFileName(const std::string& name) { return absl::AsciiStrToLower(name); }

absl::StatusOr<void*> AllocatePages(size_t size) {
  void* start = VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  if (start == nullptr) return Cannot("read");
  return start;
}

void FreePages(void* start, size_t /*size*/) { VirtualFree(start, 0, MEM_RELEASE); }

void DiscardPages(void* start, size_t size) {
  if (const absl::Span<char> pages = WholePages(start, size); !pages.empty())
    VirtualFree(pages.data(), pages.size(), MEM_DECOMMIT);
}

// Windows gives large pages only at allocation, and only to a privileged user.
void PreferHugePages(void* /*start*/, size_t /*size*/) {}

// A bare name is looked for beside the program and in the system, and never in the current folder.
absl::StatusOr<void*> OpenLibrary(const std::string& name_or_path) {
  std::wstring name = Widen(name_or_path);
  DWORD places = LOAD_LIBRARY_SEARCH_DEFAULT_DIRS;
  if (name.find_first_of(L"/\\") != std::wstring::npos) {
    name = QueryString([&](wchar_t* data, DWORD size) {
      return GetFullPathNameW(name.c_str(), size, data, nullptr);
    });
    places |= LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR;
  }
  if (HMODULE library = LoadLibraryExW(name.c_str(), nullptr, places)) return library;
  const absl::Status error = Cannot("load");
  return absl::UnavailableError(absl::StrCat(name_or_path, ": ", error.message()));
}

void* FindFunction(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

void CloseLibrary(void* library) { FreeLibrary(static_cast<HMODULE>(library)); }

std::vector<std::string> OpenClLibraries() { return {"OpenCL.dll"}; }

absl::string_view HowToGetOpenCl() { return "install the driver from your GPU's maker"; }

// The record that the linker's --build-id writes.
std::vector<absl::string_view> BuildIdentity() {
  const char* base = reinterpret_cast<const char*>(&__ImageBase);
  const IMAGE_DATA_DIRECTORY& table =
      reinterpret_cast<const IMAGE_NT_HEADERS*>(base + __ImageBase.e_lfanew)
          ->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_DEBUG];
  for (const IMAGE_DEBUG_DIRECTORY& entry : absl::MakeConstSpan(
           reinterpret_cast<const IMAGE_DEBUG_DIRECTORY*>(base + table.VirtualAddress),
           table.Size / sizeof(IMAGE_DEBUG_DIRECTORY))) {
    if (entry.Type == IMAGE_DEBUG_TYPE_CODEVIEW && entry.AddressOfRawData != 0)
      return {{base + entry.AddressOfRawData, entry.SizeOfData}};
  }
  return {};
}

std::string Environment(const char* name) {
  const std::wstring wide = Widen(name);
  return Narrow(
      QueryString([&](auto... args) { return GetEnvironmentVariableW(wide.c_str(), args...); }));
}

std::string UserCacheFolder() { return Environment("LOCALAPPDATA"); }

void CallAfterFork(void (* /*function*/)()) {}  // Windows has no fork.

bool IsTerminal(std::FILE* stream) {
  DWORD mode = 0;
  return GetConsoleMode(HandleOf(stream), &mode) != 0;
}

std::vector<std::string> StartCommand(int /*argc*/, char** /*argv*/) {
  for (std::FILE* stream : {stdout, stderr}) {
    _setmode(_fileno(stream), _O_BINARY);  // The same bytes as on other systems.
    if (DWORD mode = 0; GetConsoleMode(HandleOf(stream), &mode))
      SetConsoleMode(HandleOf(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  }
  static const UINT kCodePage = GetConsoleOutputCP();  // The console outlives the command.
  if (SetConsoleOutputCP(CP_UTF8)) std::atexit([] { SetConsoleOutputCP(kCodePage); });

  // Those of main() have lost what the system's code page cannot spell. Windows' shells leave
  // wildcards to the program.
  int count = 0;
  int new_mode = 0;
  wchar_t** wide = nullptr;
  wchar_t** environment = nullptr;
  __wgetmainargs(&count, &wide, &environment, /*expand=*/1, &new_mode);
  std::vector<std::string> arguments;
  for (int i = 0; i < count; ++i) arguments.push_back(Narrow(wide[i]));
  return arguments;
}

}  // namespace weft::sys
