// How a schedule moves through its result and its weights, which decides whether they can be
// textures. A texel holds four neighbours along one axis, and is read and written whole.
#pragma once

#include <optional>

#include "weft/tensor/host_tensor.h"

namespace weft::compiler {

struct AccessPattern {
  static constexpr int kNoAxis = -1;   // Its stores have no lanes that could fill a texel.
  static constexpr int kAnyAxis = -2;  // It lays them along whichever axis is packed.

  struct Weights {
    int axis = 0;  // Along which it loads vectors.
    Dims window;   // Of a convolution.
    bool can_be_texture = true;
  };

  int lane_axis = kNoAxis;         // The axis of the anchor that its stores have their lanes along.
  bool reads_result = false;       // No kernel may read and write one image.
  std::optional<Weights> weights;  // Of the anchor's second operand, if that is a constant.
};

}  // namespace weft::compiler
