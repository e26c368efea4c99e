// MiniMalloc's CSV: a header, and a row for each buffer with its id, lower, upper and size. A life
// runs from `lower` up to, but not including, `upper`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "weft/planner/problem.h"

namespace weft::planner {

// Columns may be in any order and case, parted by commas, semicolons or tabs, and quoted. There may
// be an `alignment` column; others are ignored. Errors name the line.
absl::StatusOr<std::vector<Buffer>> ParseCsv(absl::string_view text);

// With an `offset` column. The sizes are constants.
std::string FormatCsv(const std::vector<Buffer>& buffers, absl::Span<const int64_t> offsets);

}  // namespace weft::planner
