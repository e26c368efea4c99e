#include "weft/support/scanner.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "weft/support/status.h"

namespace weft {
namespace {

bool IsDigit(char c) { return absl::ascii_isdigit(c); }
bool IsNameChar(char c) { return absl::ascii_isalnum(c) || c == '_'; }
bool IsWordChar(char c) { return IsNameChar(c) || c == '+' || c == '-' || c == '.'; }

}  // namespace

void Scanner::SkipSpace() {
  while (true) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    if (!absl::StartsWith(rest_, "#")) return;
    rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
  }
}

absl::string_view Scanner::TakeWhile(bool (*accept)(char)) {
  SkipSpace();
  const absl::string_view taken =
      rest_.substr(0, std::find_if_not(rest_.begin(), rest_.end(), accept) - rest_.begin());
  rest_.remove_prefix(taken.size());
  return taken;
}

bool Scanner::AtEnd() {
  SkipSpace();
  return rest_.empty();
}

bool Scanner::Peek(absl::string_view token) {
  SkipSpace();
  return absl::StartsWith(rest_, token);
}

bool Scanner::Consume(absl::string_view token) {
  SkipSpace();
  return absl::ConsumePrefix(&rest_, token);
}

absl::Status Scanner::Expect(absl::string_view token) {
  return Consume(token) ? absl::OkStatus() : Error(absl::StrCat("expected '", token, "'"));
}

std::optional<std::string> Scanner::Identifier() {
  if (AtEnd() || IsDigit(rest_[0]) || !IsNameChar(rest_[0])) return std::nullopt;
  return std::string(TakeWhile(IsNameChar));
}

std::optional<std::string> Scanner::Quoted() {
  if (!Peek("\"") && !Peek("'")) return std::nullopt;
  size_t end = 1;
  while (end < rest_.size() && rest_[end] != rest_[0]) end += rest_[end] == '\\' ? 2 : 1;
  std::string text;
  if (end >= rest_.size() || !absl::CUnescape(rest_.substr(1, end - 1), &text)) return std::nullopt;
  rest_.remove_prefix(end + 1);
  return text;
}

std::optional<std::string> Scanner::Name() {
  std::optional<std::string> name = Identifier();
  return name ? name : Quoted();
}

absl::string_view Scanner::Digits() { return TakeWhile(IsDigit); }
absl::string_view Scanner::Word() { return TakeWhile(IsWordChar); }

int Scanner::line() const {
  return 1 +
         static_cast<int>(std::ranges::count(text_.substr(0, text_.size() - rest_.size()), '\n'));
}

absl::Status Scanner::Error(absl::string_view message) {
  if (AtEnd()) return Invalid("line ", line(), ": ", message, " at the end");
  return Invalid("line ", line(), ": ", message, " at ",
                 Quote(rest_.substr(0, std::min<size_t>(rest_.find('\n'), 24))));
}

std::string Printable(absl::string_view text, absl::string_view kept) {
  std::string printable;
  while (!text.empty()) {
    // U+0080 to U+009F are controls too.
    const bool wide = text.size() > 1 && text[0] == '\xc2' && (text[1] & 0xe0) == 0x80;
    const absl::string_view next = text.substr(0, wide ? 2 : 1);
    const bool escaped =
        wide || (absl::ascii_iscntrl(next[0]) && kept.find(next[0]) == absl::string_view::npos);
    printable += escaped ? absl::CEscape(next) : std::string(next);
    text.remove_prefix(next.size());
  }
  return printable;
}

std::string Quote(absl::string_view text) {
  return absl::StrCat("\"", Printable(absl::Utf8SafeCEscape(text)), "\"");
}

std::string QuoteIfNeeded(absl::string_view name) {
  const bool plain = !name.empty() && !IsDigit(name[0]) && std::ranges::all_of(name, IsNameChar);
  return plain ? std::string(name) : Quote(name);
}

}  // namespace weft
