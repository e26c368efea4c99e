// The storage pass of a small GPU backend, and a check of it with no GPU. The backend fuses
// elementwise ops into convolutions, and its pooling reads only buffers. It prints its launches,
// and then at several sizes holds each texture as a real image, and reads it back texel by texel.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <vector>

#include "weft/ir/builder.h"
#include "weft/ir/interpreter.h"
#include "weft/symbolic/text.h"
#include "weft/texture/annotate.h"

namespace {

namespace ir = weft::ir;
namespace texture = weft::texture;
using weft::Expr;
using weft::HostTensor;

constexpr int64_t kMaxSide = 64;

HostTensor Waves(const weft::Dims& dims) {
  HostTensor tensor = HostTensor::Zeros(weft::DType::kF32, dims).value();
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.SetDouble(i, std::sin(i) / 4);
  return tensor;
}

// The stem feeds a convolution and a pooling, which want it in different scopes.
ir::Graph Network() {
  ir::Builder builder;
  const auto slide = [](int64_t pad) { return ir::Slide{{1, 1}, {1, 1}, {pad, pad}, {pad, pad}}; };
  const auto layer = [&](ir::Value x, int64_t channels, int64_t window) {
    const ir::Value weights =
        builder.Constant(Waves({channels, x.dim(1).constant(), window, window}));
    const ir::Value bias = builder.Constant(Waves({1, channels, 1, 1}));
    return Maximum(Conv(x, weights, slide(window / 2), /*groups=*/1) + bias, 0);
  };
  const ir::Value image =
      builder.Input("image", {weft::DType::kF32, {1, 3, Expr::Symbol("h"), Expr::Symbol("w")}});
  const ir::Value stem = layer(image, 10, 3);
  const ir::Value pooled = Pool(ir::Op::kWindowMax, stem, {3, 3}, slide(1));
  builder.graph().AddOutput("features",
                            layer(ir::Concat({layer(stem, 6, 1), pooled}, 1), 5, 3).id());
  return builder.graph();
}

bool IsPooling(const ir::Node& node) { return node.op == ir::Op::kWindowMax; }

// Whether `value` lies in its image where a kernel would look for it.
bool SurvivesImage(const HostTensor& value, texture::Packing packing) {
  const ir::Shape shape = ir::ToShape(value.dims());
  const HostTensor image = PackImage(value, packing).value();
  const auto [height, width] = ExtentOf(shape, packing);
  if (std::max(height.constant(), width.constant()) > kMaxSide) return false;
  for (int64_t i = 0; i < value.size(); ++i) {
    ir::Shape index(shape.size());
    int64_t rest = i;
    for (int axis = value.rank() - 1; axis >= 0; rest /= value.dims()[axis--])
      index[axis] = rest % value.dims()[axis];
    const auto [row, column] = TexelOf(shape, packing, index);
    const Expr at = (row * width + column) * texture::kTexelLanes +
                    Mod(index[packing.axis], texture::kTexelLanes);
    if (image.GetDouble(at.constant()) != value.GetDouble(i)) return false;
  }
  return true;
}

// Prints the launches, and returns whether the backend can run them all.
bool List(const texture::Annotation& plan) {
  const auto is_texture = [&](ir::NodeId id) {
    return plan.tensors[id].scope.packing.is_texture();
  };
  bool runs = true;
  for (const texture::Annotation::Step& step : plan.steps) {
    const ir::Node& node = plan.graph[step.result];
    const texture::Choice& scope = plan.tensors[step.result].scope;
    std::cout << (step.is_copy ? "copy" : Name(node.op)) << " reads "
              << std::ranges::count_if(step.reads, is_texture) << " textures of "
              << step.reads.size() << ", and writes " << ToString(node.type) << " to "
              << (is_texture(step.result) ? "a texture" : "a buffer: " + scope.why_not) << "\n";
    runs &= !IsPooling(node) || std::ranges::none_of(step.reads, is_texture);
  }
  return runs;
}

}  // namespace

int main() {
  const ir::Graph graph = Network();
  const texture::Capabilities backend = {
      .limits = {.max_side = kMaxSide, .window_weights_in_buffers = true},
      .is_fused =
          [&](ir::NodeId id) {
            const ir::Op op = graph[id].op;
            return op == ir::Op::kConv || op == ir::Op::kAdd || op == ir::Op::kBroadcast;
          },
      .can_read_texture = [&](ir::NodeId id, int) { return !IsPooling(graph[id]); }};
  const texture::Annotation plan = AnnotateScopes(graph, backend).value();
  bool right = List(plan);

  int on_textures = 0;
  for (const int64_t side : {1, 9, 40}) {
    const weft::Bindings dims = {{"h", side}, {"w", side + 2}};
    const bool fits = std::ranges::all_of(plan.fits, [&](const weft::Condition& c) {
      return Holds(Evaluate(c.lhs, dims).value(), c.relation, Evaluate(c.rhs, dims).value());
    });
    const weft::NamedTensors inputs = {{"image", Waves({1, 3, side, side + 2})}};
    bool survive = true;
    const auto observe = [&](ir::NodeId id, const HostTensor& value) {
      const texture::Packing packing = plan.tensors[id].scope.packing;
      survive &= !packing.is_texture() || SurvivesImage(value, packing);
    };
    right &= Interpret(plan.graph, inputs, observe).value() == Interpret(graph, inputs).value();
    right &= survive == fits;
    on_textures += fits ? 1 : 0;
    std::cout << weft::ToString(dims)
              << (fits ? ": on textures\n" : ": too large, so on buffers\n");
  }
  return right && on_textures == 2 ? 0 : 1;
}
