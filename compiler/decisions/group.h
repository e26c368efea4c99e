// The nodes that one schedule computes together.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "weft/compiler/decisions/attention.h"
#include "weft/compiler/decisions/layout.h"
#include "weft/ir/graph.h"

namespace weft::compiler {

// In place of a node, for a tensor that the graph does not have.
inline constexpr ir::NodeId kNoNode = -1;

// Of one of three groups that run in a row, once for each band (bands.h). In graph expressions.
struct Bands {
  enum class Place : uint8_t { kFirst, kMiddle, kLast };

  Place place = Place::kFirst;
  Expr count;
  Expr rows;  // Of one band. The last may have fewer.
  Expr all_rows;
};

// Of a kernel that makes many trips of a loop. The nodes are those of an ir::TripGraph.
struct TripKernel {
  static constexpr int kNoAxis = -1;

  Expr count;
  std::optional<ir::NodeId> counter;
  std::vector<ir::NodeId> states;
  std::vector<ir::NodeId> nexts;
  std::vector<ir::NodeId> stacks;
  std::optional<ir::NodeId> again;
  std::vector<ir::NodeId> stages;  // What else each trip stores, in order.
  // Rows never meet, as those of a batch do not, so work-groups can take them apart.
  Expr rows = 1;
  std::vector<int> row_axes;  // For each node.
  Expr work;                  // Of one trip, in multiply-adds.
};

// Where a tensor lies that has no memory of its own: in a concatenation, from this index on.
struct Home {
  ir::NodeId whole = kNoNode;
  ir::Shape corner;
};

// The nodes that give one kernel its shape, in order. The first, the anchor, picks the schedule;
// the last, the root, is what the kernel stores; nothing outside reads the others.
//
// After a product, window or scan come elementwise ops, reshapes and transposes. After a reduction
// there may first come broadcasts back to its operand's shape and more reductions of the same axes,
// which is how softmax and normalisation become one kernel. Any other anchor is its own root.
struct Group {
  ir::NodeId anchor() const { return members.front(); }
  ir::NodeId root() const { return members.back(); }
  bool IsInBands(Bands::Place place) const { return bands && bands->place == place; }

  std::vector<ir::NodeId> members;
  // If the anchor is the second product of this, the kernel computes all of it.
  std::optional<Attention> attention;
  // A stored tensor whose memory the root takes over.
  std::optional<ir::NodeId> overwrites;
  std::optional<Bands> bands;
  std::optional<TripKernel> trips;  // Then the only member is the loop's progress.

  // These are set with the storage. A copy reads its only member, and stores it again as a texture.
  bool is_copy = false;
  Storage result;
  std::map<ir::NodeId, Storage> reads;
  std::map<ir::NodeId, Home> homes;  // Of the root and the reads that have one.
  // Of a concatenation that is a home: its other operands, with where they start.
  using Parts = std::vector<std::pair<ir::NodeId, Expr>>;
  std::optional<Parts> parts_to_copy;
};

}  // namespace weft::compiler
