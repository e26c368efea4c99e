#include "weft/importer/scope.h"

#include <functional>
#include <optional>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "weft/importer/call.h"
#include "weft/support/scanner.h"

namespace weft::onnx {
namespace {

constexpr int64_t kOldestOpset = 7;
constexpr int kMaxCallDepth = 64;
// Functions that call others several times over can make a small file stand for any number.
constexpr int64_t kMaxNodes = 1'000'000;

}  // namespace

const Lowerings& AllLowerings() {
  static const Lowerings* const kAll = [] {
    auto* all = new Lowerings;
    for (auto family : {MathLowerings,           ActivationLowerings,
                        ShapeLowerings,          IndexingLowerings,
                        ScatterLowerings,        SelectionLowerings,
                        ReductionLowerings,      NormalizationLowerings,
                        WindowLowerings,         ConvolutionLowerings,
                        ResizeLowerings,         SamplingLowerings,
                        EinsumLowerings,         BranchLowerings,
                        NgramLowerings,          LoopLowerings,
                        SequenceLowerings,       DeterminantLowerings,
                        ExpertLowerings,         BlockQuantisationLowerings,
                        QuantisedLayerLowerings, GroupQueryAttentionLowerings,
                        ExperimentalLowerings,   RecurrentLowerings,
                        AttentionLowerings,      ContribAttentionLowerings,
                        ContribLayerLowerings,   QuantisationLowerings,
                        LossLowerings,           RandomLowerings,
                        SignalLowerings}) {
      all->merge(family());
    }
    return all;
  }();
  return *kAll;
}

namespace {

absl::Status TooManyNodes() { return Unsupported("the model has more than ", kMaxNodes, " nodes"); }

bool IsStandard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

std::string FullName(const std::string& domain, const std::string& name,
                     const std::string& overload) {
  return absl::StrCat(IsStandard(domain) ? "" : domain + ".", name, overload.empty() ? "" : ":",
                      overload);
}

std::string OpName(const Node& node) {
  return FullName(node.domain(), node.op_type(), node.overload());
}

// Gives results the narrow type of the input that they come from, if the op has not given them one.
// Arithmetic on bfloat16 is done in float, and rounded here.
void KeepNarrowType(const Node& node, const std::vector<Datum>& inputs,
                    std::vector<Datum>& results) {
  static const std::set<std::string> kChooseTheirTypes = {
      "Cast", "CastLike", "DequantizeLinear", "GatherBlockQuantized",
      "If",   "Loop",     "QuantizeLinear"};
  const auto source = std::ranges::find_if(inputs, &Datum::narrow);
  if (source == inputs.end() || kChooseTheirTypes.contains(node.op_type())) return;
  const NarrowType& type = *source->narrow;
  for (Datum& result : results) {
    if (!result.tensor || result.narrow != nullptr || result.tensor->dtype() != type.wide) continue;
    result = {type.bits == 16 ? RoundTo(type, *result.tensor, false) : *result.tensor, &type};
  }
}

}  // namespace

ModelContext::ModelContext(Model& model, TensorReader tensors)
    : model(model), tensors(std::move(tensors)) {
  for (Function& function : *model.mutable_functions())
    functions[FullName(function.domain(), function.name(), function.overload())] = &function;
}

absl::Status ModelContext::RefuseUnsupportedOps() const {
  std::map<std::string, int> counts;
  std::set<const Function*> called;
  for (std::vector pending = {&model.graph().node()}; !pending.empty();) {
    const auto& nodes = *pending.back();
    pending.pop_back();
    for (const Node& node : nodes) {
      if (const auto function = functions.find(OpName(node)); function != functions.end()) {
        if (called.insert(function->second).second) pending.push_back(&function->second->node());
      } else if (!AllLowerings().contains(OpName(node))) {
        ++counts[absl::Utf8SafeCEscape(OpName(node))];
      }
      for (const Attribute& attribute : node.attribute()) {
        if (attribute.has_g()) pending.push_back(&attribute.g().node());
      }
    }
  }
  if (counts.empty()) return absl::OkStatus();
  if (std::ranges::any_of(counts,
                          [](auto& op) { return absl::StrContains(op.first, ".nchwc."); })) {
    return Unsupported(
        "ONNX Runtime saved this model in the NCHWc layout of one processor, which the file does "
        "not "
        "describe; save it at the level ORT_ENABLE_EXTENDED");
  }
  return Unsupported(
      "unsupported ops: ", absl::StrJoin(counts, ", ", [](std::string* out, const auto& op) {
        absl::StrAppend(out, op.first, " (", op.second, op.second == 1 ? " node)" : " nodes)");
      }));
}

absl::Status ModelContext::RefuseTooManyNodes() const {
  using Nodes = google::protobuf::RepeatedPtrField<Node>;
  std::map<const Nodes*, int64_t> counts;
  // Calls that never end count for nothing here, and are refused for their depth.
  const std::function<int64_t(const Nodes&, int)> count = [&](const Nodes& nodes, int depth) {
    const auto [entry, added] = counts.emplace(&nodes, 0);
    if (!added || depth > kMaxCallDepth) return entry->second;
    int64_t total = nodes.size();
    for (const Node& node : nodes) {
      if (const auto function = functions.find(OpName(node)); function != functions.end())
        total += count(function->second->node(), depth + 1);
      for (const Attribute& attribute : node.attribute())
        total += attribute.has_g() ? count(attribute.g().node(), depth + 1) : 0;
    }
    return entry->second = std::min(total, kMaxNodes + 1);
  };
  return count(model.graph().node(), 0) > kMaxNodes ? TooManyNodes() : absl::OkStatus();
}

absl::StatusOr<int64_t> StandardOpset(const google::protobuf::RepeatedPtrField<Opset>& imports) {
  if (imports.empty()) return Invalid("the model names no opset; the file may be truncated");
  for (const Opset& opset : imports) {
    if (!IsStandard(opset.domain())) continue;
    if (opset.version() >= kOldestOpset) return opset.version();
    return Unsupported("opset ", opset.version(), " is older than ", kOldestOpset,
                       "; convert the model with onnx.version_converter");
  }
  return kOldestOpset;  // It has no standard op.
}

void Scope::Define(const std::string& name, const Datum& datum) {
  values_.insert_or_assign(name, datum);
  for (const std::optional<Value>& value : {datum.packed, datum.tensor}) {
    if (builder_.ok() && value && builder_.graph()[value->id()].name.empty())
      builder_.graph().SetName(value->id(), name);
  }
}

Datum Scope::Constant(Tensor& tensor, absl::string_view what) {
  const NarrowType* narrow = FindNarrowType(tensor.data_type());
  const bool stays_packed =
      narrow != nullptr && tensor.dims_size() > 1 && (IsInteger(narrow->wide) || narrow->bits == 8);
  const absl::StatusOr<HostTensor> value = Annotate(
      stays_packed ? context_.tensors.ReadPacked(tensor) : context_.tensors.Read(tensor), what);
  if (!value.ok()) return builder_.Fail(value.status());
  const Value constant = builder_.Constant(*value);
  if (!stays_packed) return {constant, narrow};
  if (narrow->bits == 8) return {Decode(*narrow, constant), narrow};
  const Value one = builder_.Scalar(DType::kF32, 1);
  const Value fields = Dequantise(constant, one, builder_.Scalar(DType::kF32, 0),
                                  {narrow->bits, *tensor.dims().rbegin()});
  Datum datum = {Cast(fields, narrow->wide), narrow};
  datum.packed = constant;
  return datum;
}

Datum Scope::Constant(SparseTensor& tensor, absl::string_view what) {
  const absl::StatusOr<HostTensor> value = Annotate(context_.tensors.Read(tensor), what);
  return value.ok() ? builder_.Constant(*value) : builder_.Fail(value.status());
}

void Scope::DefineInitializers(Graph& graph) {
  for (Tensor& tensor : *graph.mutable_initializer())
    Define(tensor.name(), Constant(tensor, "initializer " + Quote(tensor.name())));
  for (SparseTensor& tensor : *graph.mutable_sparse_initializer()) {
    const std::string& name = tensor.values().name();
    Define(name, Constant(tensor, "initializer " + Quote(name)));
  }
}

Datum Scope::Lookup(const std::string& name) const {
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer_) {
    if (const auto found = scope->values_.find(name); found != scope->values_.end())
      return Use(builder_, found->second);
  }
  return builder_.Fail(
      Invalid(Quote(name), " is not an input, an initializer or the output of an earlier node"));
}

Attribute* Scope::Resolve(Attribute& attribute) const {
  if (attribute.ref_attr_name().empty()) return &attribute;
  const auto given = arguments_.find(attribute.ref_attr_name());
  return given != arguments_.end() ? given->second : nullptr;
}

std::vector<Datum> Scope::Lower(Graph& graph) {
  const std::string origin = builder_.origin();
  for (int i = 0; i < graph.node_size() && builder_.ok(); ++i) Lower(*graph.mutable_node(i));
  builder_.set_origin(origin.empty() ? "an output" : origin);
  std::vector<Datum> outputs;
  for (const ValueInfo& output : graph.output()) outputs.push_back(Lookup(output.name()));
  return outputs;
}

std::vector<Datum> Scope::LowerBody(Graph& graph, ir::Builder& body,
                                    const std::vector<Datum>& inputs) const {
  Scope scope(context_, body, opset_);
  scope.outer_ = this;
  scope.call_depth_ = call_depth_ + 1;
  scope.omitted_ = omitted_;
  scope.arguments_ = arguments_;
  scope.DefineInitializers(graph);
  for (int i = 0; i < graph.input_size() && i < std::ssize(inputs); ++i)
    scope.Define(graph.input(i).name(), inputs[i]);
  return scope.Lower(graph);
}

std::vector<Datum> Scope::Call(Function& function, Node& node, const std::vector<Datum>& inputs) {
  if (call_depth_ >= kMaxCallDepth)
    return {
        builder_.Fail(Unsupported("functions call each other more than ", kMaxCallDepth, " deep"))};
  if (std::ssize(inputs) > function.input_size())
    return {builder_.Fail(Invalid("the function takes ", function.input_size(), " inputs"))};
  const absl::StatusOr<int64_t> opset =
      function.opset_import().empty() ? opset_ : StandardOpset(function.opset_import());
  if (!opset.ok()) return {builder_.Fail(opset.status())};
  Scope scope(context_, builder_, *opset);
  scope.call_depth_ = call_depth_ + 1;
  for (auto* attributes : {function.mutable_attribute_proto(), node.mutable_attribute()}) {
    for (Attribute& attribute : *attributes) {
      if (Attribute* value = Resolve(attribute)) scope.arguments_[attribute.name()] = value;
    }
  }
  for (int i = 0; i < function.input_size(); ++i) {
    if (i < std::ssize(inputs) && !inputs[i].empty()) {
      scope.Define(function.input(i), inputs[i]);
    } else {
      scope.omitted_.insert(function.input(i));
    }
  }
  for (int i = 0; i < function.node_size() && builder_.ok(); ++i)
    scope.Lower(*function.mutable_node(i));
  std::vector<Datum> outputs;
  for (const std::string& output : function.output()) outputs.push_back(scope.Lookup(output));
  return outputs;
}

void Scope::Lower(Node& node) {
  const std::string& label = node.name();
  builder_.set_origin(absl::StrCat("node ", Quote(label), " (", node.op_type(), ")"), label);
  if (++context_.lowered_nodes > kMaxNodes) builder_.Fail(TooManyNodes());
  std::vector<Datum> inputs;
  for (const std::string& name : node.input())
    inputs.push_back(name.empty() || omitted_.contains(name) ? Datum() : Lookup(name));
  if (!builder_.ok()) return;

  std::vector<Datum> results;
  if (const auto function = context_.functions.find(OpName(node));
      function != context_.functions.end()) {
    results = Call(*function->second, node, inputs);
  } else {
    onnx::Call call(*this, node, inputs);
    results = AllLowerings().at(OpName(node))(call).values;
    call.RefuseUnreadAttributes();
    KeepNarrowType(node, inputs, results);
  }
  for (int i = 0; i < node.output_size() && builder_.ok(); ++i) {
    if (node.output(i).empty()) continue;
    if (i >= std::ssize(results)) {
      builder_.Fail(Unsupported("output ", i, " is not supported"));
    } else if (Has(node.output(i))) {
      builder_.Fail(Invalid(Quote(node.output(i)), " is defined twice"));
    } else {
      Define(node.output(i), results[i]);
    }
  }
}

}  // namespace weft::onnx
