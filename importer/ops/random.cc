// Random numbers, from a hash of the position and a key. With a seed, the key is made of that and
// of the count of the session's earlier draws, so each run differs and each session gives the same
// runs. Without one, it is random.
#include <bit>
#include <numbers>

#include "weft/importer/call.h"
#include "weft/ir/composites.h"
#include "weft/ir/control.h"

namespace weft::onnx {
namespace {

// The finaliser of MurmurHash3.
Value Mix(Value x) {
  x = (x ^ (x / 0x1p16)) * 0x85ebca6b;
  x = (x ^ (x / 0x1p13)) * 0xc2b2ae35;
  return x ^ (x / 0x1p16);
}

// Within (0, 1).
Value Uniform(ir::Builder& builder, const Shape& shape, std::optional<double> seed) {
  const Expr draw = Draw(builder, seed.has_value());
  const auto word = [&](const Expr& e) { return Cast(builder.Dim(e), DType::kU32); };
  Value key = word(draw);
  if (seed) key = Mix(Mix(key + 1.0) ^ std::bit_cast<uint32_t>(static_cast<float>(*seed)));
  const Value second_key = seed ? key : word(FloorDiv(draw, int64_t{1} << 32));
  const Value hash = Mix(Mix(Cast(builder.Iota(Product(shape)), DType::kU32) + key) ^ second_key);
  return Reshape((Cast(hash / 0x1p9, DType::kF32) + 0.5) * 0x1p-23, shape);
}

Value Random(Call& call, bool normal) {
  const bool like = call.HasInput(0);
  const Shape shape = like ? call[0].shape() : ir::ToShape(call.IntList("shape"));
  const DType dtype = call.ElementType("dtype", like ? call[0].dtype() : DType::kF32);
  const auto draw = [&] { return Uniform(call.builder(), shape, call.Seed(/*is_float=*/true)); };
  if (!normal) {
    const double low = call.Float("low", 0);
    return Cast(draw() * (call.Float("high", 1) - low) + low, dtype);
  }
  const Value radius = Unary(Op::kSqrt, Unary(Op::kLog, draw()) * -2.0);
  const Value standard = radius * Unary(Op::kCos, draw() * (2 * std::numbers::pi));
  return Cast(standard * call.Float("scale", 1) + call.Float("mean", 0), dtype);
}

Value Bernoulli(Call& call) {
  const Value draw =
      Cast(Uniform(call.builder(), call[0].shape(), call.Seed(/*is_float=*/true)), call[0].dtype());
  return Cast(Less(draw, call[0]), call.ElementType("dtype", call[0].dtype()));
}

// Takes the greatest of the logits with Gumbel noise.
Value Multinomial(Call& call) {
  const Value logits = Unsqueeze(Cast(call[0], DType::kF32), 1);
  const Value draw =
      Uniform(call.builder(), {logits.dim(0), call.Int("sample_size", 1), logits.dim(2)},
              call.Seed(/*is_float=*/true));
  const Value chosen =
      ArgExtreme(Op::kReduceMax, logits - Unary(Op::kLog, -Unary(Op::kLog, draw)), 2, false);
  return Cast(Pick(chosen, 2, 0), call.ElementType("dtype", DType::kI32));
}

Results Dropout(Call& call) {
  ir::Builder& builder = call.builder();
  const Value x = call[0];
  call.Ignore("ratio");
  const std::optional<double> seed = call.Seed(/*is_float=*/false);
  if (!call.HasInput(2) || call.Constant(2) == HostTensor::OfInts(DType::kBool, {0}).Reshaped({}))
    return std::vector{x, builder.Full(x.shape(), call.opset() < 10 ? x.dtype() : DType::kBool, 1)};
  const Value given =
      call.HasInput(1) ? Cast(call[1], DType::kF32) : builder.Scalar(DType::kF32, 0.5);
  const Value ratio = given * Cast(call[2], DType::kF32);
  const Value kept = LessEqual(ratio, Uniform(builder, x.shape(), seed));
  return std::vector{x * Cast(Cast(kept, DType::kF32) / (1.0 - ratio), x.dtype()), kept};
}

}  // namespace

Lowerings RandomLowerings() {
  const auto normal = [](Call& c) { return Random(c, true); };
  const auto uniform = [](Call& c) { return Random(c, false); };
  return {{"Bernoulli", Bernoulli},      {"Dropout", Dropout},         {"Multinomial", Multinomial},
          {"RandomNormal", normal},      {"RandomNormalLike", normal}, {"RandomUniform", uniform},
          {"RandomUniformLike", uniform}};
}

}  // namespace weft::onnx
