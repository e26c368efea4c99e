#include "weft/planner/buffers.h"

#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft::planner {

std::vector<Expr> SizesOf(const std::vector<Buffer>& buffers) {
  std::vector<Expr> sizes;
  sizes.reserve(buffers.size());
  for (const Buffer& buffer : buffers) sizes.push_back(buffer.size);
  return sizes;
}

absl::Status CheckBuffers(const std::vector<Buffer>& buffers) {
  for (const Buffer& buffer : buffers) {
    const char* problem = nullptr;
    if (buffer.first_use > buffer.last_use) problem = "its last use is before its first";
    if (buffer.last_use == kInt64Max) problem = "its last use is too late";
    if (buffer.alignment < 1 || buffer.alignment > INT32_MAX)
      problem = "its alignment is not from 1 to 2^31 - 1";
    if (!buffer.size.valid()) problem = "its size overflows";
    if (buffer.size.AsConstant().value_or(0) < 0) problem = "its size is negative";
    if (problem != nullptr) return Invalid("buffer ", Quote(buffer.name), ": ", problem);
  }
  return absl::OkStatus();
}

}  // namespace weft::planner
