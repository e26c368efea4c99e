// Estimates how large float values are, from the inputs forwards, to find those that a half cannot
// hold.
#pragma once

#include <vector>

#include "weft/ir/graph.h"

namespace weft::compiler {

// A model's inputs are taken to be near 1, and a trained layer to keep the size of what it is
// given. A dynamic dim counts as 2^20, so that what grows with one is too large, and what is
// divided by it again is not.
struct Magnitude {
  // With room to spare on both sides, since it is an estimate.
  bool FitsHalf() const { return !unbounded && scale >= 0x1p-10 && scale <= 0x1p10; }

  double scale = 1;
  // It is a sum, a power or an exponential, which data of the usual size can make overflow.
  bool unbounded = false;
};

// For each node, given those of the graph's inputs.
std::vector<Magnitude> EstimateMagnitudes(const ir::Graph& graph,
                                          const std::vector<Magnitude>& inputs);

// Whether a constant's elements keep most of their precision as halves.
bool FitsHalf(const HostTensor& constant);

}  // namespace weft::compiler
