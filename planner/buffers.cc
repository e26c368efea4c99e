#include "weft/planner/buffers.h"

#include <algorithm>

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
    const auto can_share = [&](int other) {
      return other >= 0 && other < &buffer - buffers.data() && buffers[other].scope == buffer.scope;
    };
    if (buffer.view_of && !can_share(*buffer.view_of))
      problem = "what it is a view of is not an earlier buffer of its scope";
    if (!std::ranges::all_of(buffer.may_overwrite, can_share))
      problem = "what it may overwrite is not an earlier buffer of its scope";
    if (buffer.view_of && !buffer.may_overwrite.empty())
      problem = "it is a view, and so cannot be written over another buffer";
    if (!buffer.view_of && buffer.view_offset != 0) problem = "it has an offset, but is no view";
    if (!buffer.view_offset.valid()) problem = "its offset overflows";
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
