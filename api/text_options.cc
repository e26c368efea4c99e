#include "weft/api/text_options.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "weft/support/file.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/symbolic/text.h"

namespace weft {
namespace {

using Text = const std::string&;

absl::Status CheckChoice(Text value, const std::vector<std::string>& choices) {
  if (std::ranges::count(choices, value) > 0) return absl::OkStatus();
  return Invalid(Quote(value), " is not one of ", absl::StrJoin(choices, ", "));
}

// At the last "=", since an exporter's name for a dim may be any text.
std::pair<std::string, std::string> NameAndValue(Text text) {
  const size_t at = text.rfind('=');
  if (at == std::string::npos) return {};
  return {text.substr(0, at), text.substr(at + 1)};
}

absl::Status SetTarget(OnnxOptions& options, Text value) {
  WEFT_RETURN_IF_ERROR(CheckChoice(value, {"auto", "cpu", "gpu", "adreno", "mali"}));
  options.compile.target = value;
  return absl::OkStatus();
}

absl::Status SetPrecision(OnnxOptions& options, Text value) {
  WEFT_RETURN_IF_ERROR(CheckChoice(value, {"fp32", "fp16"}));
  options.compile.fp16 = value == "fp16";
  return absl::OkStatus();
}

absl::Status SetStorage(OnnxOptions& options, Text value) {
  WEFT_RETURN_IF_ERROR(CheckChoice(value, {"auto", "buffer", "texture"}));
  options.compile.textures = value == "auto" ? std::nullopt : std::optional(value == "texture");
  return absl::OkStatus();
}

absl::Status SetTuning(OnnxOptions& options, Text path) {
  WEFT_ASSIGN_OR_RETURN(const SharedBytes text, ReadFile(path));
  options.compile.tuning = std::string(text.view);
  return absl::OkStatus();
}

absl::Status AddKeepFp32(OnnxOptions& options, Text pattern) {
  options.compile.keep_fp32.push_back(pattern);
  return absl::OkStatus();
}

absl::Status AddBound(OnnxOptions& options, Text text) {
  const auto [name, value] = NameAndValue(text);
  const std::vector<absl::string_view> ends = absl::StrSplit(value, absl::MaxSplits(':', 1));
  Range range;
  if (name.empty() || !absl::SimpleAtoi(ends.front(), &range.min) ||
      !absl::SimpleAtoi(ends.back(), &range.max) || range.min < 0 || range.min > range.max)
    return Invalid(Quote(text), " is not NAME=N, or NAME=LO:HI with 0 <= LO <= HI");
  options.import.bounds[name] = range;
  return absl::OkStatus();
}

absl::Status AddConstant(OnnxOptions& options, Text text) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(text, absl::MaxSplits('=', 1));
  if (parts.second.empty()) return Invalid(Quote(text), " is not NAME=FILE");
  WEFT_ASSIGN_OR_RETURN(options.import.constants[parts.first], ReadTensorFile(parts.second));
  return absl::OkStatus();
}

absl::Status AddRank(OnnxOptions& options, Text text) {
  const auto [name, value] = NameAndValue(text);
  int rank = 0;
  if (name.empty() || !absl::SimpleAtoi(value, &rank) || rank < 0)
    return Invalid(Quote(text), " is not NAME=N");
  options.import.ranks[name] = rank;
  return absl::OkStatus();
}

absl::Status AddSplitDim(OnnxOptions& options, Text name) {
  options.import.split_dims.insert(name);
  return absl::OkStatus();
}

absl::Status AddAssumption(OnnxOptions& options, Text text) {
  WEFT_ASSIGN_OR_RETURN(Condition condition, ParseCondition(text));
  options.import.assumptions.push_back(std::move(condition));
  return absl::OkStatus();
}

absl::Status AddState(OnnxOptions& options, Text text) {
  const auto [input, output] = NameAndValue(text);
  if (text == "auto") {
    options.compile.auto_state = true;
  } else if (input.empty() || output.empty()) {
    return Invalid(Quote(text), " is not auto or IN=OUT");
  } else {
    options.compile.state[input] = output;
  }
  return absl::OkStatus();
}

absl::Status AddLastPosition(OnnxOptions& options, Text output) {
  options.compile.last_position.push_back(output);
  return absl::OkStatus();
}

absl::Status AddArgmax(OnnxOptions& options, Text output) {
  options.compile.argmax.push_back(output);
  return absl::OkStatus();
}

absl::Status SetActivations(OnnxOptions& options, Text value) {
  WEFT_RETURN_IF_ERROR(CheckChoice(value, {"auto", "float"}));
  options.compile.float_activations = value == "float";
  return absl::OkStatus();
}

struct Option {
  const char* name;
  absl::Status (*set)(OnnxOptions&, Text);
  bool is_list = false;
};

constexpr Option kOptions[] = {
    {"target", SetTarget},
    {"precision", SetPrecision},
    {"keep_fp32", AddKeepFp32, true},
    {"storage", SetStorage},
    {"bounds", AddBound, true},
    {"constants", AddConstant, true},
    {"ranks", AddRank, true},
    {"split_dims", AddSplitDim, true},
    {"assume", AddAssumption, true},
    {"tuning", SetTuning},
    {"state", AddState, true},
    {"last_position", AddLastPosition, true},
    {"argmax", AddArgmax, true},
    {"activations", SetActivations},
};

}  // namespace

absl::Status SetOption(OnnxOptions& options, const std::string& name, const std::string& value) {
  std::vector<std::string> names;
  for (const Option& option : kOptions) {
    names.emplace_back(option.name);
    if (name != option.name) continue;
    std::vector<std::string> items = {value};
    if (option.is_list) items = absl::StrSplit(value, ';', absl::SkipEmpty());
    for (const std::string& item : items)
      WEFT_RETURN_IF_ERROR(Annotate(option.set(options, item), "option ", name));
    return absl::OkStatus();
  }
  return Invalid("option ", CheckChoice(name, names).message());
}

}  // namespace weft
