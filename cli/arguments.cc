#include "weft/cli/arguments.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "weft/cli/command.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft::cli {
namespace {

absl::Status Malformed(absl::string_view flag, absl::string_view text, absl::string_view form) {
  return UsageError(absl::StrCat(flag, " ", Quote(text), ": expected ", form));
}

absl::Status Repeated(absl::string_view flag, absl::string_view name) {
  return UsageError(absl::StrCat(flag, " gives ", Quote(name), " twice"));
}

// Cuts at the last `=`. With none, the name is empty.
std::pair<std::string, absl::string_view> NameAndValue(absl::string_view text) {
  const size_t equals = text.rfind('=');
  if (equals == absl::string_view::npos) return {};
  return {std::string(absl::StripAsciiWhitespace(text.substr(0, equals))), text.substr(equals + 1)};
}

bool ParseSize(absl::string_view text, int64_t& size) {
  return absl::SimpleAtoi(text, &size) && size >= 0;
}

}  // namespace

absl::StatusOr<Bindings> ParseShape(const std::string& text) {
  Bindings dims;
  for (const absl::string_view item : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    const auto [name, value] = NameAndValue(item);
    int64_t size = 0;
    if (name.empty() || !ParseSize(value, size))
      return Malformed("--shape", text, "sizes such as batch=1,seq=16");
    if (!dims.emplace(name, size).second) return Repeated("--shape", name);
  }
  return dims;
}

absl::StatusOr<std::vector<Bindings>> ParseShapes(const std::vector<std::string>& texts,
                                                  const std::vector<std::string>& inputs) {
  if (!texts.empty() && !inputs.empty()) return UsageError("give --shape or --input, not both");
  std::vector<Bindings> shapes(std::max<size_t>(texts.size(), 1));
  for (size_t i = 0; i < texts.size(); ++i) {
    WEFT_ASSIGN_OR_RETURN(shapes[i], ParseShape(texts[i]));
  }
  return shapes;
}

absl::StatusOr<std::map<std::string, Range>> ParseBounds(const std::vector<std::string>& texts) {
  std::map<std::string, Range> bounds;
  for (const std::string& text : texts) {
    const auto [name, value] = NameAndValue(text);
    const std::vector<absl::string_view> ends = absl::StrSplit(value, absl::MaxSplits(':', 1));
    Range range;
    if (name.empty() || !ParseSize(ends.front(), range.min) || !ParseSize(ends.back(), range.max) ||
        range.min > range.max) {
      return Malformed("--bound", text, "NAME=N, or NAME=LO:HI with 0 <= LO <= HI");
    }
    if (!bounds.emplace(name, range).second) return Repeated("--bound", name);
  }
  return bounds;
}

absl::StatusOr<std::map<std::string, int>> ParseRanks(const std::vector<std::string>& texts) {
  std::map<std::string, int> ranks;
  for (const std::string& text : texts) {
    const auto [name, value] = NameAndValue(text);
    int64_t rank = 0;
    if (name.empty() || !ParseSize(value, rank) || rank > INT32_MAX)
      return Malformed("--rank", text, "NAME=N");
    if (!ranks.emplace(name, rank).second) return Repeated("--rank", name);
  }
  return ranks;
}

absl::StatusOr<std::map<std::string, std::string>> ParseNamedFiles(
    const std::string& flag, const std::vector<std::string>& texts,
    const std::vector<std::string>& names) {
  std::map<std::string, std::string> files;
  for (const std::string& text : texts) {
    size_t equals = text.find('=');
    if (equals == std::string::npos || equals + 1 == text.size())
      return Malformed(flag, text, "NAME=FILE");
    for (const std::string& name : names) {
      if (absl::StartsWith(text, name + "=")) equals = std::max(equals, name.size());
    }
    if (!files.emplace(text.substr(0, equals), text.substr(equals + 1)).second)
      return Repeated(flag, text.substr(0, equals));
  }
  return files;
}

}  // namespace weft::cli
