#include "weft/importer/importer.h"

#include <algorithm>
#include <climits>
#include <filesystem>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "weft/importer/scope.h"
#include "weft/importer/tensors.h"
#include "weft/support/file.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/symbolic/atom.h"
#include "weft/symbolic/shape_binder.h"
#include "weft/symbolic/text.h"

namespace weft {
namespace onnx {
namespace {

// Gives the model's graph its signature.
class GraphImporter {
 public:
  GraphImporter(ModelContext& context, int64_t opset, const ImportOptions& options)
      : graph_(*context.model.mutable_graph()),
        options_(options),
        scope_(context, builder_, opset) {}

  absl::StatusOr<ir::Graph> Import() && {
    scope_.DefineInitializers(graph_);
    WEFT_RETURN_IF_ERROR(builder_.status());
    WEFT_RETURN_IF_ERROR(AddInputs());
    WEFT_RETURN_IF_ERROR(ApplyBounds());
    const std::vector<ir::Value> outputs = scope_.Lower(graph_);
    WEFT_RETURN_IF_ERROR(builder_.status());
    for (int i = 0; i < graph_.output_size(); ++i)
      builder_.graph().AddOutput(graph_.output(i).name(), outputs[i].id());
    WEFT_RETURN_IF_ERROR(ir::Verify(builder_.graph()));
    return std::move(builder_.graph());
  }

 private:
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
      if (fixed == options_.constants.end() && scope_.Has(name)) continue;  // An initializer.
      WEFT_ASSIGN_OR_RETURN(const ir::Type type,
                            Annotate(DeclaredType(input), "input ", Quote(name)));
      if (fixed == options_.constants.end()) {
        scope_.Define(name, builder_.Input(name, type));
        continue;
      }
      if (fixed->second.dtype() != type.dtype) {
        return Invalid("input ", Quote(name), ": is ", Name(type.dtype),
                       ", but its fixed value is ", Name(fixed->second.dtype()));
      }
      WEFT_RETURN_IF_ERROR(fixed_dims_.Bind(name, type.shape, fixed->second.dims()));
      scope_.Define(name, builder_.Constant(fixed->second));
    }
    return builder_.status();
  }

  absl::Status ApplyBounds() {
    std::map<std::string, std::string> places;  // Of each dim, for messages.
    for (const ir::Input& input : builder_.graph().inputs()) {
      for (int i = 0; i < input.declared.rank(); ++i) {
        if (const Atom* symbol = AsAtom(input.declared.shape[i])) {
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

  Graph& graph_;
  const ImportOptions& options_;
  ir::Builder builder_;
  Scope scope_;
  std::set<std::string> dim_names_;
  ShapeBinder fixed_dims_;
};

// Imports again for as long as it learns of inputs that decide structure.
absl::StatusOr<ir::Graph> ImportModel(Model& model, ImportOptions options, TensorReader tensors) {
  ModelContext context(model, std::move(tensors));
  context.seed = options.seed;
  WEFT_RETURN_IF_ERROR(context.RefuseUnsupportedOps());
  WEFT_RETURN_IF_ERROR(context.RefuseTooManyNodes());
  WEFT_ASSIGN_OR_RETURN(const int64_t opset, StandardOpset(model.opset_import()));
  std::vector<std::string> names;
  for (const ValueInfo& input : model.graph().input()) {
    if (std::ranges::count(model.graph().initializer(), input.name(), &Tensor::name) == 0)
      names.push_back(input.name());
  }
  while (true) {
    absl::StatusOr<ir::Graph> graph = GraphImporter(context, opset, options).Import();
    if (graph.ok() || !options.specialise) return graph;
    const size_t known = options.constants.size();
    for (const std::string& name : std::exchange(context.wanted_inputs, {})) {
      const auto position = static_cast<int>(std::ranges::find(names, name) - names.begin());
      if (std::optional<HostTensor> value = options.specialise(name, position))
        options.constants[name] = *std::move(value);
    }
    if (options.constants.size() == known) return graph;
  }
}

absl::Status CheckSize(uint64_t bytes) {
  if (bytes <= INT_MAX) return absl::OkStatus();
  return Unsupported("the file has ", bytes,
                     " bytes, but an ONNX file can have at most 2 GiB; save the model with its "
                     "weights as external data");
}

// `file` is let go once it has been parsed.
absl::StatusOr<ir::Graph> ImportBytes(SharedBytes file, const ImportOptions& options,
                                      TensorReader tensors) {
  const absl::string_view bytes = file.view;
  WEFT_RETURN_IF_ERROR(CheckSize(bytes.size()));
  if (bytes.empty()) return Invalid("the file is empty, not an ONNX model");
  if (absl::StartsWith(bytes, "version https://git-lfs")) {
    return Invalid("this is a Git LFS pointer, not an ONNX model; run `git lfs pull`");
  }
  Model model;
  if (!model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) || !model.has_graph()) {
    // A model opens with its IR version, field 1, and that is small.
    const bool starts_well = bytes.size() > 1 && bytes[0] == 8 && bytes[1] >= 3 && bytes[1] < 32;
    return Invalid(starts_well ? "not a whole ONNX model: the file is truncated or damaged"
                               : "not an ONNX model");
  }
  file = {};
  return ImportModel(model, options, std::move(tensors));
}

}  // namespace
}  // namespace onnx

absl::StatusOr<ir::Graph> ImportOnnx(absl::string_view bytes, const ImportOptions& options,
                                     const std::string& folder) {
  return onnx::ImportBytes({bytes, nullptr}, options, onnx::TensorReader(folder));
}

absl::StatusOr<ir::Graph> ImportOnnxFile(const std::string& path, const ImportOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const InputFile input, InputFile::Open(path));
  WEFT_RETURN_IF_ERROR(Annotate(onnx::CheckSize(input.size()), path));
  WEFT_ASSIGN_OR_RETURN(SharedBytes file, input.Read());
  const std::string folder = std::filesystem::path(path).parent_path();
  return Annotate(onnx::ImportBytes(std::move(file), options,
                                    onnx::TensorReader(folder.empty() ? "." : folder, path)),
                  path);
}

}  // namespace weft
