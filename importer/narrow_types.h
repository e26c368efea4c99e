// ONNX's element types that Weft has no dtype for: integers and floats of a few bits. A tensor of
// one is a tensor of a wider dtype, whose elements are all values of the narrow type.
#pragma once

#include <cstdint>

#include "weft/ir/builder.h"

namespace weft::onnx {

struct NarrowType {
  // What the codes with all bits of the exponent set, or with the sign alone, stand for.
  enum class Specials : uint8_t { kNone, kIeee, kLastIsNaN, kMinusZeroIsNaN };

  int64_t number;  // ONNX's.
  DType wide;
  int bits;
  // Of a float.
  int mantissa = 0;
  int bias = 0;
  Specials specials = Specials::kNone;
};

// Null for any other type.
const NarrowType* FindNarrowType(int64_t onnx_type);

double Decode(const NarrowType& type, uint32_t code);
// The same in a graph, for a tensor of bytes that are 8-bit floats.
ir::Value Decode(const NarrowType& type, ir::Value codes);

// The nearest value of the type. Beyond its range that is the greatest if `saturate`, and else what
// ONNX's Cast gives.
ir::Value RoundTo(const NarrowType& type, ir::Value x, bool saturate);

}  // namespace weft::onnx
