#include "weft/harness/reference.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>
#include <vector>

#include "weft/compiler/pipeline.h"
#include "weft/ir/graph_access.h"
#include "weft/ir/interpreter.h"
#include "weft/ir/op_kind.h"
#include "weft/runtime/loaded_program.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/tensor/compare.h"

namespace weft {
namespace {

using ir::NodeId;

bool IsComputed(const ir::Graph& graph, NodeId id) {
  const ir::Op op = graph[id].op;
  return op != ir::Op::kInput && !ir::GraphAccess::IsStatic(graph, id) &&
         (KindOf(op) != ir::OpKind::kControl || op == ir::Op::kResult);
}

// The names of the activations that a model stores as halves.
std::set<std::string> HalfTensors(const Program& program) {
  std::set<std::string> names;
  for (const Region& region : program.regions) {
    for (const StepList::Tensor& tensor : region.main.tensors) {
      if (tensor.dtype == DType::kF16 && tensor.role == StepList::Role::kActivation)
        names.insert(tensor.name);
    }
  }
  return names;
}

// A node that only reads `id`, which can then be a result while `id` is stored as before.
absl::StatusOr<NodeId> AddProbe(ir::Graph& graph, NodeId id) {
  WEFT_ASSIGN_OR_RETURN(const NodeId negated, graph.Add({ir::Op::kNeg, {id}}));
  return graph.Add({ir::Op::kNeg, {negated}});
}

bool Overflows(const HostTensor& actual, const HostTensor& expected) {
  for (int64_t i = 0; i < std::min(actual.size(), expected.size()); ++i) {
    if (std::isinf(actual.GetDouble(i)) && std::isfinite(expected.GetDouble(i))) return true;
  }
  return false;
}

class Bisection {
 public:
  Bisection(const LoadedProgram& model, const ir::Graph& graph, const CompileOptions& options,
            const NamedTensors& inputs, Tolerance tolerance)
      : device_(model.shared_device()),
        halves_(HalfTensors(model.program())),
        graph_(graph),
        options_(options),
        inputs_(inputs),
        tolerance_(tolerance),
        last_use_(graph.size(), -1),
        expected_(graph.size()) {
    options_.on_notice = [](const std::string&) {};  // The whole model has given its own.
    for (NodeId id = 0; id < graph.size(); ++id) {
      for (const NodeId operand : graph[id].operands) last_use_[operand] = id;
    }
    for (const ir::Output& output : graph.outputs()) last_use_[output.node] = graph.size();
  }

  // Returns what differs there, or "" if no cut does.
  absl::StatusOr<std::string> FirstDifference() {
    WEFT_RETURN_IF_ERROR(ir::Interpret(graph_, inputs_, [&](NodeId id, const HostTensor& value) {
                           if (IsComputed(graph_, id)) expected_[id] = value;
                         }).status());
    const std::vector<NodeId> cuts = Cuts();
    std::string first;
    for (size_t low = 0, high = cuts.size(); low < high;) {
      const size_t middle = (low + high) / 2;
      WEFT_ASSIGN_OR_RETURN(std::string difference, DifferenceAfter(cuts[middle]));
      if (difference.empty()) {
        low = middle + 1;
      } else {
        high = middle;
        first = std::move(difference);
      }
    }
    return first;
  }

 private:
  // The last primitive of each of the model's nodes.
  std::vector<NodeId> Cuts() const {
    std::vector<NodeId> cuts;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (!IsComputed(graph_, id) || last_use_[id] < 0) continue;
      const std::string& origin = graph_[id].origin;
      if (!cuts.empty() && !origin.empty() && graph_[cuts.back()].origin == origin) cuts.pop_back();
      cuts.push_back(id);
    }
    return cuts;
  }

  // Runs the graph as far as `cut`, and compares every value that is needed after it.
  absl::StatusOr<std::string> DifferenceAfter(NodeId cut) const {
    ir::Graph start = graph_;
    start.ClearOutputs();
    std::vector<NodeId> compared;
    for (NodeId id = cut; id >= 0; --id) {
      if (!IsComputed(graph_, id) || last_use_[id] <= cut) continue;
      const bool is_half =
          graph_[id].type.dtype == DType::kF32 && halves_.contains(graph_[id].name);
      WEFT_ASSIGN_OR_RETURN(const NodeId result, is_half ? AddProbe(start, id) : id);
      start.AddOutput(absl::StrCat(id), result);
      compared.push_back(id);
    }
    // What is a half depends on what reads it, so the rest of the graph stays.
    for (size_t i = 0; i < graph_.outputs().size() && options_.fp16; ++i)
      start.AddOutput(absl::StrCat("output ", i), graph_.outputs()[i].node);
    WEFT_ASSIGN_OR_RETURN(Program program, Compile(start, options_));
    WEFT_ASSIGN_OR_RETURN(auto model, LoadedProgram::Load(device_, std::move(program)));
    WEFT_ASSIGN_OR_RETURN(Session session, Session::Create(std::move(model)));
    WEFT_ASSIGN_OR_RETURN(const std::vector<HostTensor> actual, session.Run(inputs_));
    for (size_t i = 0; i < compared.size(); ++i) {
      const NodeId id = compared[i];
      const absl::Status match = CompareTensors(actual[i], expected_[id], tolerance_).status();
      if (match.ok()) continue;
      const ir::Node& node = graph_[id];
      std::string text =
          absl::StrCat(node.origin.empty() ? Quote(node.name) : node.origin, ": ", match.message());
      if (options_.fp16) {
        absl::StrAppend(&text, Overflows(actual[i], expected_[id]) ? "; it overflows a half" : "",
                        "; try --keep-fp32 ", Quote(node.layer.empty() ? node.name : node.layer));
      }
      return text;
    }
    return "";
  }

  std::shared_ptr<opencl::Device> device_;
  std::set<std::string> halves_;
  const ir::Graph& graph_;
  CompileOptions options_;
  const NamedTensors& inputs_;
  Tolerance tolerance_;
  std::vector<NodeId> last_use_;
  std::vector<HostTensor> expected_;
};

}  // namespace

absl::StatusOr<double> CompareWithInterpreter(const std::shared_ptr<const Model>& model,
                                              const ir::Graph& graph, const CompileOptions& options,
                                              const NamedTensors& inputs) {
  const Tolerance tolerance = options.fp16 ? kHalfTolerance : Tolerance();
  WEFT_ASSIGN_OR_RETURN(Session session, Session::Create(model));
  WEFT_ASSIGN_OR_RETURN(const std::vector<HostTensor> actual, session.Run(inputs));
  WEFT_ASSIGN_OR_RETURN(const std::vector<HostTensor> expected,
                        Annotate(ir::Interpret(graph, inputs), "the interpreter"));
  double worst = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    const absl::StatusOr<double> error = Annotate(CompareTensors(actual[i], expected[i], tolerance),
                                                  "output ", Quote(graph.outputs()[i].name));
    if (error.ok()) {
      worst = std::max(worst, *error);
      continue;
    }
    const absl::StatusOr<std::string> first =
        Bisection(LoadedProgram::Of(*model), graph, options, inputs, tolerance).FirstDifference();
    if (!first.ok())
      return Invalid(error.status().message(),
                     "; the search for its cause failed: ", first.status().message());
    if (first->empty()) return error.status();
    return Invalid("the first to differ is ", *first, "\n      ", error.status().message());
  }
  return worst;
}

}  // namespace weft
