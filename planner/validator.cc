#include "weft/planner/validator.h"

#include <algorithm>

#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft::planner {

absl::Status ValidatePlacement(const std::vector<Buffer>& buffers, const Bindings& dims,
                               const Placement& placement) {
  if (placement.offsets.size() != buffers.size())
    return Invalid("there is not one offset for each buffer");
  struct Placed {
    const Buffer* buffer;
    int64_t begin;
    int64_t end;
  };
  std::vector<Placed> placed;
  for (size_t i = 0; i < buffers.size(); ++i) {
    const Buffer& buffer = buffers[i];
    WEFT_ASSIGN_OR_RETURN(const int64_t size,
                          Annotate(Evaluate(buffer.size, dims), Quote(buffer.name)));
    if (size == 0) continue;
    const int64_t offset = placement.offsets[i];
    const auto height = placement.heights.find(buffer.scope);
    if (size < 0 || offset < 0 || height == placement.heights.end() || offset > height->second ||
        size > height->second - offset) {
      return Invalid(Quote(buffer.name), " lies outside its scope");
    }
    if (buffer.alignment < 1 || offset % buffer.alignment != 0)
      return Invalid(Quote(buffer.name), " is not aligned");
    placed.push_back({&buffer, offset, offset + size});
  }
  std::ranges::stable_sort(placed, {}, [](const Placed& p) { return p.buffer->first_use; });
  for (auto a = placed.begin(); a != placed.end(); ++a) {
    for (auto b = a + 1; b != placed.end() && b->buffer->first_use <= a->buffer->last_use; ++b) {
      if (a->buffer->scope != b->buffer->scope || a->end <= b->begin || b->end <= a->begin)
        continue;
      return Invalid(Quote(a->buffer->name), " and ", Quote(b->buffer->name), " both hold byte ",
                     std::max(a->begin, b->begin), " at step ", b->buffer->first_use);
    }
  }
  return absl::OkStatus();
}

}  // namespace weft::planner
