// The tokens that Weft's small text formats share: names, quoted strings and numbers.
#pragma once

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace weft {

// A cursor over text that it does not own. Every method first skips white space and `#` comments,
// and one that finds no match consumes nothing more.
class Scanner {
 public:
  explicit Scanner(absl::string_view text) : text_(text), rest_(text) {}

  bool AtEnd();
  bool Peek(absl::string_view token);
  bool Consume(absl::string_view token);
  absl::Status Expect(absl::string_view token);

  // [A-Za-z_][A-Za-z0-9_]*
  std::optional<std::string> Identifier();
  // Text in single or double quotes, with C escapes.
  std::optional<std::string> Quoted();
  // What QuoteIfNeeded wrote.
  std::optional<std::string> Name();
  // A run of decimal digits; empty if there is none.
  absl::string_view Digits();
  // A run of letters, digits and `+-._`, such as "-1.5e-3" or "inf"; empty if there is none.
  absl::string_view Word();

  // An error that says where the cursor is and what stands there.
  absl::Status Error(absl::string_view message);
  int line() const;

 private:
  void SkipSpace();
  absl::string_view TakeWhile(bool (*accept)(char));

  absl::string_view text_;
  absl::string_view rest_;
};

// `text` in double quotes, with quotes and control characters escaped.
std::string Quote(absl::string_view text);
std::string QuoteIfNeeded(absl::string_view name);

// `text` with the control characters that a terminal would act on escaped, but for those in `kept`.
std::string Printable(absl::string_view text, absl::string_view kept = "");

}  // namespace weft
