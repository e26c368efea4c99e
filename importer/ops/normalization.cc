// Normalisation layers.
#include <algorithm>
#include <optional>

#include "weft/importer/call.h"
#include "weft/ir/composites.h"

namespace weft::onnx {
namespace {

// Statistics are always taken in float or wider, which is all that stash_type can ask for.
double Epsilon(Call& call) {
  call.Ignore("stash_type");
  return call.Float("epsilon", 1e-5);
}

Dims TrailingAxes(Call& call) {
  return AxisRange(call[0].Axis(call.Int("axis", -1)), call[0].rank());
}

Value ScaleChannels(Value x, Value scale, Value bias) {
  const int axis = x.rank() > 1 ? 1 : 0;
  const auto spread = [&](Value v) {
    return BroadcastTo(AlongAxis(Cast(v, x.dtype()), axis, x.rank()), x.shape());
  };
  const Value scaled = x * spread(scale);
  return scaled + spread(bias);
}

Results BatchNormalization(Call& call) {
  const double momentum = call.Float("momentum", 0.9);
  if (call.Int("spatial", 1) != 1)
    return call.Refuse("only statistics for each channel are supported");
  const auto wide = [&](int i) {
    return Cast(call[i], call[0].dtype() == DType::kF64 ? DType::kF64 : DType::kF32);
  };
  const auto normalise = [&](Value mean, Value variance) {
    const Value deviation = Unary(Op::kSqrt, variance + Epsilon(call));
    const Value scale = wide(1) / deviation;
    const Value shift = mean * scale;
    return ScaleChannels(call[0], scale, wide(2) - shift);
  };
  const Value old_mean = wide(3);
  const Value old_variance = wide(4);
  if (call.Int("training_mode", 0) == 0) return normalise(old_mean, old_variance);
  Dims axes = AxisRange(1, std::max(call[0].rank(), 2));
  axes[0] = 0;
  const Value x = wide(0);
  const Value mean = Mean(x, axes);
  const Value centred = x - mean;
  const Value variance = Flatten(Mean(centred * centred, axes));
  const auto running = [&](Value old, Value now) {
    const Value kept = old * momentum;
    return Cast(kept + Flatten(now) * (1 - momentum), call[3].dtype());
  };
  return std::vector{normalise(Flatten(mean), variance), running(old_mean, mean),
                     running(old_variance, variance)};
}

Value LocalResponseNormalization(Call& call) {
  const Value x = call[0];
  const int64_t size = call.Int("size", 0);
  if (x.rank() < 2 || size < 1) return call.Fail("needs channels and a positive size");
  const Value squares = ReshapeAxes(
      ReshapeAxes(x * x, 2, x.rank() - 2, {Product(absl::MakeConstSpan(x.shape()).subspan(2))}), 1,
      0, {1});
  const Value sums = Pool(Op::kWindowSum, squares, {size, 1},
                          {{1, 1}, {1, 1}, {(size - 1) / 2, 0}, {size / 2, 0}});
  const Value base =
      Reshape(sums, x.shape()) * (call.Float("alpha", 1e-4) / static_cast<double>(size)) +
      call.Float("bias", 1);
  return x / ir::Elementwise(Op::kPow,
                             {base, call.builder().Scalar(x.dtype(), call.Float("beta", 0.75))});
}

Value MeanVarianceNormalization(Call& call) {
  const Dims axes = call.IntList("axes", {0, 2, 3});
  const Value centred = call[0] - Mean(call[0], axes);
  return centred / (Unary(Op::kSqrt, Mean(centred * centred, axes)) + 1e-9);
}

// `x` keeps its axes, and so the layout of the convolutions around it: only the means of its rows
// are regrouped.
Value StandardizeGroups(Value x, const Expr& groups, double epsilon) {
  const Value wide = x.dtype() == DType::kF16 ? Cast(x, DType::kF32) : x;
  const Expr each = FloorDiv(x.dim(1), groups);
  const auto mean_by_channel = [&](Value v) {
    const Value rows = ReshapeAxes(x.rank() > 2 ? Mean(v, {-1}) : v, 1, 1, {groups, each});
    const Value means = Mean(rows, AxisRange(2, rows.rank()));
    Shape shape = means.shape();
    shape[2] = each;
    return ReshapeAxes(BroadcastTo(means, shape), 1, 2, {x.dim(1)});
  };
  const Value offset = -mean_by_channel(wide);
  // The two sums are written differently, so that each kernel makes its own and neither is stored.
  const Value deviation = offset + wide;
  const Value scale = 1.0 / Unary(Op::kSqrt, mean_by_channel(deviation * deviation) + epsilon);
  return Cast((wide + offset) * scale, x.dtype());
}

// From one value for each group to one for each of `channels`.
Value ByChannel(Value v, const Expr& groups, const Expr& channels) {
  const Value column = Unsqueeze(BroadcastTo(v, {groups}), 1);
  return Flatten(BroadcastTo(column, {groups, FloorDiv(channels, groups)}));
}

// PyTorch exports a group norm as this op, over a reshape to [batch, groups, the rest].
std::optional<Value> BeforeGrouping(Value grouped) {
  const ir::Graph& graph = grouped.builder().graph();
  if (grouped.rank() != 3 || graph[grouped.id()].op != Op::kReshape) return std::nullopt;
  const Value x(grouped.builder(), graph[grouped.id()].operands[0]);
  const int64_t groups = grouped.dim(1).AsConstant().value_or(0);
  return x.rank() >= 3 && groups > 0 && x.dim(0) == grouped.dim(0) && x.dim(1).is_constant() &&
                 x.dim(1).constant() > 0 && x.dim(1).constant() % groups == 0
             ? std::optional(x)
             : std::nullopt;
}

Value InstanceNormalization(Call& call) {
  const Value given = call[0];
  const std::optional<Value> x = BeforeGrouping(given);
  if (!x)
    return ScaleChannels(Standardize(given, AxisRange(2, given.rank()), Epsilon(call)), call[1],
                         call[2]);
  const Value y = StandardizeGroups(*x, given.dim(1), Epsilon(call));
  const Value scale = ByChannel(call[1], given.dim(1), x->dim(1));
  return Reshape(ScaleChannels(y, scale, ByChannel(call[2], given.dim(1), x->dim(1))),
                 given.shape());
}

Value GroupNormalization(Call& call) {
  const Value x = call[0];
  const int64_t groups = call.Int("num_groups", 0);
  if (x.rank() < 2 || groups < 1)
    return call.Fail("needs channels and a positive number of groups");
  const Value y = StandardizeGroups(x, groups, Epsilon(call));
  // Before opset 21 there is one scale for each group.
  const auto by_channel = [&](int i) {
    return call.opset() < 21 ? ByChannel(call[i], groups, x.dim(1)) : call[i];
  };
  const Value scale = by_channel(1);
  return ScaleChannels(y, scale, by_channel(2));
}

Results LayerNormalization(Call& call) {
  const Value x = call[0];
  const Dims axes = TrailingAxes(call);
  Value y = Standardize(x, axes, Epsilon(call));
  y = y * BroadcastTo(call[1], x.shape());
  if (call.HasInput(2)) y = y + BroadcastTo(call[2], x.shape());
  if (call.output_count() < 2) return y;
  const Value wide = Cast(x, DType::kF32);
  const Value mean = Mean(wide, axes);
  const Value centred = wide - mean;
  return std::vector{y, mean,
                     1.0 / Unary(Op::kSqrt, Mean(centred * centred, axes) + Epsilon(call))};
}

Value RmsNormalization(Call& call) {
  const Value y = Cast(RmsNormalize(call[0], TrailingAxes(call), Epsilon(call)), call[1].dtype());
  return y * BroadcastTo(call[1], y.shape());
}

Value LpNormalization(Call& call) {
  const Value x = call[0];
  const int64_t p = call.Int("p", 2);
  if (p != 1 && p != 2) return call.Fail("p is ", p, ", not 1 or 2");
  const Value sum =
      Reduce(Op::kReduceSum, p == 1 ? Unary(Op::kAbs, x) : x * x, {call.Int("axis", -1)});
  const Value norm = p == 1 ? sum : Unary(Op::kSqrt, sum);
  return x / Select(Equal(norm, 0.0), call.builder().Scalar(x.dtype(), 1), norm);
}

}  // namespace

Lowerings NormalizationLowerings() {
  return {{"BatchNormalization", BatchNormalization},
          {"GroupNormalization", GroupNormalization},
          {"InstanceNormalization", InstanceNormalization},
          {"LayerNormalization", LayerNormalization},
          {"LpNormalization", LpNormalization},
          {"LRN", LocalResponseNormalization},
          {"MeanVarianceNormalization", MeanVarianceNormalization},
          {"RMSNormalization", RmsNormalization},
          // ONNX Runtime puts this in ONNX's domain.
          {"SimplifiedLayerNormalization", RmsNormalization}};
}

}  // namespace weft::onnx
