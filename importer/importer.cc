#include "weft/importer/importer.h"

#include <algorithm>
#include <climits>
#include <filesystem>
#include <set>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "weft/importer/call.h"
#include "weft/importer/tensors.h"
#include "weft/support/scanner.h"
#include "weft/symbolic/text.h"

namespace weft {
namespace onnx {
namespace {

constexpr int64_t kOldestOpset = 7;

const Lowerings& AllLowerings() {
  static const Lowerings* const kAll = [] {
    auto* all = new Lowerings;
    for (auto family :
         {MathLowerings, ActivationLowerings, ShapeLowerings, IndexingLowerings, ReductionLowerings,
          NormalizationLowerings, WindowLowerings, ResizeLowerings}) {
      all->merge(family());
    }
    return all;
  }();
  return *kAll;
}

bool IsStandard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

std::string OpName(const Node& node) {
  return IsStandard(node.domain()) ? node.op_type() : node.domain() + "." + node.op_type();
}

void CountUnsupported(const Graph& graph, std::map<std::string, int>& counts) {
  for (const Node& node : graph.node()) {
    if (!AllLowerings().contains(OpName(node))) ++counts[absl::Utf8SafeCEscape(OpName(node))];
    for (const Attribute& attribute : node.attribute()) {
      if (attribute.has_g()) CountUnsupported(attribute.g(), counts);
    }
  }
}

absl::Status RefuseUnsupportedOps(const Graph& graph) {
  std::map<std::string, int> counts;
  CountUnsupported(graph, counts);
  if (counts.empty()) return absl::OkStatus();
  return Unsupported(
      "unsupported ops: ", absl::StrJoin(counts, ", ", [](std::string* out, const auto& op) {
        absl::StrAppend(out, op.first, " (", op.second, op.second == 1 ? " node)" : " nodes)");
      }));
}

absl::StatusOr<int64_t> StandardOpset(const Model& model) {
  if (model.opset_import().empty())
    return Invalid("the model names no opset; the file may be truncated");
  for (const Model::Opset& opset : model.opset_import()) {
    if (!IsStandard(opset.domain())) continue;
    if (opset.version() >= kOldestOpset) return opset.version();
    return Unsupported("opset ", opset.version(), " is older than ", kOldestOpset,
                       "; convert the model with onnx.version_converter");
  }
  return Invalid("the model names no version of the standard opset");
}

class GraphImporter {
 public:
  GraphImporter(Graph& graph, int64_t opset, const ImportOptions& options,
                const std::string& folder)
      : graph_(graph), opset_(opset), options_(options), tensors_(folder) {}

  absl::StatusOr<ir::Graph> Import() && {
    if (graph_.sparse_initializer_size() > 0)
      return Unsupported("sparse initializers are not supported");
    for (Tensor& tensor : *graph_.mutable_initializer()) {
      WEFT_ASSIGN_OR_RETURN(HostTensor value,
                            Annotate(tensors_.Read(tensor), "initializer ", Quote(tensor.name())));
      Define(tensor.name(), builder_.Constant(std::move(value)));
    }
    WEFT_RETURN_IF_ERROR(AddInputs());
    WEFT_RETURN_IF_ERROR(ApplyBounds());
    for (Node& node : *graph_.mutable_node()) WEFT_RETURN_IF_ERROR(Lower(node));
    for (const ValueInfo& output : graph_.output()) {
      WEFT_ASSIGN_OR_RETURN(const Value value, Annotate(Lookup(output.name()), "an output"));
      builder_.graph().AddOutput(output.name(), value.id());
    }
    WEFT_RETURN_IF_ERROR(builder_.status());
    WEFT_RETURN_IF_ERROR(ir::Verify(builder_.graph()));
    return std::move(builder_.graph());
  }

 private:
  void Define(const std::string& name, Value value) {
    values_.insert_or_assign(name, value);
    if (builder_.ok() && builder_.graph()[value.id()].name.empty())
      builder_.graph().SetName(value.id(), name);
  }

  absl::StatusOr<Value> Lookup(const std::string& name) const {
    const auto found = values_.find(name);
    if (found != values_.end()) return found->second;
    return Invalid(Quote(name),
                   " is not an input, an initializer or the output of an earlier node");
  }

  absl::StatusOr<ir::Type> DeclaredType(const ValueInfo& input) {
    if (!input.type().has_tensor_type()) return Unsupported("is not a tensor");
    const ValueInfo::TensorType& tensor = input.type().tensor_type();
    if (!tensor.has_shape())
      return Unsupported("has no shape; the model must give at least its rank");
    ir::Type type;
    WEFT_ASSIGN_OR_RETURN(type.dtype, ToDType(tensor.elem_type()));
    for (const ValueInfo::Dim& dim : tensor.shape().dim()) {
      std::string name = dim.dim_param();
      if (dim.has_dim_value() && dim.dim_value() >= 0) {
        type.shape.emplace_back(dim.dim_value());
        continue;
      }
      // Converters write these for "unknown", and do not mean that two such dims are equal.
      if (name.empty() || name == "?" || name == "-1" || name == "None") {
        name = absl::StrCat(input.name(), "_", type.rank());
        while (!dim_names_.insert(name).second) name += "_";
      }
      type.shape.push_back(Expr::Symbol(name));
    }
    return type;
  }

  absl::Status AddInputs() {
    for (const ValueInfo& input : graph_.input()) {
      for (const auto& dim : input.type().tensor_type().shape().dim())
        dim_names_.insert(dim.dim_param());
    }
    for (const auto& [name, value] : options_.constants) {
      if (std::ranges::count(graph_.input(), name, &ValueInfo::name) == 0) {
        return Invalid("a value is given for ", Quote(name),
                       ", which is not an input of the model");
      }
    }
    for (const ValueInfo& input : graph_.input()) {
      const std::string& name = input.name();
      const auto fixed = options_.constants.find(name);
      if (fixed == options_.constants.end() && values_.contains(name)) continue;  // An initializer.
      WEFT_ASSIGN_OR_RETURN(const ir::Type type,
                            Annotate(DeclaredType(input), "input ", Quote(name)));
      if (fixed == options_.constants.end()) {
        Define(name, builder_.Input(name, type));
        continue;
      }
      if (fixed->second.dtype() != type.dtype) {
        return Invalid("input ", Quote(name), ": is ", Name(type.dtype),
                       ", but its fixed value is ", Name(fixed->second.dtype()));
      }
      WEFT_RETURN_IF_ERROR(fixed_dims_.Bind(name, type.shape, fixed->second.dims()));
      Define(name, builder_.Constant(fixed->second));
    }
    return builder_.status();
  }

  absl::Status ApplyBounds() {
    std::map<std::string, std::string> places;  // Of each dim, for messages.
    for (const ir::Input& input : builder_.graph().inputs()) {
      for (int i = 0; i < input.declared.rank(); ++i) {
        if (const Atom* symbol = input.declared.shape[i].AsAtom()) {
          places.emplace(symbol->name, absl::StrCat("input ", Quote(input.name), ": dim ", i, " (",
                                                    Quote(symbol->name), ")"));
        }
      }
    }
    for (const auto& [name, size] : fixed_dims_.bindings()) {
      if (!places.contains(name)) continue;
      builder_.Require(Eq(Expr::Symbol(name), size),
                       places[name] + " differs from that of a fixed input");
    }
    for (const auto& [name, range] : options_.bounds) {
      if (!places.contains(name)) {
        return Invalid(
            "a bound is given for ", Quote(name), ", but the model's dims are [",
            absl::StrJoin(places, ", ", [](std::string* out, auto& p) { *out += p.first; }), "]");
      }
      const auto message = [&, &name = name](const char* side, int64_t bound) {
        return absl::StrCat(places[name], " is ", side, " the bound ", bound,
                            " that the model was compiled with");
      };
      builder_.Require(Ge(Expr::Symbol(name), range.min), message("below", range.min));
      builder_.Require(Le(Expr::Symbol(name), range.max), message("above", range.max));
    }
    return builder_.status();
  }

  absl::Status Lower(Node& node) {
    const std::string& label =
        node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name();
    const std::string origin = absl::StrCat("node ", Quote(label), " (", node.op_type(), ")");
    builder_.set_origin(origin, label);
    std::vector<std::optional<Value>> inputs;
    for (const std::string& name : node.input()) {
      inputs.emplace_back();
      if (name.empty()) continue;
      WEFT_ASSIGN_OR_RETURN(inputs.back(), Annotate(Lookup(name), origin));
    }
    Call call(builder_, node, std::move(inputs), opset_, tensors_);
    const std::vector<Value> results = AllLowerings().at(OpName(node))(call).values;
    call.RefuseUnreadAttributes();
    WEFT_RETURN_IF_ERROR(builder_.status());
    for (int i = 0; i < node.output_size(); ++i) {
      if (node.output(i).empty()) continue;
      if (i >= std::ssize(results)) return Unsupported(origin, ": output ", i, " is not supported");
      if (values_.contains(node.output(i)))
        return Invalid(origin, ": ", Quote(node.output(i)), " is defined twice");
      Define(node.output(i), results[i]);
    }
    return absl::OkStatus();
  }

  Graph& graph_;
  int64_t opset_;
  const ImportOptions& options_;
  TensorReader tensors_;
  ir::Builder builder_;
  absl::flat_hash_map<std::string, Value> values_;
  std::set<std::string> dim_names_;
  ShapeBinder fixed_dims_;
};

}  // namespace
}  // namespace onnx

absl::StatusOr<ir::Graph> ImportOnnx(absl::string_view bytes, const ImportOptions& options,
                                     const std::string& folder) {
  if (bytes.empty()) return Invalid("the file is empty, not an ONNX model");
  if (absl::StartsWith(bytes, "version https://git-lfs")) {
    return Invalid("this is a Git LFS pointer, not an ONNX model; run `git lfs pull`");
  }
  onnx::Model model;
  if (bytes.size() > INT_MAX ||
      !model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) || !model.has_graph()) {
    // A model opens with its IR version, field 1, and that is small.
    const bool starts_well = bytes.size() > 1 && bytes[0] == 8 && bytes[1] >= 3 && bytes[1] < 32;
    return Invalid(starts_well ? "not a whole ONNX model: the file is truncated or damaged"
                               : "not an ONNX model");
  }
  WEFT_RETURN_IF_ERROR(onnx::RefuseUnsupportedOps(model.graph()));
  WEFT_ASSIGN_OR_RETURN(const int64_t opset, onnx::StandardOpset(model));
  return onnx::GraphImporter(*model.mutable_graph(), opset, options, folder).Import();
}

absl::StatusOr<ir::Graph> ImportOnnxFile(const std::string& path, const ImportOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const SharedBytes file, MapFile(path));
  const std::string folder = std::filesystem::path(path).parent_path();
  return Annotate(ImportOnnx(file.view, options, folder.empty() ? "." : folder), path);
}

}  // namespace weft
