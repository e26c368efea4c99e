// Matrix multiplication.
#include <numeric>

#include "weft/ir/op_kind.h"
#include "weft/ir/ops/op_def.h"

namespace weft::ir {
namespace {

absl::StatusOr<Type> InferMatMul(Inference& in) {
  WEFT_RETURN_IF_ERROR(in.RequireSameDType(0, 1));
  Type type = in.type(0);
  const Type& b = in.type(1);
  if (type.dtype == DType::kBool) return Invalid("matmul does not take bool");
  if (b.rank() < 2 || b.rank() > type.rank()) return in.Error("ranks differ");
  WEFT_RETURN_IF_ERROR(
      in.Require(Eq(type.shape.back(), b.shape[b.rank() - 2]), "inner dims differ"));
  for (int i = 0; i < b.rank() - 2; ++i) {
    WEFT_RETURN_IF_ERROR(in.Require(Eq(type.shape[i], b.shape[i]), "batch dims differ"));
  }
  type.shape.back() = b.shape.back();
  return type;
}

absl::Status EvaluateMatMul(Evaluation& e) {
  const HostTensor& a = e.operands[0];
  const HostTensor& b = e.operands[1];
  const int64_t rows = std::accumulate(a.dims().begin() + b.rank() - 2, a.dims().end() - 1,
                                       int64_t{1}, std::multiplies());
  const int64_t k = a.dims().back();
  const int64_t n = b.dims().back();
  const Accumulator empty(Op::kAdd, a.dtype());
  for (int64_t i = 0; i < e.result.size(); ++i) {
    const int64_t row = i / n;
    const int64_t column = row / rows * k * n + i % n;
    Accumulator total = empty;
    for (int64_t j = 0; j < k; ++j) total.AddProduct(a, row * k + j, b, column + j * n);
    total.Store(e.result, i);
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<OpDef> MatMulOps() {
  return {{Op::kMatMul, "matmul", OpKind::kContraction, 2, InferMatMul, EvaluateMatMul}};
}

}  // namespace weft::ir
