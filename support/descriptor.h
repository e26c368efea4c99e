// An open file, and the errors of the system's calls on files.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace weft {

// "<path>: cannot <action>: <what errno says>"
inline absl::Status ErrnoError(const std::string& path, absl::string_view action) {
  const int error = errno;
  return {absl::ErrnoToStatusCode(error),
          absl::StrCat(path, ": cannot ", action, ": ", std::generic_category().message(error))};
}

// Owns a file descriptor, unless that is negative.
class Descriptor {
 public:
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  ~Descriptor() {
    if (fd_ >= 0) close(fd_);
  }
  int get() const { return fd_; }

 private:
  int fd_;
};

}  // namespace weft
