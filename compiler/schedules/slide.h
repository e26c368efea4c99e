// The geometry of a convolution or a pooling, in kernel expressions.
#pragma once

#include "weft/compiler/codegen/emitter.h"

namespace weft::compiler {

struct SlideGeometry {
  // Of the emitter's anchor.
  explicit SlideGeometry(Emitter& emitter) {
    const ir::Node& node = emitter.anchor();
    const ir::Shape& shape = emitter.graph()[node.operands[0]].type.shape;
    if (node.op == ir::Op::kConv) {
      const ir::Shape& weights = emitter.graph()[node.operands[1]].type.shape;
      window.assign(weights.begin() + 2, weights.end());
    } else {
      window = node.attr("window");
    }
    strides = node.attr("strides");
    dilations = node.attr("dilations");
    low = emitter.code().Sizes(node.attr("low"));
    input = emitter.code().Sizes({shape.begin() + 2, shape.end()});
    for (int i = 0; i < rank(); ++i) padded.push_back(low[i] != 0 || node.attr("high")[i] != 0);
  }

  int rank() const { return static_cast<int>(window.size()); }
  // Where a tap of the window of output position `output` lies in the input, along one axis.
  Expr Source(int axis, const Expr& output, const Expr& tap) const {
    return output * strides[axis] + tap * dilations[axis] - low[axis];
  }

  // One of each for every spatial axis.
  Index window;
  Index strides;
  Index dilations;
  Index low;
  Index input;
  std::vector<bool> padded;
};

}  // namespace weft::compiler
