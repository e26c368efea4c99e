// The discrete Fourier transform, evaluated by its definition.
#include <complex>
#include <numbers>
#include <vector>

#include "weft/ir/op_kind.h"
#include "weft/ir/ops/op_def.h"

namespace weft::ir {
namespace {

absl::StatusOr<Type> InferFourier(Inference& in) {
  Type type = in.type(0);
  if (!IsFloat(type.dtype))
    return Invalid("a Fourier transform takes floats, not ", Name(type.dtype));
  if (type.rank() < 2) return in.Error("a signal needs an axis of samples and one of parts");
  for (const Condition& condition : {Ge(type.shape.back(), 1), Le(type.shape.back(), 2)})
    WEFT_RETURN_IF_ERROR(in.Require(condition, "a signal's last dim is neither 1 nor 2"));
  WEFT_RETURN_IF_ERROR(in.Ints("inverse", 1, 0, 1).status());
  WEFT_ASSIGN_OR_RETURN(const Shape length, in.Sizes("length", 1));
  WEFT_ASSIGN_OR_RETURN(const Shape bins, in.Sizes("bins", 1));
  Expr& samples = type.shape[type.rank() - 2];
  WEFT_RETURN_IF_ERROR(
      in.Require(Le(samples, length[0]), "the signal is longer than its transform"));
  WEFT_RETURN_IF_ERROR(in.Require(Le(bins[0], length[0]), "the transform has too few bins"));
  samples = bins[0];
  type.shape.back() = 2;
  return type;
}

absl::Status EvaluateFourier(Evaluation& e) {
  const HostTensor& x = e.operands[0];
  const int64_t parts = x.dims().back();
  const int64_t samples = x.dims()[x.rank() - 2];
  const int64_t length = e.attrs["length"][0];
  const int64_t bins = e.attrs["bins"][0];
  const double turn = (e.attrs["inverse"][0] != 0 ? 2 : -2) * std::numbers::pi;
  for (int64_t i = 0; i < e.result.size() / 2; ++i) {
    const int64_t bin = i % bins;
    const std::complex<double> step =
        std::polar(1.0, turn * static_cast<double>(bin) / static_cast<double>(length));
    std::complex<double> sum;
    for (int64_t time = samples - 1; time >= 0; --time) {  // By Horner's rule.
      const int64_t at = (i / bins * samples + time) * parts;
      sum = sum * step + std::complex(x.GetDouble(at), parts == 2 ? x.GetDouble(at + 1) : 0);
    }
    e.result.SetDouble(2 * i, sum.real());
    e.result.SetDouble(2 * i + 1, parts == 1 && 2 * bin % length == 0 ? 0 : sum.imag());
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<OpDef> FourierOps() {
  return {{Op::kFourier, "fourier", OpKind::kFourier, 1, InferFourier, EvaluateFourier}};
}

}  // namespace weft::ir
