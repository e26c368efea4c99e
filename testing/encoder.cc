#include "weft/testing/encoder.h"

#include <utility>

#include "weft/ir/composites.h"
#include "weft/tensor/random.h"

namespace weft {

ir::Graph EncoderGraph(int64_t layers) {
  constexpr int64_t kWidth = 64;
  ir::Builder builder;
  ir::Value x =
      builder.Input("x", {DType::kF32, {Expr::Symbol("batch"), Expr::Symbol("seq"), kWidth}});
  uint32_t seed = 0;
  const auto dense = [&](ir::Value in, int64_t columns) {
    return MatMul(in,
                  builder.Constant(
                      RandomTensor(DType::kF32, {in.dim(-1).constant(), columns}, ++seed).value()));
  };
  const auto heads = [&] {
    return SwapAxes(ReshapeAxes(dense(x, kWidth), 2, 1, {4, kWidth / 4}), 1, 2);
  };
  for (int64_t layer = 0; layer < layers; ++layer) {
    const ir::Value queries = heads();
    const ir::Value weights = ir::Softmax(MatMul(queries, SwapAxes(heads(), 2, 3)) * 0.25, {-1});
    const ir::Value attended = Reshape(SwapAxes(MatMul(weights, heads()), 1, 2), x.shape());
    x = Standardize(x + dense(attended, kWidth), {-1}, 1e-5);
    x = Standardize(x + dense(Gelu(dense(x, 128 + 16 * (layer % 4)), false), kWidth), {-1}, 1e-5);
  }
  builder.graph().AddOutput("y", x.id());
  return std::move(builder.graph());
}

}  // namespace weft
