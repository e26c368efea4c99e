#include "weft/planner/validator.h"

#include <algorithm>

#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft::planner {
namespace {

struct Placed {
  const Buffer* buffer;
  int64_t begin;
  int64_t size;
  int owner;  // The buffer whose memory it is in: itself, unless it is a view.
  // The lives of an owner's views are part of its own.
  int64_t first_use;
  int64_t last_use;
};

absl::Status ValidateAlone(const Placed& p, const Placement& placement) {
  if (p.size == 0) return absl::OkStatus();
  const auto height = placement.heights.find(p.buffer->scope);
  if (p.size < 0 || p.begin < 0 || height == placement.heights.end() || p.begin > height->second ||
      p.size > height->second - p.begin) {
    return Invalid(Quote(p.buffer->name), " lies outside its scope");
  }
  if (p.buffer->alignment < 1 || p.begin % p.buffer->alignment != 0)
    return Invalid(Quote(p.buffer->name), " is not aligned");
  return absl::OkStatus();
}

absl::Status ValidateView(const Placed& view, const Placed& base, const Bindings& dims) {
  WEFT_ASSIGN_OR_RETURN(const int64_t offset, Annotate(Evaluate(view.buffer->view_offset, dims),
                                                       Quote(view.buffer->name)));
  if (view.size == 0 || (view.buffer->scope == base.buffer->scope && offset >= 0 &&
                         offset <= base.size - view.size && view.begin - offset == base.begin)) {
    return absl::OkStatus();
  }
  return Invalid("view ", Quote(view.buffer->name), " is not ", offset, " bytes into ",
                 Quote(base.buffer->name));
}

// Whether `b` takes over exactly the bytes of `a`, from a buffer that it may overwrite and that is
// the only one to read them then.
bool IsInPlace(const std::vector<Placed>& all, const Placed& a, const Placed& b) {
  const int64_t step = b.buffer->first_use;
  if (a.last_use != step || b.first_use != step || a.begin != b.begin || a.size != b.size)
    return false;
  for (size_t i = a.owner; i < all.size(); ++i) {
    if (all[i].owner != a.owner || all[i].buffer->last_use != step || all[i].size == 0) continue;
    if (all[i].size != a.size || std::ranges::count(b.buffer->may_overwrite, i) == 0) return false;
  }
  return true;
}

}  // namespace

absl::Status ValidatePlacement(const std::vector<Buffer>& buffers, const Bindings& dims,
                               const Placement& placement) {
  if (placement.offsets.size() != buffers.size())
    return Invalid("there is not one offset for each buffer");
  std::vector<Placed> all;
  for (int i = 0; i < std::ssize(buffers); ++i) {
    const Buffer& buffer = buffers[i];
    WEFT_ASSIGN_OR_RETURN(const int64_t size,
                          Annotate(Evaluate(buffer.size, dims), Quote(buffer.name)));
    all.push_back({&buffer, placement.offsets[i], size, i, buffer.first_use, buffer.last_use});
    WEFT_RETURN_IF_ERROR(ValidateAlone(all[i], placement));
    if (!buffer.view_of) continue;
    if (*buffer.view_of < 0 || *buffer.view_of >= i)
      return Invalid(Quote(buffer.name), " is not a view of an earlier buffer");
    WEFT_RETURN_IF_ERROR(ValidateView(all[i], all[*buffer.view_of], dims));
    all[i].owner = all[*buffer.view_of].owner;
    Placed& owner = all[all[i].owner];
    owner.first_use = std::min(owner.first_use, buffer.first_use);
    owner.last_use = std::max(owner.last_use, buffer.last_use);
  }
  std::vector<Placed> owners = all;
  std::erase_if(owners, [](const Placed& p) { return p.size == 0 || p.buffer->view_of; });
  std::ranges::stable_sort(owners, {}, &Placed::first_use);
  for (auto a = owners.begin(); a != owners.end(); ++a) {
    for (auto b = a + 1; b != owners.end() && b->first_use <= a->last_use; ++b) {
      if (a->buffer->scope != b->buffer->scope || a->begin + a->size <= b->begin ||
          b->begin + b->size <= a->begin || IsInPlace(all, *a, *b)) {
        continue;
      }
      return Invalid(Quote(a->buffer->name), " and ", Quote(b->buffer->name), " both hold byte ",
                     std::max(a->begin, b->begin), " at step ", b->first_use);
    }
  }
  return absl::OkStatus();
}

}  // namespace weft::planner
