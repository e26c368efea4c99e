// What defines an op: its name, its typing rule and its reference semantics.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/ir/graph.h"
#include "weft/ir/op_kind.h"
#include "weft/support/status.h"
#include "weft/symbolic/text.h"

namespace weft::ir {

// What a typing rule sees of a node that is being added.
class Inference {
 public:
  Inference(Graph& graph, const Node& node) : graph_(graph), node_(node) {}

  const Node& node() const { return node_; }
  const Facts& facts() const { return graph_.facts(); }
  int count() const { return static_cast<int>(node_.operands.size()); }
  const Node& operand(int i) const { return graph_[node_.operands[i]]; }
  const Type& type(int i) const { return operand(i).type; }

  // These fail unless the attribute is there, with `length` elements if that is not kAny.
  static constexpr int kAny = -1;
  absl::StatusOr<Shape> Exprs(const std::string& key, int length = kAny) const;
  absl::StatusOr<Dims> Ints(const std::string& key, int length = kAny, int64_t min = INT32_MIN,
                            int64_t max = INT32_MAX) const;
  // Like Exprs, and requires each to be at least 0.
  absl::StatusOr<Shape> Sizes(const std::string& key, int length = kAny);

  // The message is `problem` and then the operands' shapes.
  absl::Status Require(const Condition& condition, absl::string_view problem);
  absl::Status Error(absl::string_view problem) const { return Invalid(Message(problem)); }
  absl::Status RequireSameShape(int a, int b);
  absl::Status RequireSameDType(int a, int b) const;

 private:
  std::string Message(absl::string_view problem) const;

  Graph& graph_;
  const Node& node_;
};

// What the interpreter gives an op. `result` has the right type and is all zeros.
struct Evaluation {
  const Node& node;
  std::vector<HostTensor> operands;
  std::map<std::string, Dims> attrs;
  HostTensor result;
};

inline constexpr int kVariadic = -1;  // At least one.
inline constexpr int kAnyCount = -2;

struct OpDef {
  Op op;
  const char* name;
  OpKind kind;
  int arity;
  absl::StatusOr<Type> (*infer)(Inference&);
  absl::Status (*evaluate)(Evaluation&);
};

const OpDef& Def(Op op);

// One list for each file in this folder.
std::vector<OpDef> SourceOps();
std::vector<OpDef> ElementwiseOps();
std::vector<OpDef> ViewOps();
std::vector<OpDef> IndexingOps();
std::vector<OpDef> OrderingOps();
std::vector<OpDef> FourierOps();
std::vector<OpDef> DequantiseOps();
std::vector<OpDef> ReductionOps();
std::vector<OpDef> WindowOps();
std::vector<OpDef> WinogradOps();
std::vector<OpDef> MatMulOps();
std::vector<OpDef> ControlOps();

// Folds elements with a binary elementwise op, in double or in 64-bit integers.
class Accumulator {
 public:
  Accumulator(Op combiner, DType dtype);
  void Add(const HostTensor& tensor, int64_t i);
  void AddProduct(const HostTensor& a, int64_t i, const HostTensor& b, int64_t j);
  void Store(HostTensor& tensor, int64_t i) const;

 private:
  Op combiner_;
  DType dtype_;
  double real_;
  int64_t whole_;
};

}  // namespace weft::ir
