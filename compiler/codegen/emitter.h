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
#include "weft/compiler/decisions/layout.h"
#include "weft/compiler/decisions/task.h"

namespace weft::compiler {

// A constant in the form that a kernel wants.
struct WeightLayout {
  Dims dims;  // The shape that the kernel indexes it as.
  Layout layout;
};

// The tensors that a schedule adds to those of the graph.
struct ScheduleTensors {
  std::map<ir::NodeId, WeightLayout> weights;
  // Row-major buffers, which carry values from one launch to a later one. Shapes are graph
  // expressions.
  std::vector<ir::Type> temporaries;
};

// A tensor that a kernel takes.
struct Argument {
  ir::NodeId node = kNoNode;
  Storage storage;
  // Of a constant: its value, in the shape that the kernel indexes, and the layout that it wants.
  std::optional<HostTensor> constant;
  Layout layout;
  std::optional<int> temporary;  // Its number, if it is one.

  bool operator==(const Argument&) const = default;
};

class Emitter : public Task {
 public:
  // For a kernel over `grid` that writes the temporary `output`, or else the group's root.
  Emitter(const Task& task, const ScheduleTensors& tensors, Grid grid, std::optional<int> output);
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;

  Code& code() { return code_; }

  // Every index is within the node's shape, in each lane.
  Val Emit(ir::NodeId id, const Index& index);
  // Like Emit, but ignores any value that the node itself already has.
  Val Compute(ir::NodeId id, const Index& index);
  // From here on, member `id` of the group has `value`, at whatever index it is asked for.
  void Bind(ir::NodeId id, const Val& value) { bound_[id] = value; }
  // Stores the element of the root that `index` leads to. It indexes the members that come before
  // the group's first view.
  void StoreRoot(const Index& index);
  // The two halves of that: the root's index, and its value.
  Index RootIndex(Index index);
  Val RootValue(Index index);
  // Binds the anchor, and stores the root.
  void Finish(const Index& index, const Val& anchor_value);

  // For a schedule that reads back what it has written.
  Accessor Root();
  // Follows simple views to a stored tensor, and moves `index` along.
  std::optional<Accessor> Locate(ir::NodeId id, Index& index);
  // A constant that the schedule has given a layout.
  Accessor Weights(ir::NodeId id);
  // The one that the kernel writes, or one that an earlier launch has.
  Accessor Temporary(int number);
  // A vector of zeros, stored as `like` is.
  Accessor Zeros(ir::NodeId like, int64_t count);

  // The kernel writes the first.
  const std::vector<Argument>& arguments() const { return arguments_; }
  // The element counts of the nodes that the kernel indexes, as graph expressions.
  const std::set<Expr>& extents() const { return extents_; }
  bool uses_fp64() const { return uses_fp64_; }

 private:
  Accessor Constant(ir::NodeId id, const HostTensor& value, const Layout& layout);
  Accessor Access(ir::NodeId id);
  Accessor Stored(ir::NodeId id, Storage storage);
  Accessor Add(const Argument& argument, const ir::Type& type);

  const ScheduleTensors& tensors_;
  Code code_;
  std::vector<Argument> arguments_;
  std::map<ir::NodeId, Val> bound_;
  std::set<Expr> extents_;
  bool uses_fp64_ = false;
};

}  // namespace weft::compiler
