// Buffers cut at their gaps, into pieces that each hold a range of bytes for a range of steps.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "weft/planner/packer.h"
#include "weft/planner/problem.h"

namespace weft::planner {

struct Piece {
  int buffer = 0;
  int64_t first_use = 0;
  int64_t last_use = 0;
  int64_t begin = 0;  // Half-open and never empty, from the start of its buffer.
  int64_t end = 0;
};

// Fails if the offset or the gaps do not suit the buffer, whose size is constant.
absl::Status CheckConstraint(const Buffer& buffer, const Constraint& constraint);

// In these, `constraints` are empty or have passed that check, and `sizes` are those of `buffers`.

// In the order of the buffers.
std::vector<Piece> CutIntoPieces(const std::vector<Buffer>& buffers,
                                 absl::Span<const int64_t> sizes,
                                 const std::vector<Constraint>& constraints);

// No placement is lower.
int64_t LowerBound(const std::vector<Buffer>& buffers, absl::Span<const int64_t> sizes,
                   const std::vector<Constraint>& constraints);

// Names two buffers that hold one byte at one step. One with a negative offset is left out.
absl::Status CheckOverlaps(const std::vector<Buffer>& buffers, const std::vector<Piece>& pieces,
                           absl::Span<const int64_t> offsets);

}  // namespace weft::planner
