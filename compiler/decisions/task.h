// What a schedule is asked to compute: one group, with all that has been decided about it.
#pragma once

#include "weft/compiler/decisions/context.h"
#include "weft/compiler/decisions/group.h"
#include "weft/ir/graph.h"

namespace weft::compiler {

class Task {
 public:
  // Both outlive it.
  Task(const Context& context, const Group& group) : context_(context), group_(group) {}

  const ir::Graph& graph() const { return context_.graph; }
  const Profile& profile() const { return context_.profile; }
  const Layout& layout(ir::NodeId id) const { return context_.layouts[id]; }
  const Group& group() const { return group_; }
  const ir::Node& anchor() const { return graph()[group_.anchor()]; }
  const ir::Node& root() const { return graph()[group_.root()]; }
  // Of the anchor.
  const ir::Node& operand(int i) const { return graph()[anchor().operands[i]]; }

  // Whether the group reads the node from memory, and does not compute it.
  bool IsLoaded(ir::NodeId id) const {
    return context_.stored[id] && (id != group_.root() || group_.is_copy);
  }
  bool IsQuantised(ir::NodeId id) const { return context_.quantised[id]; }
  // These are of a tensor that the group loads, or of a view of one.
  Storage StorageOf(ir::NodeId id) const;
  bool IsTexture(ir::NodeId id) const { return StorageOf(id).packing.is_texture(); }
  bool IsHalf(ir::NodeId id) const { return StorageOf(id).dtype == DType::kF16; }
  // Whether stores need four lanes along the root's packed axis, even at its end.
  bool writes_texels() const;
  // Whether the group only stores a tensor again, in another order or place.
  bool IsCopy() const;

 private:
  const Context& context_;
  const Group& group_;
};

}  // namespace weft::compiler
