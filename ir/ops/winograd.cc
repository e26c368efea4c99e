// The transforms on either side of the product in a Winograd convolution.
#include "weft/ir/winograd.h"

#include "weft/ir/op_kind.h"
#include "weft/ir/ops/op_def.h"
#include "weft/symbolic/arithmetic.h"
#include "weft/tensor/strided.h"

namespace weft::ir {
namespace {

absl::StatusOr<int64_t> Tile(const Inference& in) {
  WEFT_ASSIGN_OR_RETURN(const Dims tile, in.Ints("tile", 1, 2, 4));
  if (tile[0] == 3 || in.type(0).rank() != 4 || !IsFloat(in.type(0).dtype))
    return in.Error("needs a tile of 2 or 4, and floats of rank 4");
  return tile[0];
}

absl::StatusOr<Type> InferInput(Inference& in) {
  WEFT_ASSIGN_OR_RETURN(const int64_t tile, Tile(in));
  WEFT_RETURN_IF_ERROR(in.Sizes("low", 2).status());
  WEFT_ASSIGN_OR_RETURN(const Shape size, in.Sizes("size", 2));
  const Shape& x = in.type(0).shape;
  return Type{
      in.type(0).dtype,
      {(tile + 2) * (tile + 2), x[0] * CeilDiv(size[0], tile), CeilDiv(size[1], tile), x[1]}};
}

absl::Status EvaluateInput(Evaluation& e) {
  const HostTensor& x = e.operands[0];
  const int64_t tile = e.attrs["tile"][0];
  const int64_t patch = tile + 2;
  const int64_t rows = RoundUp(e.attrs["size"][0], tile) / tile;
  const Dims& low = e.attrs["low"];
  const Dims strides = RowMajorStrides(x.dims());
  const auto& matrix = WinogradFor(tile).input;
  ForEachIndex(e.result.dims(), [&](const Dims& at, int64_t position) {
    double sum = 0;
    ForEachIndex({patch, patch}, [&](const Dims& p, int64_t) {
      const int64_t h = at[1] % rows * tile + p[0] - low[0];
      const int64_t w = at[2] * tile + p[1] - low[1];
      if (h < 0 || w < 0 || h >= x.dims()[2] || w >= x.dims()[3]) return;
      sum += matrix[at[0] / patch][p[0]] * matrix[at[0] % patch][p[1]] *
             x.GetDouble(Dot({at[1] / rows, at[3], h, w}, strides));
    });
    e.result.SetDouble(position, sum);
  });
  return absl::OkStatus();
}

absl::StatusOr<Type> InferOutput(Inference& in) {
  WEFT_ASSIGN_OR_RETURN(const int64_t tile, Tile(in));
  WEFT_ASSIGN_OR_RETURN(const Shape shape, in.Sizes("shape", 4));
  const Shape tiles = {(tile + 2) * (tile + 2), shape[0] * CeilDiv(shape[2], tile),
                       CeilDiv(shape[3], tile), shape[1]};
  for (int i = 0; i < 4; ++i)
    WEFT_RETURN_IF_ERROR(
        in.Require(Eq(in.type(0).shape[i], tiles[i]), "the tiles do not cover the result"));
  return Type{in.type(0).dtype, shape};
}

absl::Status EvaluateOutput(Evaluation& e) {
  const HostTensor& x = e.operands[0];
  const int64_t tile = e.attrs["tile"][0];
  const int64_t rows = RoundUp(e.result.dims()[2], tile) / tile;
  const Dims strides = RowMajorStrides(x.dims());
  const auto& matrix = WinogradFor(tile).output;
  ForEachIndex(e.result.dims(), [&](const Dims& at, int64_t position) {
    double sum = 0;
    ForEachIndex({tile + 2, tile + 2}, [&](const Dims& p, int64_t point) {
      sum += matrix[at[2] % tile][p[0]] * matrix[at[3] % tile][p[1]] *
             x.GetDouble(Dot({point, at[0] * rows + at[2] / tile, at[3] / tile, at[1]}, strides));
    });
    e.result.SetDouble(position, sum);
  });
  return absl::OkStatus();
}

// Toom-Cook: evaluate at `points` and at infinity, multiply, and interpolate.
WinogradMatrices Derive(const std::vector<double>& points) {
  const size_t patch = points.size() + 1;
  WinogradMatrices m = {{}, {}, WinogradMatrices::Matrix(patch - 2, std::vector<double>(patch, 0))};
  for (size_t i = 0; i < patch; ++i) {
    // The polynomial whose roots are the other points, and its value at this one.
    std::vector<double>& polynomial = m.input.emplace_back(patch, 0);
    polynomial[0] = 1;
    double value = 1;
    for (size_t j = 0; j < points.size(); ++j) {
      if (j == i) continue;
      for (size_t k = patch; k-- > 0;)
        polynomial[k] = (k > 0 ? polynomial[k - 1] : 0) - points[j] * polynomial[k];
      if (i < points.size()) value *= points[i] - points[j];
    }
    if (i == points.size()) break;
    m.weights.push_back({1 / value, points[i] / value, points[i] * points[i] / value});
    for (size_t k = 0; k < patch - 2; ++k)
      m.output[k][i] = k == 0 ? 1 : m.output[k - 1][i] * points[i];
  }
  m.weights.push_back({0, 0, 1});
  m.output.back().back() = 1;
  return m;
}

}  // namespace

const WinogradMatrices& WinogradFor(int64_t tile) {
  static const auto* const kSmall = new WinogradMatrices(Derive({0, 1, -1}));
  static const auto* const kLarge = new WinogradMatrices(Derive({0, 1, -1, 2, -2}));
  return tile == 2 ? *kSmall : *kLarge;
}

std::vector<OpDef> WinogradOps() {
  return {
      {Op::kWinogradInput, "winograd_input", OpKind::kWindow, 1, InferInput, EvaluateInput},
      {Op::kWinogradOutput, "winograd_output", OpKind::kWindow, 1, InferOutput, EvaluateOutput}};
}

}  // namespace weft::ir
