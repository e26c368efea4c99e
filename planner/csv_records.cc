#include "weft/planner/csv_records.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "weft/support/status.h"

namespace weft::planner {
namespace {

absl::string_view TakeUntil(absl::string_view& text, absl::string_view stops) {
  const absl::string_view taken = text.substr(0, text.find_first_of(stops));
  text.remove_prefix(taken.size());
  return taken;
}

// `text` starts after the opening quote.
absl::StatusOr<std::string> TakeQuoted(absl::string_view& text) {
  std::string field;
  while (true) {
    absl::StrAppend(&field, TakeUntil(text, "\""));
    if (!absl::ConsumePrefix(&text, "\"")) return Invalid("a quote is not closed");
    if (!absl::ConsumePrefix(&text, "\"")) return field;
    field += '"';
  }
}

}  // namespace

absl::string_view Trimmed(absl::string_view text) {
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    text = absl::StripSuffix(absl::StripPrefix(absl::StripAsciiWhitespace(text), "\xc2\xa0"),
                             "\xc2\xa0");
  }
  return text;
}

absl::StatusOr<Record> TakeRecord(absl::string_view& text, char separator, int& line) {
  const std::string ends = {separator, '\r', '\n'};
  Record record;
  do {
    absl::string_view after = text;
    const absl::string_view plain = Trimmed(TakeUntil(after, ends));
    if (!absl::StartsWith(plain, "\"")) {
      record.emplace_back(plain);
      text = after;
      continue;
    }
    text.remove_prefix(plain.data() + 1 - text.data());
    WEFT_ASSIGN_OR_RETURN(record.emplace_back(), TakeQuoted(text));
    line += static_cast<int>(std::ranges::count(record.back(), '\n'));
    if (!Trimmed(TakeUntil(text, ends)).empty()) return Invalid("text follows a closing quote");
  } while (absl::ConsumePrefix(&text, {&separator, 1}));
  absl::ConsumePrefix(&text, "\r");
  absl::ConsumePrefix(&text, "\n");
  ++line;
  while (!record.empty() && record.back().empty()) record.pop_back();
  return record;
}

std::string FormatRecord(const Record& record) {
  const auto format = [](std::string* out, const std::string& field) {
    const bool plain =
        field.find_first_of(",\"\r\n") == std::string::npos && Trimmed(field) == field;
    *out += plain ? field : "\"" + absl::StrReplaceAll(field, {{"\"", "\"\""}}) + "\"";
  };
  return absl::StrJoin(record, ",", format) + "\n";
}

}  // namespace weft::planner
