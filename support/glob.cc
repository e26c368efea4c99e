#include "weft/support/glob.h"

#include <optional>

#include "absl/strings/strip.h"

namespace weft {
namespace {

unsigned char TakeLiteral(absl::string_view& pattern) {
  if (pattern.size() > 1) absl::ConsumePrefix(&pattern, "\\");
  const char literal = pattern[0];
  pattern.remove_prefix(1);
  return literal;
}

// Whether `c` is in the set that `pattern` starts with. Takes nothing if it starts with none.
std::optional<bool> TakeSet(absl::string_view& pattern, unsigned char c) {
  absl::string_view rest = pattern;
  if (!absl::ConsumePrefix(&rest, "[")) return std::nullopt;
  const bool negated = absl::ConsumePrefix(&rest, "!") || absl::ConsumePrefix(&rest, "^");
  bool found = false;
  while (!rest.empty()) {
    const unsigned char first = TakeLiteral(rest);
    const bool is_range = rest.size() > 1 && rest[1] != ']' && absl::ConsumePrefix(&rest, "-");
    const unsigned char last = is_range ? TakeLiteral(rest) : first;
    found |= first <= c && c <= last;
    if (absl::ConsumePrefix(&rest, "]")) {
      pattern = rest;
      return found != negated;
    }
  }
  return std::nullopt;
}

// Takes the first item of `pattern`, which is no star, and says whether `c` fits it.
bool TakeItem(absl::string_view& pattern, unsigned char c) {
  if (pattern.empty()) return false;
  if (absl::ConsumePrefix(&pattern, "?")) return true;
  const std::optional<bool> in_set = TakeSet(pattern, c);
  return in_set ? *in_set : TakeLiteral(pattern) == c;
}

}  // namespace

// After a mismatch, only the last star need take more.
bool MatchesGlob(absl::string_view pattern, absl::string_view name) {
  absl::string_view pattern_after_star;
  absl::string_view name_after_star;
  while (true) {
    if (absl::ConsumePrefix(&pattern, "*")) {
      pattern_after_star = pattern;
      name_after_star = name;
    } else if (name.empty()) {
      return pattern.empty();
    } else if (TakeItem(pattern, name[0])) {
      name.remove_prefix(1);
    } else if (name_after_star.empty()) {
      return false;
    } else {
      name_after_star.remove_prefix(1);
      pattern = pattern_after_star;
      name = name_after_star;
    }
  }
}

}  // namespace weft
