#include "weft/texture/scope.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "weft/support/status.h"
#include "weft/symbolic/arithmetic.h"
#include "weft/tensor/strided.h"

namespace weft::texture {
namespace {

// How many of the grid's axes make the height.
int HeightAxes(Scope scope, int rank) {
  if (scope == Scope::kTextureWeight) return std::min(1, rank - 1);
  return std::max(0, rank - (scope == Scope::kTexture ? 1 : 2));
}

bool HasAxis(size_t rank, int axis) { return axis >= 0 && static_cast<size_t>(axis) < rank; }

ir::Shape Grid(ir::Shape shape, int axis) {
  shape[axis] = CeilDiv(shape[axis], kTexelLanes);
  return shape;
}

}  // namespace

Extent ExtentOf(const ir::Shape& shape, Packing packing) {
  if (!HasAxis(shape.size(), packing.axis)) return {Expr::Invalid(), Expr::Invalid()};
  const ir::Shape grid = Grid(shape, packing.axis);
  const int split = HeightAxes(packing.scope, static_cast<int>(grid.size()));
  return {Product(absl::MakeSpan(grid).first(split)), Product(absl::MakeSpan(grid).subspan(split))};
}

Extent TexelOf(const ir::Shape& shape, Packing packing, const std::vector<Expr>& index) {
  if (!HasAxis(shape.size(), packing.axis) || index.size() != shape.size())
    return {Expr::Invalid(), Expr::Invalid()};
  const ir::Shape grid = Grid(shape, packing.axis);
  const auto rank = static_cast<int>(grid.size());
  Extent texel;
  for (int i = 0; i < rank; ++i) {
    Expr& side = i < HeightAxes(packing.scope, rank) ? texel.height : texel.width;
    side = side * grid[i] + (i == packing.axis ? FloorDiv(index[i], kTexelLanes) : index[i]);
  }
  return texel;
}

std::optional<Packing> ChoosePacking(const ir::Shape& shape, int axis, int64_t max_side,
                                     const Facts& facts, const Bindings& typical) {
  if (!HasAxis(shape.size(), axis)) return std::nullopt;
  std::optional<Packing> best;
  std::pair<bool, int64_t> least;
  for (const Scope scope : {Scope::kTextureWeight, Scope::kTextureNhwc, Scope::kTexture}) {
    const auto [height, width] = ExtentOf(shape, {scope, axis});
    if (facts.Proves(Gt(height, max_side)) || facts.Proves(Gt(width, max_side))) continue;
    const auto size = [&](const Expr& side) {
      return std::max<int64_t>(Evaluate(side, typical).value_or(0), 0);
    };
    const std::pair cost(std::max(size(height), size(width)) > max_side,
                         std::abs(size(height) - size(width)));
    if (best && cost >= least) continue;
    best = {scope, axis};
    least = cost;
  }
  return best;
}

absl::StatusOr<HostTensor> PackTexels(const HostTensor& tensor, int axis) {
  if (!HasAxis(tensor.rank(), axis))
    return Invalid("axis ", axis, " is out of range for ", Describe(tensor));
  Dims dims = tensor.dims();
  dims[axis] = RoundUp(dims[axis], kTexelLanes) / kTexelLanes;
  dims.push_back(kTexelLanes);
  WEFT_ASSIGN_OR_RETURN(HostTensor texels, HostTensor::Zeros(tensor.dtype(), dims));
  Dims from = RowMajorStrides(tensor.dims());
  const int64_t lane_stride = std::exchange(from[axis], from[axis] * kTexelLanes);
  const Dims to = RowMajorStrides(dims);
  dims.pop_back();
  for (int64_t lane = 0; lane < std::min<int64_t>(kTexelLanes, tensor.dims()[axis]); ++lane) {
    dims[axis] = (tensor.dims()[axis] - lane - 1) / kTexelLanes + 1;
    StridedCopy(dims, tensor, {lane * lane_stride, from}, texels, {lane, to});
  }
  return texels;
}

}  // namespace weft::texture
