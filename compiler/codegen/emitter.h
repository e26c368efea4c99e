// Writes the code for a node's value at an index, and so fuses producers and consumers into
// whatever loops a schedule opens.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "weft/compiler/codegen/accessor.h"
#include "weft/compiler/codegen/code.h"
#include "weft/compiler/codegen/values.h"
#include "weft/compiler/decisions/context.h"
#include "weft/compiler/decisions/group.h"
#include "weft/compiler/decisions/layout.h"
#include "weft/compiler/target/profile.h"

namespace weft::compiler {

// A tensor that a kernel takes.
struct Argument {
  ir::NodeId node = kNoNode;
  Storage storage;
  // Of a constant: its value, in the shape that the kernel indexes, and the layout that it wants.
  std::optional<HostTensor> constant;
  Layout layout;

  bool operator==(const Argument&) const = default;
};

class Emitter {
 public:
  Emitter(const Context& context, const Group& group);
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;

  Code& code() { return code_; }
  const ir::Graph& graph() const { return context_.graph; }
  const Profile& profile() const { return context_.profile; }
  const Layout& layout(ir::NodeId id) const { return context_.layouts[id]; }
  const Group& group() const { return group_; }
  const ir::Node& anchor() const { return graph()[group_.anchor()]; }

  // Of a tensor that the kernel loads.
  bool IsTexture(ir::NodeId id) const { return StorageOf(id).packing.is_texture(); }
  bool IsQuantised(ir::NodeId id) const { return context_.quantised[id]; }
  bool IsHalf(ir::NodeId id) const { return StorageOf(id).dtype == DType::kF16; }
  // Whether stores need four lanes along the root's packed axis, even at its end.
  bool writes_texels() const;

  // Every index is within the node's shape, in each lane.
  Val Emit(ir::NodeId id, const Index& index);
  // Like Emit, but ignores any value that the node itself already has.
  Val Compute(ir::NodeId id, const Index& index);
  // From here on, member `id` of the group has `value`, at whatever index it is asked for.
  void Bind(ir::NodeId id, const Val& value) { bound_[id] = value; }
  // Stores the element of the root that `index` leads to. It indexes the members that come before
  // the group's first view.
  void StoreRoot(Index index);
  // Binds the anchor, and stores the root.
  void Finish(const Index& index, const Val& anchor_value);

  // For a schedule that reads back what it has written.
  Accessor Root();
  // Follows simple views to a stored tensor, and moves `index` along.
  std::optional<Accessor> Locate(ir::NodeId id, Index& index);
  // A constant, packed in `layout` at compile time.
  Accessor Constant(ir::NodeId id, const HostTensor& value, const Layout& layout);

  // A vector of zeros, stored as `like` is.
  Accessor Zeros(ir::NodeId like, int64_t count);

  // The root is the first.
  const std::vector<Argument>& arguments() const { return arguments_; }
  // The element counts of the nodes that the kernel indexes, as graph expressions.
  const std::set<Expr>& extents() const { return extents_; }
  bool uses_fp64() const { return uses_fp64_; }

 private:
  bool IsLoaded(ir::NodeId id) const {
    return context_.stored[id] && (id != group_.root() || group_.is_copy);
  }
  Storage StorageOf(ir::NodeId id) const;
  Accessor Access(ir::NodeId id);
  Accessor Add(const Argument& argument, const ir::Type& type);

  const Context& context_;
  const Group& group_;
  Code code_;
  std::vector<Argument> arguments_;
  std::map<ir::NodeId, Val> bound_;
  std::set<Expr> extents_;
  bool uses_fp64_ = false;
};

}  // namespace weft::compiler
