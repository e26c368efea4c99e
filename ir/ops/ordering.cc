// Ops that give positions in the order of their values.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "weft/ir/op_kind.h"
#include "weft/ir/ops/op_def.h"

namespace weft::ir {
namespace {

// The first `count` positions along the last axis of `shape`.
absl::StatusOr<Type> InferPositions(Inference& in, Shape shape) {
  WEFT_ASSIGN_OR_RETURN(const Shape count, in.Sizes("count", 1));
  WEFT_RETURN_IF_ERROR(
      in.Require(Le(count[0], shape.back()), "more elements are asked for than the axis has"));
  shape.back() = count[0];
  return Type{DType::kI64, shape};
}

absl::StatusOr<Type> InferSort(Inference& in) {
  Shape shape = in.type(0).shape;
  if (!shape.empty() && in.node().attrs.contains("tuples")) shape.pop_back();
  if (shape.empty()) return in.Error("sort needs an axis");
  WEFT_RETURN_IF_ERROR(in.Ints("descending", 1, 0, 1).status());
  return InferPositions(in, shape);
}

bool IsLess(const HostTensor& x, int64_t i, int64_t j) {
  if (x.dtype() == DType::kU64)
    return static_cast<uint64_t>(x.GetInt(i)) < static_cast<uint64_t>(x.GetInt(j));
  if (!IsFloat(x.dtype())) return x.GetInt(i) < x.GetInt(j);
  return x.GetDouble(i) < x.GetDouble(j) ||
         (!std::isnan(x.GetDouble(i)) && std::isnan(x.GetDouble(j)));
}

// The order of `length` tuples of `width` elements, from tuple number `first` on.
Dims Order(const HostTensor& x, int64_t first, int64_t length, int64_t width, bool descending) {
  Dims order(length);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](int64_t i, int64_t j) {
    const int64_t a = (first + (descending ? j : i)) * width;
    const int64_t b = (first + (descending ? i : j)) * width;
    for (int64_t k = 0; k < width; ++k) {
      if (IsLess(x, a + k, b + k)) return true;
      if (IsLess(x, b + k, a + k)) return false;
    }
    return false;
  });
  return order;
}

absl::Status EvaluateSort(Evaluation& e) {
  const HostTensor& x = e.operands[0];
  const int64_t count = e.result.dims().back();
  const int64_t length = x.dims()[e.result.rank() - 1];
  const int64_t width = x.rank() > e.result.rank() ? x.dims().back() : 1;
  for (int64_t row = 0; row * count < e.result.size(); ++row) {
    const Dims order = Order(x, row * length, length, width, e.attrs["descending"][0] != 0);
    for (int64_t i = 0; i < count; ++i) e.result.SetInt(row * count + i, order[i]);
  }
  return absl::OkStatus();
}

absl::StatusOr<Type> InferSuppress(Inference& in) {
  if (in.count() < 3 || in.count() > 4) return Invalid("suppress takes 3 or 4 operands");
  for (int i = 0; i < in.count(); ++i) {
    if (in.type(i).dtype != DType::kF32)
      return Invalid("suppression takes float32, not ", Name(in.type(i).dtype));
    if (in.type(i).rank() != (i < 2 ? 3 : 0))
      return in.Error("the boxes and the scores need rank 3, and the thresholds rank 0");
  }
  const Shape& boxes = in.type(0).shape;
  const Shape& scores = in.type(1).shape;
  WEFT_RETURN_IF_ERROR(in.Require(Eq(boxes[2], 4), "a box needs 4 coordinates"));
  WEFT_RETURN_IF_ERROR(
      in.Require(Eq(boxes[0], scores[0]), "the boxes and the scores differ in their batch"));
  WEFT_RETURN_IF_ERROR(in.Require(Eq(boxes[1], scores[2]), "each box needs one score a class"));
  return InferPositions(in, scores);
}

using Box = std::array<float, 4>;

float IntersectionOverUnion(const Box& a, const Box& b) {
  const auto area = [](const Box& box) { return (box[2] - box[0]) * (box[3] - box[1]); };
  const auto common = [&](int axis) {
    return std::max(std::min(a[axis + 2], b[axis + 2]) - std::max(a[axis], b[axis]), 0.0F);
  };
  const float intersection = common(0) * common(1);
  return intersection / (area(a) + area(b) - intersection);
}

absl::Status EvaluateSuppress(Evaluation& e) {
  const HostTensor& scores = e.operands[1];
  const int64_t classes = scores.dims()[1];
  const int64_t length = scores.dims()[2];
  const int64_t count = e.result.dims().back();
  const double overlap = e.operands[2].GetDouble(0);
  for (int64_t row = 0; row * count < e.result.size(); ++row) {
    std::vector<Box> kept;
    for (const int64_t at : Order(scores, row * length, length, 1, /*descending=*/true)) {
      const double score = scores.GetDouble(row * length + at);
      const bool passes =
          e.operands.size() > 3 ? score > e.operands[3].GetDouble(0) : !std::isnan(score);
      if (!passes || std::ssize(kept) == count) continue;
      Box box;
      for (int i = 0; i < 4; ++i)
        box[i] = static_cast<float>(e.operands[0].GetDouble((row / classes * length + at) * 4 + i));
      const auto hides = [&](const Box& b) { return IntersectionOverUnion(box, b) > overlap; };
      if (std::ranges::any_of(kept, hides)) continue;
      e.result.SetInt(row * count + std::ssize(kept), at);
      kept.push_back(box);
    }
    for (int64_t i = std::ssize(kept); i < count; ++i) e.result.SetInt(row * count + i, -1);
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<OpDef> OrderingOps() {
  return {{Op::kSort, "sort", OpKind::kSort, 1, InferSort, EvaluateSort},
          {Op::kSuppress, "suppress", OpKind::kSort, kVariadic, InferSuppress, EvaluateSuppress}};
}

}  // namespace weft::ir
