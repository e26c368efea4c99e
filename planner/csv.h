// MiniMalloc's CSV: a header, and a row for each buffer. docs/memory.md has the columns.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "weft/planner/csv_records.h"
#include "weft/planner/packer.h"
#include "weft/planner/problem.h"

namespace weft::planner {

struct Table {
  std::vector<Buffer> buffers;  // Their sizes are constants.
  std::vector<Constraint> constraints;
  // The columns other than the id, the life, the size and the offset, which are written back.
  Record other_names;
  std::vector<Record> other_fields;  // For each buffer.

  bool has_title = false;  // Text above the header.
  int totals_line = 0;     // That of a spreadsheet's row of totals, which is no buffer; or 0.
};

// Columns may be in any order and case, parted by commas, semicolons or tabs, and quoted. Errors
// name the line.
absl::StatusOr<Table> ParseCsv(absl::string_view text);

// With `offsets` in the last column.
std::string FormatCsv(const Table& table, absl::Span<const int64_t> offsets);

}  // namespace weft::planner
