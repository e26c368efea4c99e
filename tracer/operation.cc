#include "weft/tracer/operation.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_join.h"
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

// The comparisons are guards, so a symbol that later leaves the range is traced again.
bool Holds(DType dtype, const SymInt& number) {
  if (!IsInteger(dtype) || dtype == DType::kI64) return true;
  if (dtype == DType::kU64) return number >= 0;
  return number >= IdentityOf(ir::Op::kMax, dtype).GetInt(0) &&
         number <= IdentityOf(ir::Op::kMin, dtype).GetInt(0);
}

std::string Describe(const std::vector<Operand>& operands) {
  std::vector<std::string> tensors;
  for (const Operand& operand : operands) {
    if (const Tensor* tensor = std::get_if<Tensor>(&operand.value)) {
      tensors.push_back(absl::StrCat(Name(tensor->dtype()), DimsText(Recorder::DimsOf(*tensor))));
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
  if (!Holds(dtype, whole)) return refuse(Recorder::ValueOf(whole));
  if (!recorder.ExprOf(whole).is_constant())
    return Cast(builder.Dim(recorder.ExprOf(whole)), dtype);
  return recorder.Use(HostTensor::OfInts(dtype, {whole.value()}).Reshaped({}));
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
    return failed(absl::FailedPreconditionError(
        origin + ": tensors are computed only within a function that weft::Jit calls"));
  }
  if (!recorder->status().ok()) return failed(recorder->status());

  recorder->builder().set_origin(origin);
  const DType dtype = DTypeOfNumbers(operands);
  Values values;
  for (const Operand& operand : operands) values.push_back(ToValue(*recorder, operand, dtype));
  if (recorder->builder().ok()) values = build(*recorder, values);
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
    const int64_t left = recorder.ValueOf(x);
    const int64_t right = recorder.ValueOf(y);
    if (left != right && left != 1 && right != 1) {
      recorder.builder().Fail(Invalid("cannot broadcast a dim of ", left, " with one of ", right));
      return;
    }
    recorder.Guard(left == right ? Eq(x, y) : Eq(left == 1 ? x : y, 1));
  }
}

}  // namespace weft::tracer
