// The names of one ONNX graph, body or function call, and the lowering of its nodes.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "importer/onnx.pb.h"
#include "weft/importer/datum.h"
#include "weft/importer/decisions.h"
#include "weft/importer/tensors.h"
#include "weft/ir/builder.h"

namespace weft::onnx {

// What all the scopes of a model share.
struct ModelContext {
  ModelContext(Model& model, TensorReader tensors);

  // One error that lists them all.
  absl::Status RefuseUnsupportedOps() const;
  // Counts the nodes that inlining the functions would make, without making them.
  absl::Status RefuseTooManyNodes() const;

  Model& model;
  TensorReader tensors;
  std::map<std::string, Function*> functions;
  // Inputs whose values a lowering has needed, and failed for the lack of.
  std::set<std::string> wanted_inputs;
  Decisions decisions;
  int64_t lowered_nodes = 0;
  std::map<const Attribute*, HostTensor> lists;  // Those that have become constants.
  std::optional<float> seed;
};

// That of ONNX's own domain.
absl::StatusOr<int64_t> StandardOpset(const google::protobuf::RepeatedPtrField<Opset>& imports);

// Errors stick to the builder.
class Scope {
 public:
  Scope(ModelContext& context, ir::Builder& builder, int64_t opset)
      : context_(context), builder_(builder), opset_(opset) {}

  ModelContext& context() const { return context_; }
  ir::Builder& builder() const { return builder_; }
  int64_t opset() const { return opset_; }

  bool Has(const std::string& name) const { return values_.contains(name); }
  void Define(const std::string& name, const Datum& datum);
  // `what` is for errors.
  Datum Constant(Tensor& tensor, absl::string_view what);
  Datum Constant(SparseTensor& tensor, absl::string_view what);
  void DefineInitializers(Graph& graph);
  // Returns the graph's outputs. Its inputs have been defined.
  std::vector<Datum> Lower(Graph& graph);
  // The same for a graph within a node of this scope, which `body` builds.
  std::vector<Datum> LowerBody(Graph& graph, ir::Builder& body,
                               const std::vector<Datum>& inputs) const;

  // Within a function, an attribute may stand for one of the call's. Null if that is not given.
  Attribute* Resolve(Attribute& attribute) const;

 private:
  Datum Lookup(const std::string& name) const;
  void Lower(Node& node);
  std::vector<Datum> Call(Function& function, Node& node, const std::vector<Datum>& inputs);

  ModelContext& context_;
  ir::Builder& builder_;
  int64_t opset_;
  const Scope* outer_ = nullptr;  // Whose names it sees.
  int call_depth_ = 0;
  absl::flat_hash_map<std::string, Datum> values_;
  // Of the function call that it is within.
  std::set<std::string> omitted_;
  std::map<std::string, Attribute*> arguments_;
};

}  // namespace weft::onnx
