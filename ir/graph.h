// A tensor program with symbolic shapes.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/ir/op.h"
#include "weft/symbolic/facts.h"
#include "weft/symbolic/signature.h"
#include "weft/tensor/host_tensor.h"

namespace weft::ir {

inline constexpr int kMaxRank = 12;
// Of one graph, its bodies aside.
inline constexpr int kMaxNodes = 4'000'000;
// Of bodies within bodies.
inline constexpr int kMaxNesting = 16;

// A position in Graph::nodes(). A node has one result, so this names a tensor too.
using NodeId = int;
using Shape = std::vector<Expr>;
using Attrs = std::map<std::string, std::vector<Expr>>;

struct Type {
  DType dtype = DType::kF32;
  Shape shape;

  int rank() const { return static_cast<int>(shape.size()); }
  bool operator==(const Type&) const = default;
};

// "f32[batch, 3]"
std::string ToString(const Type& type);
Shape ToShape(absl::Span<const int64_t> dims);
// Empty if any expression is not constant.
std::optional<Dims> StaticDims(absl::Span<const Expr> shape);

class Graph;

struct Node {
  // These are for attributes that the op's typing rule has accepted; `ints` for constant ones.
  const std::vector<Expr>& attr(const std::string& key) const { return attrs.at(key); }
  Dims ints(const std::string& key) const;

  Op op = Op::kConst;
  std::vector<NodeId> operands;  // Positions: one tensor may fill several.
  Attrs attrs;
  Type type;           // Given for sources, and the dtype for kCast; else inferred.
  HostTensor value;    // Of a kConst.
  std::string name;    // Of the tensor, for people. It need not be unique.
  std::string origin;  // Where the node came from, for errors.
  std::string layer;   // The name of the model's node that it is part of.
  // Of a control op: the symbols that it gives values, and the graphs that it runs.
  std::vector<std::string> binds;
  std::vector<std::shared_ptr<const Graph>> bodies;

  uint32_t marks = 0;  // For what an analysis finds. Passes keep them, and the text form does not.
};

Node ConstantNode(HostTensor value);

struct Input {
  std::string name;
  Type declared;  // Unlike the node's type, this keeps symbols that were unified with others.
  NodeId node = 0;
  bool is_symbol = false;  // An int64 scalar, whose value is that of the symbol with its name.

  bool operator==(const Input&) const = default;
};

struct Output {
  std::string name;
  NodeId node = 0;
};

// Nodes come after their operands, and each is well typed under `facts`: there is no way to add one
// that is not.
class Graph {
 public:
  // Each dim is a symbol, or an expression over those of earlier inputs, and is at least 0.
  absl::StatusOr<NodeId> AddInput(const std::string& name, const Type& type);
  // An int64 scalar that gives the symbol `name` its value, which may be negative.
  absl::StatusOr<NodeId> AddSymbolInput(const std::string& name);
  // Simplifies the attributes and infers the type. What the op needs and the facts do not prove is
  // required.
  absl::StatusOr<NodeId> Add(Node node);
  void AddOutput(const std::string& name, NodeId node) { outputs_.push_back({name, node}); }
  void ClearOutputs() { outputs_.clear(); }

  // Unless `condition` is provable, makes it a check at run time, and from here on a fact. Fails
  // with `message` if it is provably false.
  absl::Status Require(const Condition& condition, absl::FunctionRef<std::string()> message);

  void SetName(NodeId id, const std::string& name) { nodes_[id].name = name; }
  void SetMarks(NodeId id, uint32_t marks) { nodes_[id].marks = marks; }

  int size() const { return static_cast<int>(nodes_.size()); }
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  const std::vector<Node>& nodes() const { return nodes_; }
  const std::vector<Input>& inputs() const { return inputs_; }
  const std::vector<Output>& outputs() const { return outputs_; }
  const std::vector<Check>& checks() const { return checks_; }
  bool has_control() const { return last_control_ != kStart; }
  const Facts& facts() const { return facts_; }
  // Those that have a value.
  const std::set<std::string>& symbols() const { return symbols_; }

 private:
  friend class GraphAccess;
  static constexpr NodeId kStart = -1;

  std::vector<Node> nodes_;
  std::vector<Input> inputs_;
  std::vector<Output> outputs_;
  std::vector<Check> checks_;
  Facts facts_;
  std::set<std::string> symbols_;
  std::vector<bool> is_static_;
  std::vector<NodeId> check_follows_;  // The control op before each check.
  NodeId last_control_ = kStart;

  int depth_ = 0;
  std::shared_ptr<int64_t> fresh_symbols_ = std::make_shared<int64_t>(0);
};

// Checks what Graph's methods cannot: that there are outputs, with distinct names and valid nodes,
// that every symbol is an input's dim, and that each node's type follows from the final facts.
absl::Status Verify(const Graph& graph);

}  // namespace weft::ir
