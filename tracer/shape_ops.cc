// The functions of ops.h that make or rearrange elements.
#include <algorithm>
#include <optional>

#include "weft/ir/inline.h"
#include "weft/symbolic/atom.h"
#include "weft/tracer/operation.h"

namespace weft {
namespace {

using ir::Value;
using tracer::Record;
using tracer::Recorder;
using tracer::Values;

ir::Shape ExprsOf(const Recorder& recorder, const SymShape& shape) {
  ir::Shape exprs;
  for (const SymInt& dim : shape) exprs.push_back(recorder.ExprOf(dim));
  return exprs;
}

}  // namespace

Tensor Arange(const SymInt& length, Site site) {
  return Record("Arange", site, {}, [&](Recorder& recorder, const Values&) {
    return recorder.builder().Iota(recorder.ExprOf(length));
  });
}

Tensor Full(const SymShape& shape, const Operand& value, DType dtype) {
  const Tensor element = Record("Full", value.site, {}, [&](Recorder& recorder, const Values&) {
    return ir::Cast(ToValue(recorder, value, dtype), dtype);
  });
  return BroadcastTo({element, value.site}, shape);
}

Tensor Reshape(const Operand& x, const SymShape& shape) {
  return Record("Reshape", x, [&](Recorder& recorder, Value v) {
    ir::Shape dims = ExprsOf(recorder, shape);
    const auto free = std::ranges::find_if(
        dims, [&](const Expr& dim) { return recorder.Decide(Eq(dim, -1)).value_or(false); });
    if (free != dims.end()) {
      Expr& dim = *free = 1;
      recorder.builder().Require(Ge(Product(dims), 1),
                                 "with a dim of -1, the rest must be positive");
      dim = FloorDiv(Product(v.shape()), Product(dims));
    }
    return ir::Reshape(v, dims);
  });
}

Tensor Transpose(const Operand& x, int64_t a, int64_t b) {
  return Record("Transpose", x, [&](Recorder&, Value v) { return ir::SwapAxes(v, a, b); });
}

Tensor Permute(const Operand& x, const Dims& order) {
  return Record("Permute", x, [&](Recorder&, Value v) {
    Dims perm = order;
    for (int64_t& axis : perm) axis = v.Axis(axis);
    return ir::Transpose(v, perm);
  });
}

Tensor BroadcastTo(const Operand& x, const SymShape& shape) {
  return Record("BroadcastTo", x, [&](Recorder& recorder, Value v) {
    GuardBroadcast(recorder, v.shape(), ExprsOf(recorder, shape));
    return ir::BroadcastTo(v, ExprsOf(recorder, shape));
  });
}

Tensor Slice(const Operand& x, int64_t axis, const SymInt& begin, const SymInt& end, int64_t step) {
  return Record("Slice", x, [&](Recorder& recorder, Value v) {
    if (step < 1) return recorder.builder().Fail(Invalid("the step is ", step, "; Flip reverses"));
    const auto clamped = [&](const SymInt& position) {
      const Expr e = recorder.ExprOf(position);
      if (const std::optional<bool> negative = recorder.Decide(Lt(e, 0)))
        return *negative ? Max(e + v.dim(axis), 0) : Min(e, v.dim(axis));
      const Expr from_end = Min(Max(-e, 0), 1);
      return Min(Max(e + from_end * v.dim(axis), 0), v.dim(axis));
    };
    const Expr first = clamped(begin);
    return ir::SliceAxis(v, axis, first, CeilDiv(Max(clamped(end) - first, 0), step), step);
  });
}

Tensor Flip(const Operand& x, int64_t axis) {
  return Record("Flip", x, [&](Recorder&, Value v) { return ir::Reverse(v, axis); });
}

Tensor Pad(const Operand& x, int64_t axis, const SymInt& low, const SymInt& high,
           const Operand& value) {
  return Record("Pad", x.site, {x, value}, [&](Recorder& recorder, const Values& v) {
    const auto along = [&](const SymInt& amount) {
      ir::Shape amounts(v[0].rank(), 0);
      if (const int64_t at = v[0].Axis(axis); !amounts.empty())
        amounts[at] = recorder.ExprOf(amount);
      return amounts;
    };
    return ir::Pad(v[0], v[1], along(low), along(high));
  });
}

Tensor Concat(const std::vector<Tensor>& parts, int64_t axis, Site site) {
  return Record("Concat", site, {parts.begin(), parts.end()},
                [&](Recorder& recorder, const Values& v) {
                  return v.empty() ? recorder.builder().Fail(Invalid("there is nothing to join"))
                                   : ir::Concat(v, axis);
                });
}

std::vector<Tensor> Module::operator()(const std::vector<Tensor>& inputs, Site site) const {
  if (graph_->has_control()) {
    const auto run = [&] { return Recorder::Current()->RunApart(*graph_, inputs, site); };
    return Recorder::Current() != nullptr ? run() : tracer::Eagerly(graph_->outputs().size(), run);
  }
  return tracer::RecordMany("Module", site, {inputs.begin(), inputs.end()},
                            graph_->outputs().size(),
                            [&](Recorder& recorder, const Values& values) {
                              return ir::Inline(recorder.builder(), *graph_, values);
                            });
}

}  // namespace weft
