// Transposed convolution, as plain convolutions whose results are interleaved.
//
// Along an axis, output position q * stride + r is reached only by the taps j with
// j * dilation % stride == r. So each phase r is a plain convolution with those taps reversed.
// Phases with equally many taps run as one. No phase is filled up with taps of zero, which would
// spread a NaN or an infinity beyond its window.
#include <algorithm>
#include <map>
#include <numeric>

#include "weft/ir/composites.h"
#include "weft/support/status.h"
#include "weft/symbolic/text.h"

namespace weft::ir {
namespace {

// Neighbouring phases of one axis.
struct Run {
  int64_t phases = 0;
  int64_t taps = 0;       // Of each. With none, the phases are zeros.
  int64_t first_tap = 0;  // Of the first phase; each later one starts a tap further.
  int64_t shift = 0;      // Input position i reaches q = i + shift through that tap.
};

struct AxisPlan {
  int64_t tap_step = 1;    // Between the taps of one phase.
  int64_t input_step = 1;  // Between the inputs that they read.
  int64_t overhang = 0;    // How many more values q takes than the input has positions.
  std::vector<Run> runs;   // They cover the phases, in order.
};

AxisPlan PlanAxis(int64_t window, int64_t stride, int64_t dilation) {
  const int64_t common = std::gcd(stride, dilation);
  AxisPlan plan = {std::min(stride / common, window), dilation / common,
                   (window - 1) * dilation / stride};
  std::map<int64_t, int64_t> first_taps;  // By phase.
  for (int64_t tap = 0; tap < plan.tap_step; ++tap) first_taps[tap * dilation % stride] = tap;
  int64_t next = 0;
  for (const auto& [phase, tap] : first_taps) {
    if (phase > next) plan.runs.push_back({phase - next});
    next = phase + 1;
    const Run run = {1, (window - 1 - tap) / plan.tap_step + 1, tap, tap * dilation / stride};
    if (!plan.runs.empty() && plan.runs.back().taps == run.taps &&
        plan.runs.back().shift == run.shift &&
        plan.runs.back().first_tap + plan.runs.back().phases == tap) {
      ++plan.runs.back().phases;
    } else {
      plan.runs.push_back(run);
    }
  }
  if (stride > next) plan.runs.push_back({stride - next});
  return plan;
}

struct Phases {
  // The result for the runs that `slide` has been made for, and all runs of the other axes, as
  // [n, groups, phase..., out, position...]. `shape` is that of the result.
  Value Compute(Value weights, const Slide& slide, const Shape& shape) const {
    const int64_t i = std::ssize(slide.strides);
    if (i == std::ssize(plans)) return Reshape(Convolve(weights, slide, shape), shape);
    const AxisPlan& plan = plans[i];
    const int64_t axis = 2 + 2 * i;
    const Expr most = CeilDiv(weights.dim(axis), plan.tap_step);
    weights = ReshapeAxes(PadAxis(weights, axis, 0, most * plan.tap_step - weights.dim(axis)), axis,
                          1, {most, plan.tap_step});
    std::vector<Value> parts;
    for (const Run& run : plan.runs) {
      Shape part = shape;
      part[2 + i] = run.phases;
      if (run.taps == 0) {
        parts.push_back(x.builder().Full(part, x.dtype(), 0));
        continue;
      }
      Slide inner = slide;
      inner.strides.push_back(1);
      inner.dilations.push_back(plan.input_step);
      inner.low.emplace_back(run.shift + (run.taps - 1) * plan.input_step);
      inner.high.emplace_back(plan.overhang - run.shift);
      const Value taps = SliceAxis(weights, axis, run.taps - 1, run.taps, -1);
      parts.push_back(Compute(SliceAxis(taps, axis + 1, run.first_tap, run.phases), inner, part));
    }
    return parts.size() == 1 ? parts[0] : Concat(parts, 2 + i);
  }

  Value Convolve(Value weights, const Slide& slide, const Shape& shape) const {
    const int64_t spatial = std::ssize(plans);
    // From [groups, channels, out, (tap, phase)...] to [groups, phase..., out, channels, tap...].
    Dims order = {0};
    for (int i = 0; i < spatial; ++i) order.push_back(4 + 2 * i);
    order.insert(order.end(), {2, 1});
    for (int i = 0; i < spatial; ++i) order.push_back(3 + 2 * i);
    weights =
        Transpose(ReshapeAxes(weights, 0, 1, {groups, FloorDiv(weights.dim(0), groups)}), order);
    const Expr filters = Product(absl::MakeConstSpan(shape).subspan(1, 2 + spatial));
    return Conv(x, ReshapeAxes(weights, 0, 2 + spatial, {filters}), slide, groups);
  }

  Value x;
  int64_t groups;
  std::vector<AxisPlan> plans;
};

}  // namespace

Value ConvTranspose(Value x, Value weights, const Slide& slide, int64_t groups) {
  Builder& builder = x.builder();
  const int spatial = x.rank() - 2;
  const Dims sizes = StaticDims(weights.shape()).value_or(Dims());
  if (spatial < 1 || std::ssize(sizes) != x.rank() || groups < 1 || sizes[0] % groups != 0 ||
      std::count(sizes.begin() + 2, sizes.end(), 0) > 0) {
    return builder.Fail(Invalid("the input ", weft::ToString(x.shape()),
                                " does not suit the weights ", weft::ToString(weights.shape()),
                                " in ", groups, " groups"));
  }
  Phases phases = {x, groups};
  Shape shape = {x.dim(0), groups};
  shape.insert(shape.end(), slide.strides.begin(), slide.strides.end());
  shape.emplace_back(sizes[1]);
  for (int i = 0; i < spatial; ++i) {
    phases.plans.push_back(PlanAxis(sizes[i + 2], slide.strides[i], slide.dilations[i]));
    shape.push_back(x.dim(i + 2) + phases.plans[i].overhang);
  }

  // From [n, groups, phase..., out, position...] to [n, groups * out, (position, phase)...].
  Dims interleave = {0, 1, 2 + spatial};
  for (int i = 0; i < spatial; ++i) interleave.insert(interleave.end(), {3 + spatial + i, 2 + i});
  Value y = ReshapeAxes(Transpose(phases.Compute(weights, {}, shape), interleave), 1, 2,
                        {sizes[1] * groups});
  for (int i = 0; i < spatial; ++i) {
    y = ReshapeAxes(y, i + 2, 2, {y.dim(i + 2) * slide.strides[i]});
    const Expr reach = Expr(sizes[i + 2] - 1) * slide.dilations[i] + 1;
    const Expr end = (x.dim(i + 2) - 1) * slide.strides[i] + reach - slide.high[i];
    const Facts& facts = builder.facts();
    const Expr before = facts.Simplify(Max(-slide.low[i], 0));
    y = PadAxis(y, i + 2, before, facts.Simplify(Max(end - y.dim(i + 2), 0)));
    y = SliceAxis(y, i + 2, slide.low[i] + before, end - slide.low[i]);
  }
  return y;
}

}  // namespace weft::ir
