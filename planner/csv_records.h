// Cuts CSV text into records and fields, and writes fields back.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace weft::planner {

using Record = std::vector<std::string>;

// Without the spaces at its ends, no-break ones included.
absl::string_view Trimmed(absl::string_view text);

// Takes the first record off `text`, with its line end, and adds its lines to `line`. Within quotes
// everything is text, and two quotes are one; other fields are trimmed. Empty fields at the end are
// left out.
absl::StatusOr<Record> TakeRecord(absl::string_view& text, char separator, int& line);

// One line, with commas.
std::string FormatRecord(const Record& record);

}  // namespace weft::planner
