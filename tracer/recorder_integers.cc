// The part of the recorder that deals with symbols, their values and guards.
#include <algorithm>
#include <set>
#include <utility>

#include "weft/tracer/recorder.h"

namespace weft::tracer {
namespace {

std::set<std::string> LateSymbols(const Expr& e, const Bindings& values) {
  std::set<std::string> symbols;
  e.CollectSymbols(symbols);
  std::erase_if(symbols, [&](const std::string& name) { return values.contains(name); });
  return symbols;
}

}  // namespace

void Recorder::DeclareInteger(const std::string& name, int64_t value) {
  inputs_.push_back(Backend::OnHost(HostTensor::OfInts(DType::kI64, {value}).Reshaped({})));
  Fail(root_->graph().AddSymbolInput(name).status());
}

SymInt Recorder::AddInteger(const std::string& name, int64_t value) {
  DeclareInteger(name, values_[name] = value);
  return Integer(Expr::Symbol(name));
}

SymInt Recorder::AddReadInteger(int64_t value) {
  return AddInteger(absl::StrCat("read ", values_.size()), value);
}

SymInt Recorder::InvalidInteger(int64_t stand_in) {
  SymInt number = stand_in;
  number.expr_ = Expr::Invalid();
  return number;
}

absl::Status Recorder::CheckValid(const SymInt& number) {
  if (IsValid(number)) return absl::OkStatus();
  if (!number.has_value_)
    return Invalid("an integer that depends on an If or a While has left its traced function");
  return Invalid(
      "an integer comes from an overflow or a division by zero, or is a dim that its tensor lacks");
}

Expr Recorder::ExprOf(const SymInt& number) const {
  if (number.recording_ != id_ || !number.expr_.valid()) {
    status_.Update(CheckValid(number));
    return number.value_;
  }
  if (number.expr_.is_constant() || BuilderOf(number.scope_) != nullptr)
    return builder().facts().Simplify(number.expr_);
  status_.Update(Invalid("an integer has left the body of the If or While that made it"));
  return number.value_;
}

SymInt Recorder::Integer(const Expr& e) {
  const std::optional<int64_t> value = ValueOf(e);
  SymInt number = value.value_or(1);
  number.expr_ = e;
  number.recording_ = id_;
  number.scope_ = scopes_.back().id;
  number.has_value_ = value.has_value();
  return number;
}

std::optional<Expr> Recorder::Early(const Expr& e) const {
  if (!HasLateSymbols()) return e;
  // Where an op has made a late symbol equal to an argument's, the facts keep either one.
  std::map<std::string, Expr> equals;
  for (const std::string& late : LateSymbols(e, values_)) {
    for (const auto& [name, value] : values_) {
      const Expr rest = builder().facts().Simplify(Expr::Symbol(name)) - Expr::Symbol(late);
      if (LateSymbols(rest, values_).empty()) equals.emplace(late, Expr::Symbol(name) - rest);
    }
    if (!equals.contains(late)) return std::nullopt;
  }
  return equals.empty() ? e : e.Substitute(equals);
}

bool Recorder::IsEarly(const Condition& condition) const {
  return !HasLateSymbols() || (LateSymbols(condition.lhs, values_).empty() &&
                               LateSymbols(condition.rhs, values_).empty());
}

std::optional<int64_t> Recorder::ValueOf(const Expr& e) {
  if (e.is_constant()) return e.constant();
  const std::optional<Expr> early = Early(e);
  if (!early) return std::nullopt;
  const absl::StatusOr<int64_t> value = Evaluate(*early, values_);
  Fail(value.status());
  return value.value_or(1);
}

std::optional<bool> Recorder::Decide(const Condition& condition) {
  // A body that this call does not run may know things that this call's values contradict.
  const Truth truth = HasLateSymbols() ? builder().facts().Prove(condition) : Truth::kUnknown;
  if (truth != Truth::kUnknown) return truth == Truth::kTrue;
  const std::optional<Expr> lhs = Early(condition.lhs);
  const std::optional<Expr> rhs = Early(condition.rhs);
  if (!lhs || !rhs) return std::nullopt;
  const Condition early = {*lhs, condition.relation, *rhs};
  const bool holds = Holds(*ValueOf(*lhs), condition.relation, *ValueOf(*rhs));
  Guard(holds ? early : Not(early));
  return holds;
}

void Recorder::Guard(const Condition& condition, absl::string_view reason) {
  if (!status_.ok() || !builder().ok()) return;
  // The graph's own check may be restated in late symbols, which no guard could evaluate.
  if (HasLateSymbols()) guards_.push_back({condition, std::string(reason)});
  for (const Scope& scope : scopes_)
    Fail(scope.builder->graph().Require(condition, [&] { return std::string(reason); }));
}

absl::Status Recorder::VerifyChecks() {
  WEFT_RETURN_IF_ERROR(builder().status());
  // Those of a body hold only if it runs, and are left to the backend, as late ones are.
  const std::vector<Check>& checks = root_->graph().checks();
  for (; verified_checks_ < checks.size(); ++verified_checks_) {
    const Check& check = checks[verified_checks_];
    if (!IsEarly(check.condition)) continue;
    guards_.push_back(check);
    WEFT_RETURN_IF_ERROR(RunChecks({check}, values_));
  }
  return absl::OkStatus();
}

}  // namespace weft::tracer
