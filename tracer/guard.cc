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
  size_t next = 0;
  for (const Argument& argument : arguments) {
    const double* real = std::get_if<double>(&argument.value);
    if (real == nullptr) continue;
    if (call.floats[next] != traced_.floats[next]) {
      parts.push_back(absl::StrCat(Label(options, argument), ": was ",
                                   std::bit_cast<double>(traced_.floats[next]), ", now ", *real,
                                   "; a float is a constant of the trace"));
    }
    ++next;
  }
  for (const size_t i : fixed_) {
    if (call.sizes[i] == traced_.sizes[i]) continue;
    parts.push_back(absl::StrCat(sizes_[i].label, ": was ", traced_.sizes[i], ", now ",
                                 call.sizes[i], sizes_[i].mark ? "; marked static" : ""));
  }
  if (!parts.empty()) return absl::StrJoin(parts, "; ");

  Bindings values;
  std::map<std::string, Expr> labels;
  for (const size_t i : symbolic_) {
    values[sizes_[i].symbol] = call.sizes[i];
    labels[sizes_[i].symbol] = Expr::Symbol(sizes_[i].label);
  }
  for (const Check& check : checks_) {
    if (RunChecks({check}, values).ok()) continue;
    const auto& [lhs, relation, rhs] = check.condition;
    for (const size_t i : symbolic_) {
      if (lhs.Mentions(sizes_[i].symbol) || rhs.Mentions(sizes_[i].symbol))
        parts.push_back(absl::StrCat(sizes_[i].label, " is ", call.sizes[i]));
    }
    std::string text =
        weft::ToString(Condition{lhs.Substitute(labels), relation, rhs.Substitute(labels)});
    std::erase(text, '"');
    return absl::StrCat(text, " no longer holds: ", absl::StrJoin(parts, ", "));
  }
  return "";
}

}  // namespace weft::tracer
