#include "weft/planner/pieces.h"

#include <algorithm>

#include "weft/planner/validator.h"
#include "weft/planner/walk.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft::planner {
namespace {

std::vector<Gap> InOrder(std::vector<Gap> gaps) {
  std::ranges::sort(gaps, {}, &Gap::first);
  return gaps;
}

}  // namespace

absl::Status CheckConstraint(const Buffer& buffer, const Constraint& constraint) {
  const char* problem = nullptr;
  if (const int64_t offset = constraint.offset.value_or(0); offset < 0 || offset > kInt64Max / 4) {
    problem = "its offset is not from 0 to 2^61";
  } else if (offset % buffer.alignment != 0) {
    problem = "its offset is not a multiple of its alignment";
  }
  int64_t next = buffer.first_use;
  for (const Gap& gap : InOrder(constraint.gaps)) {
    if (gap.first < next || gap.last < gap.first || gap.last > buffer.last_use) {
      problem = "a gap is empty, overlaps another or lies outside its life";
      break;
    }
    if (gap.begin < 0 || gap.end < gap.begin || gap.end > buffer.size.constant())
      problem = "a gap keeps bytes that it does not have";
    next = gap.last + 1;
  }
  return problem == nullptr ? absl::OkStatus()
                            : Invalid("buffer ", Quote(buffer.name), ": ", problem);
}

std::vector<Piece> CutIntoPieces(const std::vector<Buffer>& buffers,
                                 absl::Span<const int64_t> sizes,
                                 const std::vector<Constraint>& constraints) {
  std::vector<Piece> pieces;
  for (int i = 0; i < std::ssize(buffers); ++i) {
    int64_t next = buffers[i].first_use;
    for (const Gap& gap : constraints.empty() ? std::vector<Gap>() : InOrder(constraints[i].gaps)) {
      if (next < gap.first) pieces.push_back({i, next, gap.first - 1, 0, sizes[i]});
      pieces.push_back({i, gap.first, gap.last, gap.begin, gap.end});
      next = gap.last + 1;
    }
    if (next <= buffers[i].last_use) pieces.push_back({i, next, buffers[i].last_use, 0, sizes[i]});
  }
  std::erase_if(pieces, [](const Piece& piece) { return piece.begin == piece.end; });
  return pieces;
}

int64_t LowerBound(const std::vector<Buffer>& buffers, absl::Span<const int64_t> sizes,
                   const std::vector<Constraint>& constraints) {
  const std::vector<Piece> pieces = CutIntoPieces(buffers, sizes, constraints);
  int64_t live = 0;
  int64_t least = 0;
  WalkLives(
      pieces, [&](int i) { least = std::max(least, live += pieces[i].end - pieces[i].begin); },
      [&](int i) { live -= pieces[i].end - pieces[i].begin; });
  for (size_t i = 0; i < constraints.size(); ++i)
    least = std::max(least, constraints[i].offset.value_or(0) + sizes[i]);
  return least;
}

absl::Status CheckOverlaps(const std::vector<Buffer>& buffers, const std::vector<Piece>& pieces,
                           absl::Span<const int64_t> offsets) {
  std::vector<Buffer> parts;
  Placement placement = {{}, {{0, kInt64Max}}};
  for (const Piece& piece : pieces) {
    if (offsets[piece.buffer] < 0) continue;
    parts.push_back(
        {buffers[piece.buffer].name, piece.end - piece.begin, piece.first_use, piece.last_use});
    placement.offsets.push_back(offsets[piece.buffer] + piece.begin);
  }
  return ValidatePlacement(parts, {}, placement);
}

}  // namespace weft::planner
