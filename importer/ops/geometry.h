// Where a window lies as it slides, by the attributes that convolutions and poolings share.
#pragma once

#include <optional>
#include <string>

#include "weft/importer/call.h"

namespace weft::onnx {

struct Geometry {
  Shape window;
  ir::Slide slide;  // With the pads as written.
  std::string auto_pad;

  int rank() const { return static_cast<int>(window.size()); }
  Dims StaticWindow() const { return ir::StaticDims(window).value_or(Dims()); }
  Expr Reach(int i) const { return (window[i] - 1) * slide.dilations[i] + 1; }
  bool same() const { return auto_pad == "SAME_UPPER" || auto_pad == "SAME_LOWER"; }
  Expr LowHalf(const Expr& total) const {
    return auto_pad == "SAME_UPPER" ? FloorDiv(total, 2) : CeilDiv(total, 2);
  }
};

// Has rank 0 after an error.
Geometry ReadGeometry(Call& call, const Shape& window,
                      std::optional<int64_t> image_rank = std::nullopt);

Shape Spatial(Value x);

// Padding past the last window changes nothing. Each case below adds as much of that as makes the
// total constant, which keeps the result's dims simple.
ir::Slide Padded(const Geometry& g, Value x, bool ceil_mode);

Shape Positions(const Geometry& g, const ir::Slide& slide, const Shape& image);

// For each output position of each tap, [taps, positions]: where it is in one channel of `image`,
// with the first axis or the last varying fastest, or -1 in the padding.
Value TapOffsets(ir::Builder& builder, const Shape& window, const ir::Slide& slide,
                 const Shape& image, const Shape& positions, bool first_fastest = false);

}  // namespace weft::onnx
