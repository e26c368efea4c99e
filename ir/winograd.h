// Winograd's minimal filtering for 3x3 windows: y = Output (Weights g Weights' * Input d Input')
// Output' for a patch d, with `*` elementwise.
#pragma once

#include <cstdint>
#include <vector>

namespace weft::ir {

struct WinogradMatrices {
  using Matrix = std::vector<std::vector<double>>;

  Matrix input;    // [patch, patch]
  Matrix weights;  // [patch, 3]
  Matrix output;   // [tile, patch]
};

// `tile` is 2 or 4, and a patch is 2 more.
const WinogradMatrices& WinogradFor(int64_t tile);

}  // namespace weft::ir
