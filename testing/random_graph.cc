#include "weft/testing/random_graph.h"

#include <algorithm>

#include "weft/ir/body.h"
#include "weft/ir/control.h"
#include "weft/support/status.h"
#include "weft/tensor/random.h"
#include "weft/testing/random_steps.h"

namespace weft {
namespace {

using ir::Op;
using ir::Value;

class Generator {
 public:
  Generator(uint32_t seed, bool control) : dice_(seed), control_(control) {}

  absl::StatusOr<ir::Graph> Run(int length) && {
    const ir::Shape shape = {Expr::Symbol("n"), dice_.OneOf({1, 3, 8, 12, 16}), Expr::Symbol("h"),
                             Expr::Symbol("w")};
    const auto whole = static_cast<DType>(1 + dice_.Below(8));
    values_ = {builder_.Input("k", {whole, shape}), builder_.Input("y", {DType::kF32, shape}),
               builder_.Input("x", {DType::kF32, shape})};
    if (dice_.Below(3) == 0) std::ranges::reverse(values_);
    for (const Expr& dim : {shape[2], shape[3]}) builder_.Require(Ge(dim, 1), "a dim is 0");
    while (std::ssize(values_) < length + 3 && builder_.ok()) {
      const Value x = dice_.Below(6) == 0 ? dice_.OneOf(values_) : values_.back();
      const Value y = control_ && dice_.Below(5) == 0 ? Control(x) : Step(x, Like(x));
      if (IsSmall(y)) values_.push_back(y);
    }
    AddOutput("last", values_.back());
    AddOutput("other", dice_.OneOf(values_));
    WEFT_RETURN_IF_ERROR(builder_.status());
    return std::move(builder_.graph());
  }

 private:
  // Adding 1 keeps the tolerance, which is relative, from vanishing where a result cancels.
  void AddOutput(const std::string& name, Value x) {
    builder_.graph().AddOutput(name, (IsFloat(x.dtype()) ? Unary(Op::kAbs, x) + 1.0 : x).id());
  }

  bool IsSmall(Value x) const {
    Bindings dims = {{"n", 2}, {"h", 13}, {"w", 19}};
    for (const std::string& symbol : builder_.graph().symbols()) dims.emplace(symbol, 24);
    const Expr count = Product(x.shape());
    return count.size() < 100 && Evaluate(count, dims).value_or(kInt64Max) < 40000;
  }

  // An earlier value of the same type.
  Value Like(Value x) {
    std::vector<Value> alike = {x};
    std::ranges::copy_if(values_, std::back_inserter(alike),
                         [&](Value v) { return v.dtype() == x.dtype() && v.shape() == x.shape(); });
    return dice_.OneOf(alike);
  }

  Value Step(Value x, Value other) {
    if (dice_.Below(3) == 0) return RandomView(dice_, x, other);
    if (IsFloat(x.dtype())) return RandomSmoothStep(dice_, x, other);
    if (dice_.Below(6) > 0) return RandomExactStep(dice_, x, other);
    if (values_.size() % 2 == 0) return Cast(x % 5.0, DType::kF32) * 0.25;
    const DType byte = KindOf(x.dtype()) == 'i' ? DType::kI8 : DType::kU8;
    return Dequantise(Cast(x, byte), builder_.Scalar(DType::kF32, 0.125), builder_.Scalar(byte, 3),
                      {.bits = 4, .length = 2 * x.shape().back()});
  }

  Value Control(Value x) {
    const Expr count = ReadValues(
        Unary(Op::kAbs, Cast(Reduce(Op::kReduceSum, Whole(), {0, 1, 2, 3}), DType::kI64) % 3.0))[0];
    const int64_t axis = dice_.Below(x.rank());
    switch (dice_.Below(4)) {
      case 0:
        return PadAxis(x, axis, 0, Let(builder_, {Min(Max(count, 0), 2)})[0]);
      case 1:
        // The number itself depends on how many runs there have been.
        return x + Cast(Less(builder_.Dim(Draw(builder_)), 0.0), x.dtype());
      case 2:
        return If(
            builder_, count,
            [&](ir::Builder& body) { return std::vector{Reverse(Use(body, x), axis) * 2.0}; },
            [&](ir::Builder& body) { return std::vector{PadAxis(Use(body, x), axis, 1, 0)}; })[0];
      default:
        return While(builder_, count, {x},
                     [&](ir::Builder& body, const Expr& trip, const std::vector<Value>& carried) {
                       return ir::Trip{
                           1, {PadAxis(carried[0], axis, 0, 1) - Cast(body.Dim(trip), x.dtype())}};
                     })[0];
    }
  }

  // The input of integers.
  Value Whole() { return {builder_, builder_.graph().inputs()[0].node}; }

  Dice dice_;
  bool control_;
  ir::Builder builder_;
  std::vector<Value> values_;
};

}  // namespace

absl::StatusOr<ir::Graph> RandomGraph(uint32_t seed, int length, bool control) {
  return Generator(seed, control).Run(length);
}

absl::StatusOr<NamedTensors> RandomInputs(const ir::Graph& graph, const Bindings& dims) {
  NamedTensors inputs;
  for (const auto& [name, type, node, is_symbol] : graph.inputs()) {
    if (is_symbol) {
      inputs[name] = HostTensor::OfInts(DType::kI64, {dims.at(name)}).Reshaped({});
      continue;
    }
    WEFT_ASSIGN_OR_RETURN(Dims shape, Evaluator(type.shape).Evaluate(dims));
    const double most = IsInteger(type.dtype) ? 3 : 1;
    const double least = IsFloat(type.dtype) || KindOf(type.dtype) == 'i' ? -most : 0;
    WEFT_ASSIGN_OR_RETURN(inputs[name],
                          RandomTensor(type.dtype, std::move(shape), 1000 + node, least, most));
  }
  return inputs;
}

}  // namespace weft
