#include "weft/importer/ops/geometry.h"

#include <algorithm>

namespace weft::onnx {

Geometry ReadGeometry(Call& call, const Shape& window, std::optional<int64_t> image_rank) {
  const size_t rank = window.size();
  Geometry g = {window,
                {call.IntList("strides", Dims(rank, 1)), call.IntList("dilations", Dims(rank, 1))},
                call.String("auto_pad", "NOTSET")};
  Dims pads = call.IntList("pads", Dims(2 * rank, 0));
  const auto positive = [&](const Dims& list) {
    return list.size() == rank &&
           std::ranges::all_of(list, [](int64_t n) { return n > 0 && n <= INT32_MAX; });
  };
  if (rank == 0 || image_rank.value_or(call[0].rank()) != std::ssize(window) + 2 ||
      pads.size() != 2 * rank || !positive(ir::StaticDims(window).value_or(Dims(rank, 1))) ||
      !positive(g.slide.strides) || !positive(g.slide.dilations)) {
    call.Fail("the kernel shape, strides, dilations or pads do not suit an input of rank ",
              call[0].rank());
  }
  if (!g.same() && g.auto_pad != "VALID" && g.auto_pad != "NOTSET" && !g.auto_pad.empty()) {
    call.Fail("unknown auto_pad ", g.auto_pad);
  }
  if (!call.ok()) return {};
  if (g.auto_pad == "VALID") std::ranges::fill(pads, 0);
  g.slide.low.assign(pads.begin(), pads.begin() + g.rank());
  g.slide.high.assign(pads.begin() + g.rank(), pads.end());
  return g;
}

Shape Spatial(Value x) {
  const Shape shape = x.shape();
  return {shape.begin() + std::min(x.rank(), 2), shape.end()};
}

ir::Slide Padded(const Geometry& g, Value x, bool ceil_mode) {
  ir::Slide slide = g.slide;
  for (int i = 0; i < g.rank(); ++i) {
    if (g.same()) {
      slide.low[i] = g.LowHalf(Max(g.Reach(i) - 1 - Mod(x.dim(i + 2) - 1, slide.strides[i]), 0));
      slide.high[i] = g.Reach(i) - 1 - slide.low[i];
    } else if (ceil_mode) {
      // No window starts in the padding.
      slide.high[i] = Min(slide.high[i] + slide.strides[i] - 1, g.Reach(i) - 1);
    }
  }
  return slide;
}

Shape Positions(const Geometry& g, const ir::Slide& slide, const Shape& image) {
  Shape positions;
  for (int i = 0; i < g.rank(); ++i)
    positions.push_back(
        FloorDiv(slide.low[i] + image[i] + slide.high[i] - g.Reach(i), slide.strides[i]) + 1);
  return positions;
}

Value TapOffsets(ir::Builder& builder, const Shape& window, const ir::Slide& slide,
                 const Shape& image, const Shape& positions, bool first_fastest) {
  const int rank = static_cast<int>(window.size());
  Value offset = builder.Dim(0);
  Value inside = builder.Scalar(DType::kBool, 1);
  for (int n = 0; n < rank; ++n) {
    const int i = first_fastest ? rank - 1 - n : n;
    const Value tap =
        AlongAxis(builder.Iota(window[i]), i, 2 * rank) * static_cast<double>(slide.dilations[i]);
    const Value start = AlongAxis(builder.Iota(positions[i]), rank + i, 2 * rank) *
                        static_cast<double>(slide.strides[i]);
    const Value at = tap + start - builder.Dim(slide.low[i]);
    const Value dim = builder.Dim(image[i]);
    inside = inside & LessEqual(0.0, at);
    inside = inside & Less(at, dim);
    offset = offset * dim + at;
  }
  return Reshape(Select(inside, offset, builder.Dim(-1)), {Product(window), Product(positions)});
}

}  // namespace weft::onnx
