// What the compiler has found that a node's value tolerates, as bits of the node's marks.
#pragma once

#include <cstdint>

#include "weft/ir/graph.h"

namespace weft::ir {

struct Rounding {
  uint32_t marks() const { return (half ? 1U : 0U) | (winograd ? 2U : 0U) | (exact ? 4U : 0U); }

  bool half = false;      // It may be stored as float16.
  bool winograd = false;  // It may be computed by Winograd's algorithm.
  bool exact = false;     // Its last bit matters, so a device's own division is not enough.
};

inline Rounding RoundingOf(const Node& node) {
  return {(node.marks & 1U) != 0, (node.marks & 2U) != 0, (node.marks & 4U) != 0};
}

}  // namespace weft::ir
