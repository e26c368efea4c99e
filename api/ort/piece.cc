#include "weft/api/ort/piece.h"

#include <algorithm>
#include <climits>
#include <numeric>

#include "absl/strings/str_join.h"
#include "weft/support/scanner.h"

namespace weft::ort {
namespace {

// The first in which an initializer need not be an input.
constexpr int64_t kIrVersion = 4;

// By the names that the importer gives them.
std::set<std::string> DimsOf(const HostGraph& graph, const std::vector<std::string>& inputs,
                             const ImportOptions& options) {
  std::set<std::string> names;
  for (const std::string& input : inputs) {
    const auto& dims = graph.values.at(input).proto.type().tensor_type().shape().dim();
    for (int axis = 0; axis < dims.size(); ++axis) {
      if (dims[axis].has_dim_value()) continue;
      const std::string& name = dims[axis].dim_param();
      const bool is_unknown = name.empty() || name == "?" || name == "-1" || name == "None";
      names.insert(is_unknown ? absl::StrCat(input, "_", axis) : name);
    }
    const auto rank = options.ranks.find(input);
    for (int axis = 0; dims.empty() && rank != options.ranks.end() && axis < rank->second; ++axis)
      names.insert(absl::StrCat(input, "_", axis));
  }
  return names;
}

std::set<std::string> SymbolsOf(const Condition& condition) {
  std::set<std::string> names;
  condition.lhs.CollectSymbols(names);
  condition.rhs.CollectSymbols(names);
  return names;
}

ImportOptions OptionsFor(const HostGraph& graph, const std::vector<std::string>& inputs,
                         ImportOptions options) {
  const std::set<std::string> dims = DimsOf(graph, inputs, options);
  std::erase_if(options.bounds, [&](const auto& bound) { return !dims.contains(bound.first); });
  std::erase_if(options.split_dims, [&](const std::string& dim) { return !dims.contains(dim); });
  std::erase_if(options.assumptions,
                [&](const Condition& c) { return !std::ranges::includes(dims, SymbolsOf(c)); });
  std::erase_if(options.ranks,
                [&](const auto& rank) { return std::ranges::count(inputs, rank.first) == 0; });
  return options;
}

}  // namespace

std::vector<std::string> InputsOf(const HostGraph& graph, const Group& group) {
  std::vector<std::string> inputs;
  std::set<std::string> seen;
  for (const size_t position : group) {
    const HostGraph::Node& node = graph.nodes[position];
    for (const std::string& name : node.reads) {
      if (seen.insert(name).second) inputs.push_back(name);
    }
    seen.insert(node.proto.output().begin(), node.proto.output().end());
  }
  return inputs;
}

std::vector<std::string> OutputsOf(const HostGraph& graph, const Group& group) {
  std::set<std::string> wanted = graph.outputs;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    if (!std::ranges::binary_search(group, i))
      wanted.insert(graph.nodes[i].reads.begin(), graph.nodes[i].reads.end());
  }
  std::vector<std::string> outputs;
  for (const size_t position : group) {
    for (const std::string& name : graph.nodes[position].proto.output()) {
      if (wanted.contains(name)) outputs.push_back(name);
    }
  }
  return outputs;
}

absl::StatusOr<Piece> CutPiece(const HostGraph& graph, const Group& group,
                               const std::vector<std::string>& outputs,
                               const ImportOptions& options) {
  const std::vector<std::string> inputs = InputsOf(graph, group);
  Piece piece = {.options = OptionsFor(graph, inputs, options)};
  onnx::Model model;
  model.set_ir_version(kIrVersion);
  for (const auto& [domain, version] : graph.opsets) {
    onnx::Opset& opset = *model.add_opset_import();
    opset.set_domain(domain);
    opset.set_version(version);
  }
  onnx::Graph& cut = *model.mutable_graph();
  for (const size_t position : group) *cut.add_node() = graph.nodes[position].proto;
  for (const std::string& name : outputs) cut.add_output()->set_name(name);
  for (const std::string& name : inputs) {
    const HostGraph::Value& value = graph.values.at(name);
    if (value.constant == nullptr) {
      *cut.add_input() = value.proto;
      continue;
    }
    WEFT_ASSIGN_OR_RETURN(const TensorView view, ValueOf(value.constant));
    if (!DTypeFor(view.onnx_type)) {  // Only an initializer can hold packed elements.
      WriteTensor(view, name, *cut.add_initializer());
      continue;
    }
    onnx::ValueInfo& input = *cut.add_input();
    input.set_name(name);
    input.mutable_type()->mutable_tensor_type()->set_elem_type(view.onnx_type);
    WEFT_ASSIGN_OR_RETURN(piece.options.constants[name], view.AsHostTensor());
  }
  if (model.ByteSizeLong() > INT_MAX)
    return Unsupported("the weights within bodies, and those of narrow types, are above 2 GiB");
  piece.bytes = model.SerializeAsString();
  return piece;
}

absl::Status CheckNames(const HostGraph& graph, const ImportOptions& options) {
  Group all(graph.nodes.size());
  std::iota(all.begin(), all.end(), 0);
  const std::vector<std::string> inputs = InputsOf(graph, all);
  for (const auto& [name, rank] : options.ranks) {
    if (std::ranges::count(inputs, name) == 0)
      return Invalid("a rank is given for ", Quote(name), ", which is not an input of the model");
  }
  std::set<std::string> named = options.split_dims;
  for (const auto& [name, range] : options.bounds) named.insert(name);
  for (const Condition& condition : options.assumptions) named.merge(SymbolsOf(condition));
  const std::set<std::string> dims = DimsOf(graph, inputs, options);
  for (const std::string& name : named) {
    if (dims.contains(name)) continue;
    return Invalid("an option names the dim ", Quote(name), ", but the model's dims are [",
                   absl::StrJoin(dims, ", "), "]");
  }
  return absl::OkStatus();
}

}  // namespace weft::ort
