#include "weft/importer/signature.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_join.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/symbolic/shape_binder.h"
#include "weft/symbolic/text.h"

namespace weft::onnx {
namespace {

// Gives out names for dims that have none of their own.
class DimNamer {
 public:
  explicit DimNamer(const Graph& graph) {
    for (const ValueInfo& input : graph.input()) {
      for (const auto& dim : input.type().tensor_type().shape().dim())
        taken_.insert(dim.dim_param());
    }
  }

  void Take(const ir::Shape& shape) {
    for (const Expr& dim : shape) dim.CollectSymbols(taken_);
  }

  Expr Fresh(const std::string& port, size_t axis) {
    std::string name = absl::StrCat(port, "_", axis);
    while (!taken_.insert(name).second) name += "_";
    return Expr::Symbol(name);
  }

 private:
  std::set<std::string> taken_;
};

std::optional<ir::Shape> DeclaredShape(const ValueInfo& port, DimNamer& namer) {
  if (!port.type().tensor_type().has_shape()) return std::nullopt;
  ir::Shape shape;
  for (const ValueInfo::Dim& dim : port.type().tensor_type().shape().dim()) {
    const std::string& name = dim.dim_param();
    if (dim.has_dim_value() && dim.dim_value() >= 0) {
      shape.emplace_back(dim.dim_value());
    } else if (name.empty() || name == "?" || name == "-1" || name == "None") {
      // Converters write these for "unknown", and do not mean that two such dims are equal.
      shape.push_back(namer.Fresh(port.name(), shape.size()));
    } else {
      shape.push_back(Expr::Symbol(name));
    }
  }
  return shape;
}

class Signature {
 public:
  Signature(const Graph& graph, const ImportOptions& options, const Examples& examples,
            Scope& scope, Structure& structure)
      : graph_(graph),
        options_(options),
        examples_(examples),
        scope_(scope),
        builder_(scope.builder()),
        structure_(structure),
        namer_(graph) {}

  absl::Status Add(const std::vector<DeclaredPort>& ports) {
    WEFT_RETURN_IF_ERROR(CheckNames(options_.constants, "a value"));
    WEFT_RETURN_IF_ERROR(CheckNames(options_.ranks, "a rank"));
    for (const DeclaredPort& port : ports) namer_.Take(port.shape.value_or(ir::Shape()));
    for (const DeclaredPort& port : ports)
      WEFT_RETURN_IF_ERROR(Annotate(AddInput(port), "input ", Quote(port.name)));
    WEFT_RETURN_IF_ERROR(builder_.status());
    WEFT_RETURN_IF_ERROR(Constrain());
    scope_.context().decisions.Start(builder_.graph().symbols(), example_dims_);
    return builder_.status();
  }

 private:
  // A dim of the graph that stands for some uses of a name.
  struct Use {
    Expr symbol;
    std::optional<int64_t> example;
    std::string place;  // For messages.
  };

  template <typename Map>
  absl::Status CheckNames(const Map& by_input, const char* what) const {
    for (const auto& [name, value] : by_input) {
      if (std::ranges::count(graph_.input(), name, &ValueInfo::name) == 0)
        return Invalid(what, " is given for ", Quote(name), ", which is not an input of the model");
    }
    return absl::OkStatus();
  }

  absl::Status AddInput(const DeclaredPort& port) {
    for (const NamedTensors* values : {&options_.constants, &std::as_const(structure_.fixed)}) {
      const auto fixed = values->find(port.name);
      if (fixed == values->end()) continue;
      if (fixed->second.dtype() != port.dtype) {
        return Invalid("is ", Name(port.dtype), ", but its fixed value is ",
                       Name(fixed->second.dtype()));
      }
      scope_.Define(port.name, {builder_.Constant(fixed->second), NarrowTypeOf(port)});
      if (!port.shape || values != &options_.constants) return absl::OkStatus();
      if (const absl::Status bound = fixed_dims_.Bind(port.name, *port.shape, fixed->second.dims());
          !bound.ok())
        builder_.Fail(bound);  // Its message names the input already.
      return absl::OkStatus();
    }
    const auto example = examples_.find(port.name);
    const Dims* sizes = example != examples_.end() ? &example->second.dims : nullptr;
    if (port.has_default && sizes == nullptr && !port.is_state) {
      structure_.defaults.insert(port.name);
      return absl::OkStatus();
    }
    WEFT_ASSIGN_OR_RETURN(ir::Shape shape, ShapeOf(port, sizes));
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (!shape[axis].IsSymbol()) continue;
      const bool is_known = sizes != nullptr && sizes->size() == shape.size();
      shape[axis] = SymbolFor(shape[axis].name(), port.name, axis,
                              is_known ? std::optional((*sizes)[axis]) : std::nullopt);
    }
    if (!port.is_state) structure_.inputs[port.name] = shape;
    Datum datum = {builder_.Input(port.name, {port.dtype, shape}), NarrowTypeOf(port)};
    datum.is_state = port.is_state;
    scope_.Define(port.name, datum);
    return absl::OkStatus();
  }

  const NarrowType* NarrowTypeOf(const DeclaredPort& port) const {
    return FindNarrowType(std::ranges::find(graph_.input(), port.name, &ValueInfo::name)
                              ->type()
                              .tensor_type()
                              .elem_type());
  }

  absl::StatusOr<ir::Shape> ShapeOf(const DeclaredPort& port, const Dims* sizes) {
    const auto given = options_.ranks.find(port.name);
    if (port.shape) {
      if (given != options_.ranks.end() && given->second != std::ssize(*port.shape))
        return Invalid("has rank ", port.shape->size(), ", not ", given->second);
      return *port.shape;
    }
    if (given == options_.ranks.end()) {
      structure_.rankless.insert(port.name);
      if (sizes == nullptr) return Unsupported("declares no rank; give --rank ", port.name, "=N");
    }
    const int64_t rank = given != options_.ranks.end() ? given->second : std::ssize(*sizes);
    if (rank < 0 || rank > ir::kMaxRank)
      return Unsupported("rank ", rank, " is not from 0 to the limit of ", ir::kMaxRank);
    ir::Shape shape;
    while (std::ssize(shape) < rank) shape.push_back(namer_.Fresh(port.name, shape.size()));
    return shape;
  }

  // Uses of a name are one dim, unless the examples or the options say that they differ.
  Expr SymbolFor(const std::string& name, const std::string& port, size_t axis,
                 std::optional<int64_t> example) {
    std::vector<Use>& uses = uses_[name];
    auto use = std::ranges::find_if(uses, [&](const Use& other) {
      return !options_.split_dims.contains(name) &&
             (!example || !other.example || example == other.example);
    });
    if (use == uses.end()) {
      use = uses.insert(
          use, {uses.empty() ? Expr::Symbol(name) : namer_.Fresh(port, axis), std::nullopt,
                absl::StrCat("input ", Quote(port), ": dim ", axis, " (", Quote(name), ")")});
    }
    if (example) example_dims_[use->symbol.name()] = *(use->example = example);
    return use->symbol;
  }

  absl::Status UnknownDim(absl::string_view what, const std::string& name) const {
    return Invalid(what, Quote(name), ", but the model's dims are [",
                   absl::StrJoin(builder_.graph().symbols(), ", "), "]");
  }

  // Those that an option means by `name`.
  std::vector<Use> UsesOf(const std::string& name) const {
    if (const auto found = uses_.find(name); found != uses_.end()) return found->second;
    if (!builder_.graph().symbols().contains(name)) return {};
    return {{Expr::Symbol(name), std::nullopt, "dim " + Quote(name)}};
  }

  absl::Status Constrain() {
    for (const std::string& name : options_.split_dims) {
      if (!uses_.contains(name)) return UnknownDim("the dim to split is ", name);
    }
    for (const auto& [name, size] : fixed_dims_.bindings()) {
      if (options_.split_dims.contains(name)) continue;
      for (const Use& use : UsesOf(name))
        builder_.Require(Eq(use.symbol, size), use.place + " differs from that of a fixed input");
    }
    for (const auto& [name, range] : options_.bounds) {
      if (UsesOf(name).empty()) return UnknownDim("a bound is given for ", name);
      for (const Use& use : UsesOf(name)) {
        const auto message = [&](const char* side, int64_t bound) {
          return absl::StrCat(use.place, " is ", side, " the bound ", bound,
                              " that the model was compiled with");
        };
        builder_.Require(Ge(use.symbol, range.min), message("below", range.min));
        builder_.Require(Le(use.symbol, range.max), message("above", range.max));
      }
    }
    for (const Condition& condition : options_.assumptions) {
      std::set<std::string> names;
      condition.lhs.CollectSymbols(names);
      condition.rhs.CollectSymbols(names);
      for (const std::string& name : names) {
        if (UsesOf(name).empty()) return UnknownDim("an assumption is about ", name);
      }
      builder_.Require(condition, "an assumption that the model was compiled with does not hold");
    }
    return absl::OkStatus();
  }

  const Graph& graph_;
  const ImportOptions& options_;
  const Examples& examples_;
  Scope& scope_;
  ir::Builder& builder_;
  Structure& structure_;
  DimNamer namer_;
  std::map<std::string, std::vector<Use>> uses_;
  Bindings example_dims_;
  ShapeBinder fixed_dims_;
};

}  // namespace

absl::StatusOr<std::vector<DeclaredPort>> DeclaredInputs(const Graph& graph) {
  std::set<std::string> initialized;
  for (const Tensor& tensor : graph.initializer()) initialized.insert(tensor.name());
  for (const SparseTensor& tensor : graph.sparse_initializer())
    initialized.insert(tensor.values().name());
  DimNamer namer(graph);
  std::vector<DeclaredPort> ports;
  for (const ValueInfo& input : graph.input()) {
    if (!input.type().has_tensor_type())
      return Unsupported("input ", Quote(input.name()), ": is not a tensor");
    WEFT_ASSIGN_OR_RETURN(
        const DType dtype,
        Annotate(ToDType(input.type().tensor_type().elem_type()), "input ", Quote(input.name())));
    ports.push_back({input.name(), dtype, DeclaredShape(input, namer), /*is_state=*/false,
                     initialized.contains(input.name())});
  }
  return ports;
}

std::vector<DeclaredPort> DeclaredOutputs(const Graph& graph) {
  DimNamer namer(graph);
  std::vector<DeclaredPort> ports;
  for (const ValueInfo& output : graph.output()) {
    ports.push_back({output.name(),
                     ToDType(output.type().tensor_type().elem_type()).value_or(DType::kF32),
                     DeclaredShape(output, namer)});
  }
  return ports;
}

absl::Status AddInputs(const Graph& graph, const std::vector<DeclaredPort>& ports,
                       const ImportOptions& options, const Examples& examples, Scope& scope,
                       Structure& structure) {
  return Signature(graph, options, examples, scope, structure).Add(ports);
}

}  // namespace weft::onnx
