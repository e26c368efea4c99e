// Fourier transforms and their windows.
#include <bit>
#include <cmath>
#include <numbers>
#include <vector>

#include "weft/importer/call.h"

namespace weft::onnx {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

// A short transform is quicker as a product with a table. A fast one takes several times as long
// at a length that is no power of two, so there the table may be larger.
constexpr int64_t kLargestTable = 1 << 18;
constexpr int64_t kLargestTableForPowerOfTwo = 1 << 15;

// [samples, real or imaginary, bins, real or imaginary], as a matrix.
HostTensor RootsOfUnity(int64_t samples, int64_t parts, int64_t length, int64_t bins, bool inverse,
                        DType dtype) {
  std::vector<double> table;
  for (int64_t row = 0; row < samples * parts; ++row) {
    for (int64_t bin = 0; bin < bins; ++bin) {
      const int64_t phase = row / parts * bin % length;
      const double angle =
          (inverse ? kTurn : -kTurn) * static_cast<double>(phase) / static_cast<double>(length);
      const double cos = std::cos(angle);
      // The sine of half a turn is exactly 0, so that a real signal's last bin has a definite
      // phase.
      const double sin = 2 * phase % length == 0 ? 0 : std::sin(angle);
      table.push_back(row % parts == 0 ? cos : -sin);
      table.push_back(row % parts == 0 ? sin : cos);
    }
  }
  return HostTensor::OfDoubles(dtype, table).Reshaped({samples * parts, bins * 2});
}

// The primitive, or a product that gives the same.
Value Transform(Value x, const Expr& length, const Expr& bins, bool inverse) {
  ir::Builder& builder = x.builder();
  const Expr depth = x.dim(-2) * x.dim(-1);
  const std::optional<Dims> sizes = ir::StaticDims({x.dim(-2), x.dim(-1), length, bins});
  if (!builder.ok() || !sizes || !IsFloat(x.dtype()) || x.dim(-1).constant() > 2 || depth == 0 ||
      (depth * bins * 2).AsConstant().value_or(kInt64Max) >
          (std::has_single_bit<uint64_t>(length.constant()) ? kLargestTableForPowerOfTwo
                                                            : kLargestTable)) {
    return builder.Add(
        {.op = Op::kFourier,
         .operands = {x.id()},
         .attrs = {{"length", {length}}, {"bins", {bins}}, {"inverse", {inverse ? 1 : 0}}}});
  }
  const Value table = builder.Constant(
      RootsOfUnity((*sizes)[0], (*sizes)[1], (*sizes)[2], (*sizes)[3], inverse, x.dtype()));
  return ReshapeAxes(MatMul(ReshapeAxes(x, x.rank() - 2, 2, {depth}), table), x.rank() - 2, 1,
                     {bins, 2});
}

// Of [..., samples, 1 or 2], taken as `length` long. Gives the first `bins`, as [..., bins, 2].
Value Fourier(Value x, const Expr& length, const Expr& bins, bool inverse,
              std::optional<Value> weights = std::nullopt) {
  ir::Builder& builder = x.builder();
  const Expr samples = Min(x.dim(-2), length);
  x = SliceAxis(x, -2, 0, samples);
  if (weights) x = x * Unsqueeze(SliceAxis(*weights, 0, 0, samples), 1);
  const Value y = Transform(x, length, bins, inverse);
  return inverse ? y / Cast(builder.Dim(length), x.dtype()) : y;
}

Value Dft(Call& call) {
  ir::Builder& builder = call.builder();
  const int64_t axis = call[0].Axis(call.opset() < 20  ? call.Int("axis", 1)
                                    : call.HasInput(2) ? call.OneInt(2)
                                                       : -2);
  const Value x = MoveAxis(call[0], axis, -2);
  const bool inverse = call.Int("inverse", 0) != 0;
  const bool one_sided = call.Int("onesided", 0) != 0;
  const bool to_real = inverse && one_sided;
  const Expr length = call.HasInput(1) ? call.Size(1) : to_real ? 2 * x.dim(-2) - 2 : x.dim(-2);
  builder.Require(Ge(length, 1), "the transform is empty");
  const Expr half = FloorDiv(length, 2) + 1;
  if (!to_real) return MoveAxis(Fourier(x, length, one_sided ? half : length, inverse), -2, axis);
  // A bin stands for its mirror image too, unless it is its own.
  const Value bins = builder.Iota(Min(x.dim(-2), half));
  const Value weights = 2.0 - Cast(Equal(bins * 2.0 % builder.Dim(length), 0.0), x.dtype());
  return MoveAxis(
      SliceAxis(Fourier(SliceAxis(x, -2, 0, bins.dim(0)), length, length, true, weights), -1, 0, 1),
      -2, axis);
}

Value Stft(Call& call) {
  ir::Builder& builder = call.builder();
  const Value signal = call[0].rank() == 2 ? Unsqueeze(call[0], 2) : call[0];
  const Expr step = call.Size(1);
  const Expr length = call.HasInput(2) ? call[2].dim(0) : call.Size(3);
  builder.Require(Ge(step, 1), "frame_step is not positive");
  builder.Require(Ge(length, 1), "the frame is empty");
  const Value frames = Unsqueeze(builder.Iota(FloorDiv(signal.dim(1) - length, step) + 1), 1);
  const Value starts = frames * builder.Dim(step);
  return Fourier(Take(signal, starts + builder.Iota(length), 1), length,
                 call.Int("onesided", 1) != 0 ? FloorDiv(length, 2) + 1 : length, false,
                 call.HasInput(2) ? std::optional(call[2]) : std::nullopt);
}

// A triangle for each band, whose corners are evenly spaced in mels.
Value MelWeightMatrix(Call& call) {
  ir::Builder& builder = call.builder();
  const Expr bands = call.Size(0);
  const Expr length = call.Size(1);
  const auto real = [&](int i) { return Cast(Reshape(call[i], {}), DType::kF32); };
  const auto mels = [&](int i) { return Unary(Op::kLog, real(i) / 700.0 + 1.0); };
  const Value low = mels(3);
  const Value step = (mels(4) - low) / (real(0) + 2.0);
  const Value hertz =
      (Unary(Op::kExp, Cast(builder.Iota(bands + 2), DType::kF32) * step + low) - 1.0) * 700.0;
  const Value scaled = hertz * (real(1) + 1.0);
  const Value corners = Unary(Op::kFloor, Maximum(scaled / real(2), 0.0));
  const Value bin = Unsqueeze(Cast(builder.Iota(FloorDiv(length, 2) + 1), DType::kF32), 1);
  const Value peak = SliceAxis(corners, 0, 1, bands);
  const Value rise = peak - SliceAxis(corners, 0, 0, bands);
  const Value run = Select(Less(bin, peak), rise, SliceAxis(corners, 0, 2, bands) - peak);
  const Value distance = Unary(Op::kAbs, bin - peak);
  return Cast(Maximum(1.0 - distance / Maximum(run, 1.0), 0.0),
              call.ElementType("output_datatype", DType::kF32));
}

Value CosineWindow(Call& call, double a0, double a1, double a2) {
  ir::Builder& builder = call.builder();
  const Expr size = call.Size(0);
  const Value period =
      Cast(builder.Dim(call.Int("periodic", 1) != 0 ? size : size - 1), DType::kF32);
  const Value angle = Cast(builder.Iota(size), DType::kF32) * kTurn / period;
  const Value first = a0 - Unary(Op::kCos, angle) * a1;
  return Cast(first + Unary(Op::kCos, angle * 2.0) * a2,
              call.ElementType("output_datatype", DType::kF32));
}

}  // namespace

Lowerings SignalLowerings() {
  return {{"BlackmanWindow", [](Call& c) { return CosineWindow(c, 0.42, 0.5, 0.08); }},
          {"DFT", Dft},
          {"HammingWindow", [](Call& c) { return CosineWindow(c, 25.0 / 46, 21.0 / 46, 0); }},
          {"HannWindow", [](Call& c) { return CosineWindow(c, 0.5, 0.5, 0); }},
          {"MelWeightMatrix", MelWeightMatrix},
          {"STFT", Stft}};
}

}  // namespace weft::onnx
