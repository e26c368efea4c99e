#include "weft/tracer/guard.h"

#include <algorithm>
#include <bit>
#include <set>

#include "absl/strings/str_join.h"
#include "weft/symbolic/text.h"
#include "weft/tracer/recorder.h"

namespace weft::tracer {

Guard::Guard(Description traced, std::vector<Size> sizes, const std::vector<bool>& dynamic,
             std::vector<Check> checks)
    : traced_(std::move(traced)), sizes_(std::move(sizes)), checks_(std::move(checks)) {
  std::set<std::string> given;
  for (const Size& size : sizes_) given.insert(size.symbol);
  std::erase_if(checks_, [&](const Check& check) {
    std::set<std::string> used;
    check.condition.lhs.CollectSymbols(used);
    check.condition.rhs.CollectSymbols(used);
    return !std::ranges::includes(given, used);
  });
  std::vector<Expr> sides;
  for (const Check& check : checks_)
    sides.insert(sides.end(), {check.condition.lhs, check.condition.rhs});
  sides_ = Evaluator(sides);
  std::set<std::string> mentioned;
  for (const Expr& side : sides) side.CollectSymbols(mentioned);
  for (size_t i = 0; i < sizes_.size(); ++i) {
    if (!dynamic[i]) fixed_.push_back(i);
    if (mentioned.contains(sizes_[i].symbol)) symbolic_.push_back(i);
  }
}

bool Guard::Admits(const Description& call) const {
  if (!HasForm(call) || call.floats != traced_.floats ||
      std::ranges::any_of(fixed_, [&](size_t i) { return call.sizes[i] != traced_.sizes[i]; })) {
    return false;
  }
  if (checks_.empty()) return true;
  Bindings values;
  for (const size_t i : symbolic_) values[sizes_[i].symbol] = call.sizes[i];
  const absl::StatusOr<std::vector<int64_t>> sides = sides_.Evaluate(values);
  if (!sides.ok()) return false;
  for (size_t i = 0; i < checks_.size(); ++i) {
    if (!Holds((*sides)[2 * i], checks_[i].condition.relation, (*sides)[2 * i + 1])) return false;
  }
  return true;
}

std::string Guard::Explain(const JitOptions& options, const Arguments& arguments) const {
  const Description call(arguments);
  std::vector<std::string> parts;
  if (!HasForm(call)) {
    for (const Argument& argument : arguments) {
      const Tensor* tensor = std::get_if<Tensor>(&argument.value);
      parts.push_back(Label(options, argument));
      if (tensor != nullptr)
        absl::StrAppend(&parts.back(), " (", Name(tensor->dtype()), ", rank ", tensor->rank(), ")");
    }
    return "new dtypes, ranks or list lengths: " + absl::StrJoin(parts, ", ");
  }
  for (const Cause& cause : ChangedFloats(options, arguments)) parts.push_back(cause.failure);
  for (const size_t i : fixed_) {
    if (call.sizes[i] != traced_.sizes[i]) parts.push_back(Changed(i, call));
  }
  if (!parts.empty()) return absl::StrJoin(parts, "; ");
  for (const Check& check : checks_) {
    if (std::string failure = Failure(check, call); !failure.empty()) return failure;
  }
  return "";
}

std::vector<Cause> Guard::Blame(const JitOptions& options, const Arguments& arguments) const {
  using Kind = Cause::Kind;
  const Description call(arguments);
  if (!HasForm(call)) return {{Kind::kForm, "its arguments' types", Explain(options, arguments)}};
  std::vector<Cause> causes = ChangedFloats(options, arguments);
  std::set<size_t> blamed;
  const auto blame = [&](size_t i, Kind kind, const std::string& failure) {
    if (call.sizes[i] != traced_.sizes[i] && blamed.insert(i).second)
      causes.push_back({sizes_[i].is_plain ? Kind::kPlainInteger : kind, sizes_[i].label, failure});
  };
  for (const size_t i : fixed_) {
    if (sizes_[i].mark || sizes_[i].is_plain) blame(i, Kind::kMarkedStatic, Changed(i, call));
  }
  for (const Check& check : checks_) {
    const std::string failure = Failure(check, call);
    if (failure.empty()) continue;
    const auto& [lhs, relation, rhs] = check.condition;
    for (const size_t i : symbolic_) {
      if (std::ranges::count(fixed_, i) > 0) continue;
      if (lhs.Mentions(sizes_[i].symbol) || rhs.Mentions(sizes_[i].symbol))
        blame(i, relation == Condition::Relation::kEq ? Kind::kValue : Kind::kRelation, failure);
    }
  }
  return causes;
}

std::vector<Cause> Guard::ChangedFloats(const JitOptions& options,
                                        const Arguments& arguments) const {
  std::vector<Cause> causes;
  size_t next = 0;
  for (const Argument& argument : arguments) {
    const double* real = std::get_if<double>(&argument.value);
    if (real == nullptr) continue;
    const int64_t was = traced_.floats[next++];
    if (std::bit_cast<int64_t>(*real) == was) continue;
    const std::string label = Label(options, argument);
    causes.push_back({Cause::Kind::kFloat, label,
                      absl::StrCat(label, ": was ", std::bit_cast<double>(was), ", now ", *real,
                                   "; a float is a constant of the trace")});
  }
  return causes;
}

std::string Guard::Changed(size_t size, const Description& call) const {
  return absl::StrCat(sizes_[size].label, ": was ", traced_.sizes[size], ", now ", call.sizes[size],
                      sizes_[size].mark ? "; marked static" : "");
}

std::string Guard::Failure(const Check& check, const Description& call) const {
  const auto& [lhs, relation, rhs] = check.condition;
  Bindings values;
  std::map<std::string, Expr> labels;
  std::vector<std::string> parts;
  for (const size_t i : symbolic_) {
    if (!lhs.Mentions(sizes_[i].symbol) && !rhs.Mentions(sizes_[i].symbol)) continue;
    values[sizes_[i].symbol] = call.sizes[i];
    labels[sizes_[i].symbol] = Expr::Symbol(sizes_[i].label);
    parts.push_back(absl::StrCat(sizes_[i].label, " is ", call.sizes[i]));
  }
  if (RunChecks({check}, values).ok()) return "";
  std::string text =
      weft::ToString(Condition{lhs.Substitute(labels), relation, rhs.Substitute(labels)});
  std::erase(text, '"');
  return absl::StrCat(text, " no longer holds: ", absl::StrJoin(parts, ", "));
}

}  // namespace weft::tracer
