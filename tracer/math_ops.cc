// The functions of ops.h that compute.
#include <algorithm>
#include <cmath>

#include "weft/ir/composites.h"
#include "weft/symbolic/atom.h"
#include "weft/tracer/operation.h"

namespace weft {
namespace {

using ir::Op;
using ir::Value;
using tracer::Record;
using tracer::Recorder;
using tracer::Values;

Tensor Map(const char* name, Op op, const std::vector<Operand>& operands) {
  return Record(name, operands[0].site, operands, [&](Recorder& recorder, const Values& x) {
    for (size_t i = 0; i < x.size(); ++i) {
      for (size_t j = 0; j < i; ++j) GuardBroadcast(recorder, x[j].shape(), x[i].shape());
    }
    return ir::Elementwise(op, x);
  });
}

// `reduced` is `x` with `axes` at size 1.
Value Squeezed(Value reduced, Value x, const Dims& axes, bool keep) {
  if (keep || !x.builder().ok()) return reduced;
  ir::Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (std::ranges::none_of(axes, [&](int64_t a) { return x.Axis(a) == axis; }))
      shape.push_back(x.dim(axis));
  }
  return ir::Reshape(reduced, shape);
}

Tensor Fold(const char* name, Op op, const Operand& operand, const Dims& axes, bool keep) {
  return Record(name, operand, [&](Recorder&, Value x) {
    return Squeezed(ir::Reduce(op, x, axes), x, axes, keep);
  });
}

size_t SpatialRank(Value x) { return std::max(x.rank() - 2, 0); }

ir::Slide SlideOf(const Recorder& recorder, Value x, const Window& window) {
  const ir::Shape padding(SpatialRank(x), recorder.ExprOf(window.padding));
  return {Dims(SpatialRank(x), window.stride.value()),
          Dims(SpatialRank(x), window.dilation.value()), padding, padding};
}

}  // namespace

Tensor operator+(const Operand& a, const Operand& b) { return Map("+", Op::kAdd, {a, b}); }
Tensor operator-(const Operand& a, const Operand& b) { return Map("-", Op::kSub, {a, b}); }
Tensor operator*(const Operand& a, const Operand& b) { return Map("*", Op::kMul, {a, b}); }
Tensor operator/(const Operand& a, const Operand& b) { return Map("/", Op::kDiv, {a, b}); }
Tensor operator%(const Operand& a, const Operand& b) { return Map("%", Op::kRem, {a, b}); }
Tensor operator&(const Operand& a, const Operand& b) { return Map("&", Op::kAnd, {a, b}); }
Tensor operator|(const Operand& a, const Operand& b) { return Map("|", Op::kOr, {a, b}); }
Tensor operator^(const Operand& a, const Operand& b) { return Map("^", Op::kXor, {a, b}); }
Tensor operator<(const Operand& a, const Operand& b) { return Map("<", Op::kLt, {a, b}); }
Tensor operator<=(const Operand& a, const Operand& b) { return Map("<=", Op::kLe, {a, b}); }
Tensor operator>(const Operand& a, const Operand& b) { return Map(">", Op::kLt, {b, a}); }
Tensor operator>=(const Operand& a, const Operand& b) { return Map(">=", Op::kLe, {b, a}); }
Tensor Equal(const Operand& a, const Operand& b) { return Map("Equal", Op::kEq, {a, b}); }
Tensor Pow(const Operand& a, const Operand& b) { return Map("Pow", Op::kPow, {a, b}); }
Tensor Maximum(const Operand& a, const Operand& b) { return Map("Maximum", Op::kMax, {a, b}); }
Tensor Minimum(const Operand& a, const Operand& b) { return Map("Minimum", Op::kMin, {a, b}); }
Tensor Where(const Operand& condition, const Operand& a, const Operand& b) {
  return Map("Where", Op::kSelect, {condition, a, b});
}

Tensor operator-(const Operand& x) { return Map("-", Op::kNeg, {x}); }
Tensor Not(const Operand& x) { return Map("Not", Op::kNot, {x}); }
Tensor Abs(const Operand& x) { return Map("Abs", Op::kAbs, {x}); }
Tensor Exp(const Operand& x) { return Map("Exp", Op::kExp, {x}); }
Tensor Log(const Operand& x) { return Map("Log", Op::kLog, {x}); }
Tensor Sqrt(const Operand& x) { return Map("Sqrt", Op::kSqrt, {x}); }
Tensor Sin(const Operand& x) { return Map("Sin", Op::kSin, {x}); }
Tensor Cos(const Operand& x) { return Map("Cos", Op::kCos, {x}); }
Tensor Tanh(const Operand& x) { return Map("Tanh", Op::kTanh, {x}); }
Tensor Erf(const Operand& x) { return Map("Erf", Op::kErf, {x}); }
Tensor Floor(const Operand& x) { return Map("Floor", Op::kFloor, {x}); }
Tensor Ceil(const Operand& x) { return Map("Ceil", Op::kCeil, {x}); }
Tensor Round(const Operand& x) { return Map("Round", Op::kRound, {x}); }

Tensor Relu(const Operand& x) {
  return Record("Relu", x, [](Recorder&, Value v) { return ir::Maximum(v, 0); });
}
Tensor Sigmoid(const Operand& x) {
  return Record("Sigmoid", x, [](Recorder&, Value v) { return ir::Sigmoid(v); });
}
Tensor Gelu(const Operand& x) {
  return Record("Gelu", x, [](Recorder&, Value v) { return ir::Gelu(v, false); });
}
Tensor Cast(const Operand& x, DType dtype) {
  if (std::holds_alternative<double>(x.value)) {
    return Record("Cast", x.site, {}, [&](Recorder& recorder, const Values&) {
      return recorder.Use(HostTensor::OfDoubles(dtype, {std::get<double>(x.value)}).Reshaped({}));
    });
  }
  return Record("Cast", x, [&](Recorder&, Value v) { return ir::Cast(v, dtype); });
}

Tensor ReduceSum(const Operand& x, const Dims& axes, bool keep) {
  return Fold("ReduceSum", Op::kReduceSum, x, axes, keep);
}
Tensor ReduceMax(const Operand& x, const Dims& axes, bool keep) {
  return Fold("ReduceMax", Op::kReduceMax, x, axes, keep);
}
Tensor ReduceMin(const Operand& x, const Dims& axes, bool keep) {
  return Fold("ReduceMin", Op::kReduceMin, x, axes, keep);
}
Tensor ReduceMean(const Operand& x, const Dims& axes, bool keep) {
  return Record("ReduceMean", x,
                [&](Recorder&, Value v) { return Squeezed(ir::Mean(v, axes), v, axes, keep); });
}
Tensor ArgMax(const Operand& x, int64_t axis, bool keep) {
  return Record("ArgMax", x, [&](Recorder&, Value v) {
    return Squeezed(ir::ArgExtreme(Op::kReduceMax, v, axis, false), v, {axis}, keep);
  });
}
Tensor CumSum(const Operand& x, int64_t axis) {
  return Record("CumSum", x,
                [&](Recorder&, Value v) { return ir::Accumulate(Op::kCumSum, v, axis); });
}
Tensor Softmax(const Operand& x, int64_t axis) {
  return Record("Softmax", x, [&](Recorder&, Value v) { return ir::Softmax(v, {axis}); });
}
Tensor LogSoftmax(const Operand& x, int64_t axis) {
  return Record("LogSoftmax", x, [&](Recorder&, Value v) { return ir::LogSoftmax(v, {axis}); });
}
Tensor LayerNorm(const Operand& x, double epsilon) {
  return Record("LayerNorm", x,
                [&](Recorder&, Value v) { return ir::Standardize(v, {-1}, epsilon); });
}
Tensor RmsNorm(const Operand& x, double epsilon) {
  return Record("RmsNorm", x,
                [&](Recorder&, Value v) { return ir::RmsNormalize(v, {-1}, epsilon); });
}

Tensor MatMul(const Operand& a, const Operand& b) {
  return Record("MatMul", a.site, {a, b}, [](Recorder& recorder, const Values& x) {
    GuardBroadcast(recorder, x[0].shape(), x[1].shape(), 2);
    return ir::MatMul(x[0], x[1]);
  });
}

Tensor Conv(const Operand& x, const Operand& weights, const Window& window, int64_t groups) {
  return Record("Conv", x.site, {x, weights}, [&](Recorder& recorder, const Values& v) {
    ir::Shape fixed;
    for (const Expr& dim : v[1].shape()) fixed.emplace_back(recorder.Integer(dim).value());
    // The node's own type may be from before those guards.
    const Value kernel =
        recorder.builder().graph()[v[1].id()].type.shape == fixed
            ? v[1]
            : recorder.builder().Add({Op::kReshape, {v[1].id()}, {{"shape", fixed}}});
    return ir::Conv(v[0], kernel, SlideOf(recorder, v[0], window), groups);
  });
}

Tensor MaxPool(const Operand& x, int64_t size, const Window& window) {
  return Record("MaxPool", x, [&](Recorder& recorder, Value v) {
    return ir::Pool(Op::kWindowMax, v, Dims(SpatialRank(v), size), SlideOf(recorder, v, window));
  });
}

Tensor AveragePool(const Operand& x, int64_t size, const Window& window) {
  return Record("AveragePool", x, [&](Recorder& recorder, Value v) {
    return ir::Pool(Op::kWindowSum, v, Dims(SpatialRank(v), size), SlideOf(recorder, v, window)) /
           std::pow(size, SpatialRank(v));
  });
}

}  // namespace weft
