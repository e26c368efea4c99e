// The order of a tensor's elements in memory. Kernels index logically, through an accessor, so
// every layout is correct; the choice decides which loads are contiguous.
#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "weft/ir/graph.h"
#include "weft/texture/scope.h"

namespace weft::compiler {

struct Layout {
  static Layout RowMajor(int rank);
  // [n, spatial..., c]
  static Layout ChannelsLast(int rank);

  // The axis that varies fastest, among those that are not 1 in `shape`; -1 if there is none.
  int InnermostAxis(const ir::Shape& shape) const;

  auto operator<=>(const Layout&) const = default;

  Dims order;  // The axes, outermost first.
  // A constant may be cut along `panel_axis` into panels of `panel` elements, so that a product
  // reads a few columns of every row side by side. [k, n] with order {1, 0} and panels of 16 along
  // n is stored as [n / 16][k][16]. The last panel is filled with zeros.
  int panel_axis = -1;
  int64_t panel = 1;
};

// A layout for each node. Channels are last in every tensor that is linked, by ops that keep their
// axes, to a convolution or a pooling. The rest are row-major.
std::vector<Layout> PreferredLayouts(const ir::Graph& graph);
// The same, but inputs and outputs are row-major, and quantised weights are in panels. With
// `whole_patches`, the points of each of Winograd's tiles lie together, which suits a cache.
std::vector<Layout> AssignLayouts(const ir::Graph& graph, int64_t panel = 1,
                                  bool whole_patches = false);

// How a tensor is kept. A buffer has its node's layout; an image has none.
struct Storage {
  DType dtype = DType::kF32;
  texture::Packing packing;

  auto operator<=>(const Storage&) const = default;
};

}  // namespace weft::compiler
