#include "weft/texture/annotate.h"

#include <map>
#include <utility>

#include "weft/ir/graph_access.h"
#include "weft/ir/queries.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/texture/axes.h"
#include "weft/texture/kernels.h"

namespace weft::texture {
namespace {

using ir::NodeId;
using ir::Op;

class Rewriter {
 public:
  Rewriter(const ir::Graph& graph, Assignment assignment)
      : graph_(graph), assignment_(std::move(assignment)) {}

  absl::StatusOr<Annotation> Run(const std::vector<Kernel>& kernels) && {
    WEFT_ASSIGN_OR_RETURN(result_.graph, ir::GraphAccess::CloneSignature(graph_));
    for (const ir::Input& input : graph_.inputs()) {
      stored_[{input.node, {}}] = static_cast<NodeId>(result_.tensors.size());
      result_.tensors.push_back({input.node, true, assignment_.homes.at(input.node)});
    }
    auto copy = assignment_.copies.begin();
    for (int k = 0; k < std::ssize(kernels); ++k) {
      for (; copy != assignment_.copies.end() && copy->before == k; ++copy)
        WEFT_RETURN_IF_ERROR(AddCopy(*copy));
      WEFT_RETURN_IF_ERROR(AddKernel(kernels[k], assignment_.reads[k]));
    }
    for (const ir::Output& output : graph_.outputs()) {
      WEFT_ASSIGN_OR_RETURN(const NodeId id, Stored(output.node, {{}, "it is a result"}));
      result_.graph.AddOutput(output.name, id);
    }
    result_.fits = std::move(assignment_.fits);
    return std::move(result_);
  }

 private:
  absl::StatusOr<NodeId> Add(ir::Node node, Annotation::Tensor tensor) {
    WEFT_ASSIGN_OR_RETURN(const NodeId id, result_.graph.Add(std::move(node)));
    if (tensor.is_stored) stored_[{tensor.source, tensor.scope.packing}] = id;
    result_.tensors.push_back(std::move(tensor));
    return id;
  }

  // Only a constant can be missing, since it is packed on demand.
  absl::StatusOr<NodeId> Stored(NodeId source, const Choice& choice) {
    const auto found = stored_.find({source, choice.packing});
    return found != stored_.end() ? found->second : Add(graph_[source], {source, true, choice});
  }

  absl::Status AddCopy(const Copy& copy) {
    const ir::Node& source = graph_[copy.tensor];
    const NodeId from = stored_.at({copy.tensor, {}});
    ir::Node node = {Op::kReshape, {from}, {{"shape", source.type.shape}}};
    node.name = source.name;
    WEFT_ASSIGN_OR_RETURN(const NodeId id,
                          Add(std::move(node), {copy.tensor, true, {copy.packing}}));
    result_.steps.push_back({id, {from}, /*is_copy=*/true});
    return absl::OkStatus();
  }

  absl::Status AddKernel(const Kernel& kernel, const std::vector<Choice>& choices) {
    Annotation::Step step;
    std::map<NodeId, NodeId> local;
    for (size_t i = 0; i < choices.size(); ++i) {
      const NodeId source = kernel.reads[i].tensor;
      WEFT_ASSIGN_OR_RETURN(local[source], Stored(source, choices[i]));
      step.reads.push_back(local[source]);
    }
    const auto is_read = [&](NodeId id) { return local.contains(id); };
    for (const NodeId id : Ancestors(graph_, kernel.result, is_read)) {
      if (graph_[id].op == Op::kInput) {
        return Invalid("the kernel of ", NameOf(graph_, kernel.result), " needs ",
                       NameOf(graph_, id), ", which is not among its reads");
      }
      ir::Node node = graph_[id];
      for (NodeId& operand : node.operands) operand = local.at(operand);
      const bool is_stored = id == kernel.result;
      const Choice scope = is_stored ? assignment_.homes.at(id) : Choice{{}, "it is not stored"};
      WEFT_ASSIGN_OR_RETURN(local[id], Add(std::move(node), {id, is_stored, scope}));
    }
    step.result = local.at(kernel.result);
    result_.steps.push_back(std::move(step));
    return absl::OkStatus();
  }

  const ir::Graph& graph_;
  Assignment assignment_;
  std::map<std::pair<NodeId, Packing>, NodeId> stored_;
  Annotation result_;
};

}  // namespace

absl::StatusOr<Annotation> AnnotateScopes(const ir::Graph& graph,
                                          const Capabilities& capabilities) {
  if (graph.has_control())
    return Unsupported("the graph has control ops; annotate each straight part of it alone");
  const Limits& limits = capabilities.limits;
  if (limits.max_side < 0 || limits.max_reads < 0)
    return Invalid("the limits on an image's side and on a kernel's reads cannot be negative");
  for (const ir::Output& output : graph.outputs()) {
    if (output.node < 0 || output.node >= graph.size())
      return Invalid("the output ", Quote(output.name), " is not a node of the graph");
  }
  const std::vector<int> axes = PackedAxes(graph);
  const std::vector<Kernel> kernels =
      capabilities.kernels.empty() ? FindKernels(graph, capabilities, axes) : capabilities.kernels;
  WEFT_RETURN_IF_ERROR(CheckKernels(graph, kernels));
  return Rewriter(graph, AssignScopes(graph, kernels, axes, limits)).Run(kernels);
}

}  // namespace weft::texture
