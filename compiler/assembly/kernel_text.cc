#include "weft/compiler/assembly/kernel_text.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "weft/program/limits.h"

namespace weft::compiler {
namespace {

using Statement = Outline::Statement;

// An innermost loop gains from being unrolled if it has few trips, unless it is a long sum.
constexpr int kMostUnrolledTrips = 16;
constexpr size_t kMostUnrolledLines = 12;

bool IsWordCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

// A name, a number, a negative float in its parentheses, or one character.
absl::string_view FirstToken(absl::string_view text) {
  const bool negative =
      text.size() > 2 && absl::StartsWith(text, "(-") && absl::ascii_isdigit(text[2]);
  if (!negative && !IsWordCharacter(text[0])) return text.substr(0, 1);
  const bool is_number = negative || absl::ascii_isdigit(text[0]);
  size_t end = negative ? 2 : 0;
  while (end < text.size() &&
         (IsWordCharacter(text[end]) ||
          (is_number &&
           (text[end] == '.' || (text[end - 1] == 'e' && (text[end] == '-' || text[end] == '+'))))))
    ++end;
  if (!negative) return text.substr(0, end);
  return text.substr(0, absl::StartsWith(text.substr(end - 1), "f)") ? end + 1 : 1);
}

// Takes the division by a constant off the end of a line in which Code names one.
std::optional<Blank> ConsumeDivision(absl::string_view& line) {
  const std::vector<absl::string_view> words = absl::StrSplit(line, ' ');
  int32_t number = 0;
  if (!absl::StartsWith(line, "const int q") || !absl::ascii_isdigit(words[2][1]) ||
      !absl::SimpleAtoi(absl::StripSuffix(words.back(), ";"), &number))
    return std::nullopt;
  const absl::string_view op = words[words.size() - 2];
  if (op != "/" && op != "%" && op != ">>" && op != "&") return std::nullopt;
  const int64_t divisor = op == ">>" ? int64_t{1} << number : int64_t{number} + (op == "&" ? 1 : 0);
  if (divisor < 1 || divisor > kMaxIndex) return std::nullopt;
  line = line.substr(0, op.data() - line.data());
  return Blank{op == "/" || op == ">>" ? Blank::Kind::kQuotient : Blank::Kind::kRemainder,
               static_cast<int32_t>(divisor)};
}

class Reader {
 public:
  Reader(const KernelText& kernel, bool lockstep, Numbering& numbering)
      : kernel_(kernel), lockstep_(lockstep), numbering_(numbering) {
    for (const absl::string_view line : absl::StrSplit(kernel.body, '\n', absl::SkipEmpty()))
      lines_.push_back(absl::StripLeadingAsciiWhitespace(line));
  }

  Outline Read() && {
    std::string frame;
    outline_.body = ReadBlock({}, frame);
    outline_.frame = numbering_(frame);
    return std::move(outline_);
  }

 private:
  // Where a line is.
  struct Place {
    bool in_innermost_loop = false;
    bool in_sum = false;  // That loop adds up, so it is where the time goes.
    size_t loop_lines = 0;
  };

  // The place within the statement whose first line is the next.
  Place Within(Place around) const {
    if (!absl::StartsWith(lines_[next_], "for ") && !absl::StartsWith(lines_[next_], "while "))
      return around;
    Place place = {.in_innermost_loop = true};
    for (size_t i = next_ + 1, depth = 1; depth > 0; ++i) {
      if (absl::StartsWith(lines_[i], "for ") || absl::StartsWith(lines_[i], "while ")) return {};
      place.in_sum |= absl::StrContains(lines_[i], " += ");
      ++place.loop_lines;
      depth = depth + (absl::EndsWith(lines_[i], "{") ? 1 : 0) -
              (absl::StartsWith(lines_[i], "}") ? 1 : 0);
    }
    return place;
  }

  // Adds to `frame` the statements that no branch may come before.
  std::vector<Statement> ReadBlock(Place place, std::string& frame) {
    std::vector<Statement> block;
    while (next_ < lines_.size() && !absl::StartsWith(lines_[next_], "}"))
      block.push_back(ReadStatement(place));
    auto end = block.end();
    // A CPU's compiler unrolls a loop with a branch in it less, so there each way gets its own.
    const bool is_whole = lockstep_ ? place.in_sum : place.in_innermost_loop;
    while (!is_whole && end != block.begin() && end[-1].may_branch) --end;
    for (auto shared = block.begin(); shared != end; ++shared)
      absl::StrAppend(&frame, shared->frame, ";");
    return block;
  }

  Statement ReadStatement(Place place) {
    Statement statement;
    std::string frame;
    const absl::string_view first = lines_[next_];
    // A pragma belongs to the loop after it.
    const bool after_directive = next_ > 0 && absl::StartsWith(lines_[next_ - 1], "#pragma");
    if (!absl::EndsWith(first, "{")) {
      statement.lines.push_back(ReadLine(place, frame));
      // PoCL 3.1 miscompiles a barrier in a branch, even one that the whole group takes.
      statement.may_branch =
          !absl::StartsWith(first, "#") && !absl::StartsWith(first, "barrier(") &&
          !absl::StartsWith(first, "__local ") &&
          !(lockstep_ && (absl::StrContains(first, " += ") || absl::StartsWith(first, "union ")));
    } else {
      place = Within(place);
      // The line after a block is its brace, or "} else {".
      while (lines_[next_] != "}") {
        const size_t outer_names = live_.size();
        statement.lines.push_back(ReadLine(place, frame));
        statement.blocks.push_back(ReadBlock(place, frame));
        statement.may_branch &=
            std::ranges::all_of(statement.blocks.back(), &Statement::may_branch);
        live_.resize(outer_names);
      }
      outline_.lines.push_back(numbering_(std::string(lines_[next_++])));
    }
    statement.may_branch &= !after_directive;
    statement.frame = numbering_(frame);
    return statement;
  }

  Outline::Line ReadLine(Place place, std::string& frame) {
    absl::string_view whole = lines_[next_++];
    // A GPU's work-item starts with several divisions by dims, and one more adds little.
    const std::optional<Blank> division =
        lockstep_ && !place.in_innermost_loop ? ConsumeDivision(whole) : std::nullopt;
    Outline::Line line;
    std::string types;
    for (size_t at = 0; at < whole.size();) {
      const absl::string_view token = FirstToken(whole.substr(at));
      const absl::string_view before = whole.substr(0, at);
      at += token.size();
      if (absl::EndsWith(before, ".")) {
        absl::StrAppend(&line.text, token);
      } else if (const std::optional<Blank> blank = BlankFor(token, before, whole, place)) {
        line.text += Outline::kBlank;
        line.blanks.push_back(*blank);
        types += TypeOf(*blank);
      } else {
        line.text += Rename(token);
      }
    }
    if (division) {
      line.text += {Outline::kBlank, ';'};
      line.blanks.push_back(*division);
      types += division->kind == Blank::Kind::kQuotient ? "/" : "%";
    }
    if (absl::StartsWith(whole, "__local ")) in_local_memory_.insert(std::string(live_.back()));
    outline_.lines.push_back(numbering_(line.text + types));
    absl::StrAppend(&frame, outline_.lines.back(), ":");
    return line;
  }

  std::string TypeOf(const Blank& blank) const {
    if (blank.kind != Blank::Kind::kTensor) return blank.kind == Blank::Kind::kFloat ? "f" : "i";
    const TensorParameter& tensor = kernel_.tensors[blank.value];
    return absl::StrCat("t", blank.value, "/", static_cast<int>(tensor.kind), Name(tensor.stored));
  }

  // A local is numbered by how many are in scope, so that what differs in one block does not
  // change the names in the next.
  std::string Rename(absl::string_view token) {
    if (!absl::ascii_isalpha(token[0]) || !kernel_.locals.contains(std::string(token)))
      return std::string(token);
    const auto number = std::ranges::find(live_, token) - live_.begin();
    if (number == std::ssize(live_)) live_.push_back(token);
    return absl::StrCat(token.substr(0, token.find_last_not_of("0123456789") + 1), number);
  }

  // An array's size is a constant, and a private one stays in registers only if its indices are.
  bool ShapesAnArray(absl::string_view before) const {
    if (std::ranges::count(before, '[') == std::ranges::count(before, ']')) return false;
    before = before.substr(0, before.rfind('.'));
    return !in_local_memory_.contains(std::string(before.substr(before.find_last_of(" (&") + 1)));
  }

  // Nothing for what is no decimal number or parameter, and for a number that shapes the machine
  // code.
  std::optional<Blank> BlankFor(absl::string_view token, absl::string_view before,
                                absl::string_view line, Place place) const {
    if (const auto scalar = std::ranges::find(kernel_.scalars, token);
        scalar != kernel_.scalars.end())
      return Blank{Blank::Kind::kScalar, static_cast<int32_t>(scalar - kernel_.scalars.begin())};
    int32_t number = 0;
    if (token[0] == 't' && absl::SimpleAtoi(token.substr(1), &number))
      return Blank{Blank::Kind::kTensor, number};
    if (token.size() > 1 && token[0] == '(') token = token.substr(1, token.size() - 2);
    if (!absl::ascii_isdigit(token[0]) && (token.size() == 1 || token[0] != '-'))
      return std::nullopt;
    if (absl::StartsWith(line, "#") || token.find_first_of("xX") != absl::string_view::npos ||
        ShapesAnArray(before))
      return std::nullopt;
    const bool may_divide = before.find_first_of("/%") != absl::string_view::npos ||
                            absl::StrContains(before, "floor_div(");
    if (float real = 0; absl::ConsumeSuffix(&token, "f") && absl::SimpleAtof(token, &real)) {
      // Any device divides exactly by a power of two that it knows of.
      int exponent = 0;
      if (may_divide && std::frexp(std::abs(real), &exponent) == 0.5F) return std::nullopt;
      number = std::bit_cast<int32_t>(real);
      if (number < -kMaxIndex || number > kMaxIndex) return std::nullopt;
      return Blank{Blank::Kind::kFloat, number};
    }
    if (!absl::SimpleAtoi(token, &number) || number > kMaxIndex) return std::nullopt;
    const bool unrolls = absl::StartsWith(line, "for ") && number <= kMostUnrolledTrips &&
                         (!place.in_sum || place.loop_lines <= kMostUnrolledLines);
    if (place.in_innermost_loop && (may_divide || unrolls)) return std::nullopt;
    return Blank{Blank::Kind::kInt, number};
  }

  const KernelText& kernel_;
  const bool lockstep_;
  Numbering& numbering_;
  std::vector<absl::string_view> lines_;
  size_t next_ = 0;
  std::vector<absl::string_view> live_;  // The locals that are in scope.
  std::set<std::string> in_local_memory_;
  Outline outline_;
};

}  // namespace

Outline Outline::Of(const KernelText& kernel, bool lockstep, Numbering& numbering) {
  return Reader(kernel, lockstep, numbering).Read();
}

}  // namespace weft::compiler
