#include "weft/planner/csv.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "weft/planner/buffers.h"
#include "weft/planner/pieces.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft::planner {
namespace {

constexpr std::array kRequired = {"id", "lower", "upper", "size"};
// MiniMalloc's other names for those. Unlike `upper`, `end` is the last step itself.
constexpr std::array<std::pair<const char*, const char*>, 5> kAliases = {{{"buffer", "id"},
                                                                          {"buffer_id", "id"},
                                                                          {"begin", "lower"},
                                                                          {"start", "lower"},
                                                                          {"end", "upper"}}};

struct Header {
  size_t Column(const char* name) const { return std::ranges::find(keys, name) - keys.begin(); }

  char separator;
  Record names;
  Record keys;              // In lower case, and with aliases replaced.
  int64_t last_to_end = 1;  // What `upper` and the end of a gap are above the last step.
};

struct Row {
  int line;
  Record fields;  // One more than the header has, so that a column that is not there is empty.
};

// Empty if the line names too few of the columns, as a title does.
absl::StatusOr<std::optional<Header>> ReadHeader(absl::string_view& text, int& line) {
  for (const char separator : {',', ';', '\t', '|'}) {
    absl::string_view rest = text;
    int next_line = line;
    Header header = {separator, TakeRecord(rest, separator, next_line).value_or(Record())};
    for (const std::string& name : header.names)
      header.keys.push_back(absl::AsciiStrToLower(Trimmed(name)));
    const auto count = [&](const char* name) { return std::ranges::count(header.keys, name); };
    for (const auto& [alias, name] : kAliases) {
      if (count(name) > 0 || count(alias) != 1) continue;
      header.keys[header.Column(alias)] = name;
      if (absl::string_view(alias) == "end") header.last_to_end = 0;
    }
    if (std::ranges::count_if(kRequired, count) < 2) continue;
    for (const char* name : kRequired) {
      if (count(name) != 1) return Invalid("the header needs one column named ", name);
    }
    for (const char* name : {"alignment", "gaps", "offset"}) {
      if (count(name) > 1) return Invalid("the header has two columns named ", name);
    }
    text = rest;
    line = next_line;
    return header;
  }
  return std::nullopt;
}

std::optional<int64_t> ParseWhole(absl::string_view text) {
  // Spreadsheets write 4096.0; "4.000" may be four thousand, and is refused.
  int64_t value = 0;
  return absl::SimpleAtoi(absl::StripSuffix(Trimmed(text), ".0"), &value) ? std::optional(value)
                                                                          : std::nullopt;
}

// "2-5 7-9@0:16": in the second gap, bytes 0 to 16 stay in use.
absl::StatusOr<std::vector<Gap>> ParseGaps(absl::string_view text, int64_t last_to_end) {
  std::vector<Gap> gaps;
  for (const absl::string_view word : absl::StrSplit(text, ' ', absl::SkipWhitespace())) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(word, absl::MaxSplits('@', 1));
    const auto read = [](absl::string_view range, char mark, int64_t& from, int64_t& to) {
      const std::pair<std::string, std::string> ends =
          absl::StrSplit(range, absl::MaxSplits(mark, 1));
      return absl::SimpleAtoi(ends.first, &from) && absl::SimpleAtoi(ends.second, &to) && to >= 0;
    };
    Gap& gap = gaps.emplace_back();
    if (!read(parts.first, '-', gap.first, gap.last) ||
        (absl::StrContains(word, '@') && !read(parts.second, ':', gap.begin, gap.end)))
      return Invalid("the gap ", Quote(word), " is not LOWER-UPPER or LOWER-UPPER@FROM:TO");
    gap.last -= last_to_end;
  }
  return gaps;
}

std::string FormatGaps(const std::vector<Gap>& gaps) {
  return absl::StrJoin(gaps, " ", [](std::string* out, const Gap& gap) {
    absl::StrAppend(out, gap.first, "-", gap.last + 1);
    if (gap.end > 0) absl::StrAppend(out, "@", gap.begin, ":", gap.end);
  });
}

Record OtherFields(const Header& header, const Record& fields) {
  Record others;
  for (size_t i = 0; i < header.keys.size(); ++i) {
    if (header.keys[i] != "offset" && std::ranges::count(kRequired, header.keys[i]) == 0)
      others.push_back(fields[i]);
  }
  return others;
}

absl::Status AddBuffer(const Header& header, Record fields, Table& table) {
  const auto has = [&](const char* column) {
    return !Trimmed(fields[header.Column(column)]).empty();
  };
  const auto number = [&](const char* column, int64_t least) -> absl::StatusOr<int64_t> {
    const std::string& text = fields[header.Column(column)];
    if (const std::optional<int64_t> value = ParseWhole(text); value >= least) return *value;
    return Invalid(column, " is ", Quote(text), ", not a whole number",
                   least < 0 ? "" : absl::StrCat(" of at least ", least));
  };
  Buffer& buffer = table.buffers.emplace_back(Buffer{fields[header.Column("id")]});
  if (buffer.name.empty()) return Invalid("the id is empty");
  WEFT_ASSIGN_OR_RETURN(buffer.first_use, number("lower", kInt64Min));
  WEFT_ASSIGN_OR_RETURN(const int64_t upper, number("upper", kInt64Min + 1));
  buffer.last_use = upper - header.last_to_end;
  if (buffer.last_use < buffer.first_use)
    return Invalid("upper (", upper, ") is not above lower (", buffer.first_use, ")");
  WEFT_ASSIGN_OR_RETURN(buffer.size, number("size", 0));
  if (has("alignment")) {
    WEFT_ASSIGN_OR_RETURN(buffer.alignment, number("alignment", 1));
  }
  WEFT_RETURN_IF_ERROR(CheckBuffers({buffer}));

  Constraint& constraint = table.constraints.emplace_back();
  if (has("offset")) {
    WEFT_ASSIGN_OR_RETURN(constraint.offset, number("offset", 0));
  }
  std::string& gaps = fields[header.Column("gaps")];
  WEFT_ASSIGN_OR_RETURN(constraint.gaps, ParseGaps(gaps, header.last_to_end));
  WEFT_RETURN_IF_ERROR(CheckConstraint(buffer, constraint));
  gaps = FormatGaps(constraint.gaps);
  table.other_fields.push_back(OtherFields(header, fields));
  return absl::OkStatus();
}

// Takes a spreadsheet's totals out of `rows`, and returns their line, or 0.
absl::StatusOr<int> RemoveTotals(const Header& header, std::vector<Row>& rows) {
  std::map<absl::string_view, uint64_t> sums;
  for (const Row& row : rows) {
    for (const char* column : {"lower", "upper", "size"})
      sums[column] += ParseWhole(row.fields[header.Column(column)]).value_or(0);
  }
  for (auto row = rows.begin(); row != rows.end() && rows.size() > 1; ++row) {
    const auto field = [&](const char* column) {
      return Trimmed(row->fields[header.Column(column)]);
    };
    // Of the other rows.
    const auto is_sum = [&](const char* column) {
      const std::optional<int64_t> value = ParseWhole(field(column));
      return value ? 2 * static_cast<uint64_t>(*value) == sums[column] : field(column).empty();
    };
    if (field("size").empty() || !is_sum("size")) continue;
    const std::string id = absl::AsciiStrToLower(absl::StripSuffix(field("id"), ":"));
    const bool is_named = id == "total" || id == "totals" || id == "grand total" || id == "sum";
    const bool sums_lives = is_sum("lower") && is_sum("upper");
    if (is_named && sums_lives) {
      const int line = row->line;
      rows.erase(row);
      return line;
    }
    if (row + 1 == rows.end() &&
        (is_named || (sums_lives && sums["lower"] > 0 && rows.size() > 3))) {
      return Invalid(
          "line ", row->line, ": ", Quote(field("id")),
          " has the sum of the other rows' sizes; delete it if it is a row of totals, or "
          "move it up if it is a buffer");
    }
  }
  return 0;
}

}  // namespace

absl::StatusOr<Table> ParseCsv(absl::string_view text) {
  if (absl::StrContains(text, '\0'))
    return Invalid("is not UTF-8 text; if it is UTF-16, save it again as UTF-8");
  absl::ConsumePrefix(&text, "\xef\xbb\xbf");
  Table table;
  int line = 1;
  std::optional<Header> header;
  while (true) {
    if (text.empty()) return Invalid("line 1: expected a header such as id,lower,upper,size");
    const int first_line = line;
    WEFT_ASSIGN_OR_RETURN(header, Annotate(ReadHeader(text, line), "line ", first_line));
    if (header) break;
    const absl::string_view title = text.substr(0, text.find_first_of("\r\n"));
    table.has_title |= !Trimmed(title).empty();
    text.remove_prefix(title.size());
    WEFT_RETURN_IF_ERROR(TakeRecord(text, ',', line).status());
  }
  table.other_names = OtherFields(*header, header->names);

  std::vector<Row> rows;
  while (!text.empty()) {
    const int first_line = line;
    WEFT_ASSIGN_OR_RETURN(Record fields,
                          Annotate(TakeRecord(text, header->separator, line), "line ", first_line));
    if (fields.empty()) continue;
    if (fields.size() > header->names.size()) {
      return Invalid("line ", first_line, ": has ", fields.size(), " fields, but the header has ",
                     header->names.size());
    }
    fields.resize(header->names.size() + 1);
    rows.push_back({first_line, std::move(fields)});
  }
  WEFT_ASSIGN_OR_RETURN(table.totals_line, RemoveTotals(*header, rows));

  std::map<std::string, int> lines;  // By id.
  for (Row& row : rows) {
    WEFT_RETURN_IF_ERROR(
        Annotate(AddBuffer(*header, std::move(row.fields), table), "line ", row.line));
    if (const auto [earlier, added] = lines.emplace(table.buffers.back().name, row.line); !added) {
      return Invalid("line ", row.line, ": the id ", Quote(earlier->first), " is also on line ",
                     earlier->second);
    }
  }
  return table;
}

std::string FormatCsv(const Table& table, absl::Span<const int64_t> offsets) {
  const auto format = [](Record record, const Record& others, std::string last) {
    record.insert(record.end(), others.begin(), others.end());
    record.push_back(std::move(last));
    return FormatRecord(record);
  };
  std::string text = format({kRequired.begin(), kRequired.end()}, table.other_names, "offset");
  for (size_t i = 0; i < table.buffers.size(); ++i) {
    const Buffer& buffer = table.buffers[i];
    text += format({buffer.name, absl::StrCat(buffer.first_use), absl::StrCat(buffer.last_use + 1),
                    absl::StrCat(buffer.size.constant())},
                   table.other_fields[i], absl::StrCat(offsets[i]));
  }
  return text;
}

}  // namespace weft::planner
