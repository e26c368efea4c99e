#include "weft/compiler/decisions/concat_in_place.h"

#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "weft/ir/op_kind.h"
#include "weft/ir/queries.h"

namespace weft::compiler {
namespace {

using ir::Node;
using ir::NodeId;
using ir::Op;

// The whole takes its memory from when its first part is made. A part that is made more groups
// earlier than this, such as a U-Net's skip, is copied instead.
constexpr size_t kMostGroupsAhead = 12;

// The tensor that the operands from number `first` on are, and how many it takes: slices in a row
// may make up the one that they were split from.
std::pair<NodeId, size_t> PartAt(const Context& context, const Node& concat, size_t first) {
  const int64_t axis = concat.ints("axis")[0];
  const Node& slice = context.graph[concat.operands[first]];
  if (slice.op != Op::kSlice) return {concat.operands[first], 1};
  const NodeId source = slice.operands[0];
  const ir::Shape& shape = context.graph[source].type.shape;
  ir::Shape starts(shape.size(), 0);
  for (size_t i = first; i < concat.operands.size(); ++i) {
    const Node& next = context.graph[concat.operands[i]];
    if (next.op != Op::kSlice || next.operands[0] != source || next.attr("starts") != starts ||
        next.attr("steps") != ir::Shape(shape.size(), 1))
      break;
    ir::Shape covered = next.type.shape;
    covered[axis] = starts[axis] = starts[axis] + covered[axis];
    if (covered == shape) return {source, i + 1 - first};
  }
  return {concat.operands[first], 1};
}

// Whether the group stores each element of its root once, and nothing else.
bool StoresPlainly(const Node& anchor) {
  const ir::OpKind kind = KindOf(anchor.op);
  return kind == ir::OpKind::kContraction || kind == ir::OpKind::kWindow ||
         kind == ir::OpKind::kElementwise;
}

}  // namespace

void ConcatenateInPlace(const Context& context, std::vector<Group>& groups) {
  const ir::Graph& graph = context.graph;
  std::map<NodeId, size_t> writers;
  std::map<NodeId, Home> homes;
  for (size_t at = 0; at < groups.size(); ++at) {
    Group& group = groups[at];
    const NodeId whole = group.root();
    const Node& concat = graph[whole];
    writers[whole] = at;
    if (concat.op != Op::kConcat) continue;
    const auto can_move = [&](NodeId part) {
      const auto writer = writers.find(part);
      if (writer == writers.end() || at - writer->second > kMostGroupsAhead) return false;
      const Group& maker = groups[writer->second];
      return StoresPlainly(graph[maker.anchor()]) && maker.result == group.result &&
             context.layouts[part] == context.layouts[whole] && !homes.contains(part) &&
             !IsOutput(graph, part);
    };
    const int64_t axis = concat.ints("axis")[0];
    ir::Shape corner(concat.type.rank(), 0);
    Group::Parts rest;
    bool is_home = false;
    for (size_t i = 0; i < concat.operands.size();) {
      auto [part, count] = PartAt(context, concat, i);
      if (can_move(part)) {
        homes[part] = {whole, corner};
        is_home = true;
      } else {
        part = concat.operands[i];
        count = 1;
        rest.emplace_back(part, corner[axis]);
      }
      corner[axis] = corner[axis] + graph[part].type.shape[axis];
      i += count;
    }
    if (is_home) group.parts_to_copy = std::move(rest);
  }
  // Nothing may write over a part, nor over a whole whose parts are still to be read.
  std::set<NodeId> in_use;
  for (Group& group : std::views::reverse(groups)) {
    if (homes.contains(group.root())) group.homes.insert(*homes.find(group.root()));
    for (const auto& [id, storage] : group.reads) {
      if (!homes.contains(id)) continue;
      group.homes.insert(*homes.find(id));
      in_use.insert(homes.at(id).whole);
    }
    if (group.overwrites && (homes.contains(group.root()) || homes.contains(*group.overwrites) ||
                             in_use.contains(*group.overwrites)))
      group.overwrites.reset();
  }
}

}  // namespace weft::compiler
