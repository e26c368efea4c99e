// The geometry of a convolution or a pooling.
#pragma once

#include "weft/compiler/codegen/emitter.h"

namespace weft::compiler {

struct SlideGeometry {
  // Of the task's anchor, in graph expressions.
  explicit SlideGeometry(const Task& task) {
    const ir::Node& node = task.anchor();
    const ir::Shape& shape = task.operand(0).type.shape;
    if (node.op == ir::Op::kConv) {
      window.assign(task.operand(1).type.shape.begin() + 2, task.operand(1).type.shape.end());
    } else {
      window = node.attr("window");
    }
    strides = node.attr("strides");
    dilations = node.attr("dilations");
    low = node.attr("low");
    input.assign(shape.begin() + 2, shape.end());
    for (int i = 0; i < rank(); ++i)
      padded.push_back(task.graph().facts().Simplify(low[i]) != 0 || node.attr("high")[i] != 0);
  }

  // The same, in expressions of that kernel.
  SlideGeometry In(Code& code) const {
    SlideGeometry slide = *this;
    slide.low = code.Sizes(low);
    slide.input = code.Sizes(input);
    return slide;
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
