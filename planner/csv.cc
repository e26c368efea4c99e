#include "weft/planner/csv.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft::planner {
namespace {

using Row = std::vector<std::string>;

constexpr std::array kRequired = {"id", "lower", "upper", "size"};

// Within quotes a separator is text, and two quotes are one.
absl::StatusOr<Row> SplitRow(absl::string_view line, char separator) {
  Row row(1);
  bool quoted = false;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (c == '"' && quoted && absl::StartsWith(line.substr(i + 1), "\"")) {
      row.back() += line[++i];
    } else if (c == '"' && (quoted || absl::StripAsciiWhitespace(row.back()).empty())) {
      quoted = !quoted;
    } else if (c == separator && !quoted) {
      row.emplace_back();
    } else {
      row.back() += c;
    }
  }
  if (quoted) return Invalid("a quote is not closed");
  for (std::string& field : row) absl::StripAsciiWhitespace(&field);
  while (!row.empty() && row.back().empty()) row.pop_back();
  return row;
}

struct Header {
  char separator;
  Row names;
  size_t Column(const char* name) const { return std::ranges::find(names, name) - names.begin(); }
};

// Empty if the line names none of the columns, as a title does.
absl::StatusOr<std::optional<Header>> ReadHeader(absl::string_view line) {
  for (const char separator : {',', ';', '\t', '|'}) {
    Header header = {separator, SplitRow(absl::AsciiStrToLower(line), separator).value_or(Row())};
    const auto count = [&](const char* name) { return std::ranges::count(header.names, name); };
    if (std::ranges::count_if(kRequired, count) < 2) continue;
    for (const char* name : kRequired) {
      if (count(name) != 1) return Invalid("the header needs one column named ", name);
    }
    return header;
  }
  return std::nullopt;
}

absl::StatusOr<Buffer> ReadBuffer(const Header& header, Row row) {
  if (row.size() > header.names.size())
    return Invalid("has ", row.size(), " fields, but the header has ", header.names.size());
  row.resize(header.names.size() + 1);  // A column that is not there reads as empty.
  const auto number = [&](const char* column, int64_t least) -> absl::StatusOr<int64_t> {
    const std::string& text = row[header.Column(column)];
    int64_t value = 0;
    // Spreadsheets write 4096.0; "4.000" may be four thousand, and is refused.
    if (absl::SimpleAtoi(absl::StripSuffix(text, ".0"), &value) && value >= least) return value;
    return Invalid(column, " is ", Quote(text), ", not a whole number",
                   least < 0 ? "" : absl::StrCat(" of at least ", least));
  };
  Buffer buffer = {row[header.Column("id")]};
  if (buffer.name.empty()) return Invalid("the id is empty");
  WEFT_ASSIGN_OR_RETURN(buffer.first_use, number("lower", kInt64Min));
  WEFT_ASSIGN_OR_RETURN(const int64_t upper, number("upper", kInt64Min));
  if (upper <= buffer.first_use)
    return Invalid("upper (", upper, ") is not above lower (", buffer.first_use, ")");
  buffer.last_use = upper - 1;
  WEFT_ASSIGN_OR_RETURN(buffer.size, number("size", 0));
  if (!row[header.Column("alignment")].empty()) {
    WEFT_ASSIGN_OR_RETURN(buffer.alignment, number("alignment", 1));
  }
  WEFT_RETURN_IF_ERROR(CheckBuffers({buffer}));
  return buffer;
}

}  // namespace

absl::StatusOr<std::vector<Buffer>> ParseCsv(absl::string_view text) {
  if (absl::StrContains(text, '\0'))
    return Invalid("is not UTF-8 text; if it is UTF-16, save it again as UTF-8");
  absl::ConsumePrefix(&text, "\xef\xbb\xbf");
  const std::string plain =
      absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}, {"\xc2\xa0", " "}});
  std::optional<Header> header;
  std::vector<Buffer> buffers;
  std::map<std::string, int> lines;  // By id.
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(plain, '\n')) {
    ++number;
    if (!header) {
      WEFT_ASSIGN_OR_RETURN(header, Annotate(ReadHeader(line), "line ", number));
      continue;
    }
    WEFT_ASSIGN_OR_RETURN(Row row, Annotate(SplitRow(line, header->separator), "line ", number));
    if (row.empty()) continue;
    WEFT_ASSIGN_OR_RETURN(buffers.emplace_back(),
                          Annotate(ReadBuffer(*header, std::move(row)), "line ", number));
    if (const auto [earlier, added] = lines.emplace(buffers.back().name, number); !added) {
      return Invalid("line ", number, ": the id ", Quote(earlier->first), " is also on line ",
                     earlier->second);
    }
  }
  if (!header) return Invalid("line 1: expected a header such as id,lower,upper,size");
  return buffers;
}

std::string FormatCsv(const std::vector<Buffer>& buffers, absl::Span<const int64_t> offsets) {
  const bool aligned =
      std::ranges::any_of(buffers, [](const Buffer& buffer) { return buffer.alignment != 1; });
  std::string text = absl::StrCat("id,lower,upper,size", aligned ? ",alignment" : "", ",offset\n");
  for (size_t i = 0; i < buffers.size(); ++i) {
    const Buffer& buffer = buffers[i];
    const bool plain = buffer.name.find_first_of(",\"") == std::string::npos;
    absl::StrAppend(
        &text,
        plain ? buffer.name : "\"" + absl::StrReplaceAll(buffer.name, {{"\"", "\"\""}}) + "\"", ",",
        buffer.first_use, ",", buffer.last_use + 1, ",", buffer.size.constant(),
        aligned ? absl::StrCat(",", buffer.alignment) : "", ",", offsets[i], "\n");
  }
  return text;
}

}  // namespace weft::planner
