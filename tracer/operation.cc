#include "weft/tracer/operation.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "weft/ir/op_kind.h"
#include "weft/symbolic/atom.h"

namespace weft::tracer {
namespace {

// That of the last tensor that is not a mask, or else what the numbers need.
DType DTypeOfNumbers(const std::vector<Operand>& operands) {
  for (size_t i = operands.size(); i-- > 0;) {
    const Tensor* tensor = std::get_if<Tensor>(&operands[i].value);
    if (tensor != nullptr && tensor->dtype() != DType::kBool) return tensor->dtype();
  }
  const auto is_real = [](const Operand& x) { return std::holds_alternative<double>(x.value); };
  return std::ranges::any_of(operands, is_real) ? DType::kF32 : DType::kI64;
}

// The comparisons are guards, so a symbol that later leaves the range is traced again. One that has
// no value yet is checked as the trace runs.
bool Holds(Recorder& recorder, DType dtype, const Expr& number) {
  if (!IsInteger(dtype) || dtype == DType::kI64) return true;
  const auto holds = [&](const Condition& condition) {
    const std::optional<bool> known = recorder.Decide(condition);
    if (!known)
      recorder.builder().Require(condition, absl::StrCat("a number is beyond ", Name(dtype)));
    return known.value_or(true);
  };
  if (dtype == DType::kU64) return holds(Ge(number, 0));
  return holds(Ge(number, IdentityOf(ir::Op::kMax, dtype).GetInt(0))) &&
         holds(Le(number, IdentityOf(ir::Op::kMin, dtype).GetInt(0)));
}

absl::StatusOr<std::vector<Backend::Data>> Interpret(const Piece& piece, Site = {}) {
  WEFT_ASSIGN_OR_RETURN(const auto executable, InterpreterBackend()->Compile(piece.graph));
  return executable->Run(piece.inputs);
}

std::string Describe(const std::vector<Operand>& operands) {
  std::vector<std::string> tensors;
  for (const Operand& operand : operands) {
    if (const Tensor* tensor = std::get_if<Tensor>(&operand.value)) {
      const std::string dims = absl::StrReplaceAll(DimsText(Recorder::DimsOf(*tensor)),
                                                   {{absl::StrCat(kUnknownDim), "?"}});
      tensors.push_back(absl::StrCat(Name(tensor->dtype()), dims));
    }
  }
  return tensors.empty() ? "" : "; it was given " + absl::StrJoin(tensors, " and ");
}

}  // namespace

ir::Value ToValue(Recorder& recorder, const Operand& operand, DType dtype) {
  ir::Builder& builder = recorder.builder();
  if (const Tensor* tensor = std::get_if<Tensor>(&operand.value)) return recorder.Use(*tensor);
  const auto refuse = [&](auto number) {
    return builder.Fail(Invalid(number, " is not a value of ", Name(dtype), "; cast the tensor"));
  };
  if (const double* real = std::get_if<double>(&operand.value)) {
    const HostTensor scalar = HostTensor::OfDoubles(dtype, {*real}).Reshaped({});
    return IsInteger(dtype) && scalar.GetDouble(0) != *real ? refuse(*real) : recorder.Use(scalar);
  }
  const SymInt& whole = std::get<SymInt>(operand.value);
  if (!Holds(recorder, dtype, recorder.ExprOf(whole))) return refuse(Recorder::ValueOf(whole));
  if (!recorder.ExprOf(whole).is_constant())
    return Cast(builder.Dim(recorder.ExprOf(whole)), dtype);
  return recorder.Use(HostTensor::OfInts(dtype, {whole.value()}).Reshaped({}));
}

std::vector<Tensor> Eagerly(size_t results, absl::FunctionRef<std::vector<Tensor>()> record) {
  const auto run = [&]() -> absl::StatusOr<std::vector<Backend::Data>> {
    Recorder recorder(Interpret);
    WEFT_ASSIGN_OR_RETURN(const Piece piece, recorder.Finish(record()));
    return Interpret(piece);
  };
  const absl::StatusOr<std::vector<Backend::Data>> data = run();
  if (!data.ok()) return std::vector(results, Recorder::Failed(data.status()));
  return std::vector<Tensor>(data->begin(), data->end());
}

std::vector<Tensor> RecordMany(const char* op, Site site, const std::vector<Operand>& operands,
                               size_t results,
                               absl::FunctionRef<Values(Recorder&, const Values&)> build) {
  Recorder* recorder = Recorder::Current();
  const std::string origin = absl::StrCat(ToString(site), ": ", op);
  const auto failed = [&](const absl::Status& status) {
    return std::vector(results, Recorder::Failed(status));
  };
  if (recorder == nullptr) {
    for (const Operand& operand : operands) {
      const Tensor* tensor = std::get_if<Tensor>(&operand.value);
      if (tensor != nullptr && !Recorder::DataOf(*tensor).ok())
        return failed(Recorder::DataOf(*tensor).status());
    }
    return Eagerly(results, [&] { return RecordMany(op, site, operands, results, build); });
  }
  if (!recorder->status().ok()) return failed(recorder->status());

  recorder->builder().set_origin(origin);
  const DType dtype = DTypeOfNumbers(operands);
  Values values;
  for (const Operand& operand : operands) values.push_back(ToValue(*recorder, operand, dtype));
  if (recorder->builder().ok()) values = build(*recorder, values);
  if (!recorder->status().ok()) {
    // An integer that the op was given is at fault, and its error names no place.
    recorder->Locate(origin);
    return failed(recorder->status());
  }
  if (const absl::Status status = recorder->VerifyChecks(); !status.ok()) {
    recorder->Fail({status.code(), absl::StrCat(status.message(), Describe(operands))});
    return failed(recorder->status());
  }
  std::vector<Tensor> tensors;
  for (const ir::Value value : values) tensors.push_back(recorder->Wrap(value));
  return tensors;
}

void GuardBroadcast(Recorder& recorder, const ir::Shape& a, const ir::Shape& b, size_t skipped) {
  for (size_t i = skipped + 1; i <= std::min(a.size(), b.size()); ++i) {
    const Expr& x = a[a.size() - i];
    const Expr& y = b[b.size() - i];
    if (x == y || x == 1 || y == 1) continue;
    const std::optional<int64_t> left = recorder.ValueOf(x);
    const std::optional<int64_t> right = recorder.ValueOf(y);
    if (!left || !right) continue;
    if (left != right && left != 1 && right != 1) {
      recorder.builder().Fail(
          Invalid("cannot broadcast a dim of ", *left, " with one of ", *right));
      return;
    }
    recorder.Decide(left == right ? Eq(x, y) : Eq(left == 1 ? x : y, 1));
  }
}

}  // namespace weft::tracer
