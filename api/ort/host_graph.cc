#include "weft/api/ort/host_graph.h"

#include <cstring>
#include <utility>

#include "absl/strings/str_split.h"
#include "weft/api/onnx_model.h"
#include "weft/support/scanner.h"

namespace weft::ort {
namespace {

using Values = std::vector<const OrtValueInfo*>;

// ONNX's numbers for the types of attributes, which are not ONNX Runtime's.
enum AttributeType : uint8_t {
  kFloat = 1,
  kInt,
  kString,
  kTensor,
  kGraph,
  kFloats,
  kInts,
  kStrings
};

absl::StatusOr<std::vector<std::string>> NamesOf(const absl::StatusOr<Values>& values) {
  WEFT_RETURN_IF_ERROR(values.status());
  std::vector<std::string> names(values->size());
  for (size_t i = 0; i < names.size(); ++i) {
    if ((*values)[i] == nullptr) continue;
    WEFT_ASSIGN_OR_RETURN(names[i], Get(Api().GetValueInfoName, (*values)[i]));
  }
  return names;
}

// It has no type unless it is known to be a tensor.
absl::StatusOr<onnx::ValueInfo> Describe(const OrtValueInfo* value) {
  onnx::ValueInfo proto;
  WEFT_ASSIGN_OR_RETURN(*proto.mutable_name(), Get(Api().GetValueInfoName, value));
  const OrtTypeInfo* type = Get(Api().GetValueInfoTypeInfo, value).value_or(nullptr);
  if (type == nullptr) return proto;
  WEFT_ASSIGN_OR_RETURN(const ONNXType kind, Get(Api().GetOnnxTypeFromTypeInfo, type));
  if (kind != ONNX_TYPE_TENSOR) return proto;
  WEFT_ASSIGN_OR_RETURN(const auto* info, Get(Api().CastTypeInfoToTensorInfo, type));
  WEFT_ASSIGN_OR_RETURN(const int element, Get(Api().GetTensorElementType, info));
  onnx::ValueInfo::TensorType& tensor = *proto.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(element);
  if (!Api().TensorTypeAndShape_HasShape(info)) return proto;
  WEFT_ASSIGN_OR_RETURN(const Dims sizes,
                        List(Api().GetDimensionsCount, Api().GetDimensions, info));
  WEFT_ASSIGN_OR_RETURN(const auto names,
                        List(Api().GetDimensionsCount, Api().GetSymbolicDimensions, info));
  onnx::ValueInfo::Shape& shape = *tensor.mutable_shape();
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] >= 0) {
      shape.add_dim()->set_dim_value(sizes[i]);
    } else {
      shape.add_dim()->set_dim_param(names[i] != nullptr ? names[i] : "");
    }
  }
  return proto;
}

template <typename T>
absl::StatusOr<std::vector<T>> ReadItems(const OrtOpAttr* attribute, OrtOpAttrType type) {
  size_t size = 0;
  // With no room this fails, and gives the size.
  Check(Api().ReadOpAttr(attribute, type, nullptr, 0, &size)).IgnoreError();
  std::vector<T> items(size / sizeof(T));
  if (size > 0)
    WEFT_RETURN_IF_ERROR(Check(Api().ReadOpAttr(attribute, type, items.data(), size, &size)));
  return items;
}

absl::Status ReadAttribute(const OrtOpAttr* attribute, OrtOpAttrType type, onnx::Attribute& proto) {
  if (type == ORT_OP_ATTR_INT || type == ORT_OP_ATTR_INTS) {
    WEFT_ASSIGN_OR_RETURN(const auto items, ReadItems<int64_t>(attribute, type));
    proto.set_type(type == ORT_OP_ATTR_INT ? kInt : kInts);
    for (const int64_t item : items)
      proto.type() == kInt ? proto.set_i(item) : proto.add_ints(item);
  } else if (type == ORT_OP_ATTR_FLOAT || type == ORT_OP_ATTR_FLOATS) {
    WEFT_ASSIGN_OR_RETURN(const auto items, ReadItems<float>(attribute, type));
    proto.set_type(type == ORT_OP_ATTR_FLOAT ? kFloat : kFloats);
    for (const float item : items)
      proto.type() == kFloat ? proto.set_f(item) : proto.add_floats(item);
  } else if (type == ORT_OP_ATTR_STRING) {
    WEFT_ASSIGN_OR_RETURN(const auto text, ReadItems<char>(attribute, type));
    proto.set_type(kString);
    proto.set_s(std::string(text.begin(), text.end()));
  } else if (type == ORT_OP_ATTR_STRINGS) {
    WEFT_ASSIGN_OR_RETURN(const auto text, ReadItems<char>(attribute, type));
    proto.set_type(kStrings);
    std::vector<std::string> items =
        absl::StrSplit(std::string(text.begin(), text.end()), absl::ByChar('\0'));
    items.pop_back();  // Each ends with a zero.
    for (const std::string& item : items) proto.add_strings(item);
  } else if (type == ORT_OP_ATTR_TENSOR) {
    WEFT_ASSIGN_OR_RETURN(OrtValue * value,
                          Get(Api().OpAttr_GetTensorAttributeAsOrtValue, attribute));
    const Owned<OrtValue> owned(value, Api().ReleaseValue);
    WEFT_ASSIGN_OR_RETURN(const TensorView view, ViewOf(value));
    proto.set_type(kTensor);
    WriteTensor(view, "", *proto.mutable_t());
  } else {
    return Unsupported("is of a type that Weft lacks");
  }
  return absl::OkStatus();
}

class Reader {
 public:
  absl::StatusOr<HostGraph> Read(const OrtGraph* graph) && {
    WEFT_RETURN_IF_ERROR(ReadOpsets(graph));
    WEFT_ASSIGN_OR_RETURN(const auto outputs,
                          NamesOf(List(Api().Graph_GetNumOutputs, Api().Graph_GetOutputs, graph)));
    graph_.outputs = {outputs.begin(), outputs.end()};
    WEFT_ASSIGN_OR_RETURN(const auto nodes,
                          List(Api().Graph_GetNumNodes, Api().Graph_GetNodes, graph));
    for (const OrtNode* handle : nodes) {
      HostGraph::Node& node = graph_.nodes.emplace_back();
      node.handle = handle;
      node.refusal = ReadNode(handle, node.proto);
      WEFT_RETURN_IF_ERROR(
          AddValues(List(Api().Node_GetNumInputs, Api().Node_GetInputs, handle), &node.reads));
      WEFT_RETURN_IF_ERROR(
          AddValues(List(Api().Node_GetNumImplicitInputs, Api().Node_GetImplicitInputs, handle),
                    &node.reads));
      WEFT_RETURN_IF_ERROR(
          AddValues(List(Api().Node_GetNumOutputs, Api().Node_GetOutputs, handle), nullptr));
    }
    return std::move(graph_);
  }

 private:
  absl::Status ReadOpsets(const OrtGraph* graph) {
    WEFT_ASSIGN_OR_RETURN(const size_t count, Get(Api().Graph_GetNumOperatorSets, graph));
    std::vector<const char*> domains(count);
    std::vector<int64_t> versions(count);
    WEFT_RETURN_IF_ERROR(
        Check(Api().Graph_GetOperatorSets(graph, domains.data(), versions.data(), count)));
    for (size_t i = 0; i < count; ++i) graph_.opsets[domains[i]] = versions[i];
    return absl::OkStatus();
  }

  absl::Status AddValues(const absl::StatusOr<Values>& values, std::vector<std::string>* names) {
    WEFT_RETURN_IF_ERROR(values.status());
    for (const OrtValueInfo* value : *values) {
      if (value == nullptr) continue;
      WEFT_ASSIGN_OR_RETURN(const std::string name, Get(Api().GetValueInfoName, value));
      if (names != nullptr) names->push_back(name);
      if (graph_.values.contains(name)) continue;
      WEFT_ASSIGN_OR_RETURN(onnx::ValueInfo proto, Describe(value));
      WEFT_ASSIGN_OR_RETURN(const bool is_constant,
                            Get(Api().ValueInfo_IsConstantInitializer, value));
      graph_.values[name] = {std::move(proto), is_constant ? value : nullptr};
    }
    return absl::OkStatus();
  }

  absl::Status ReadNode(const OrtNode* node, onnx::Node& proto) {
    WEFT_ASSIGN_OR_RETURN(const auto inputs, InputNames(node));
    WEFT_ASSIGN_OR_RETURN(const auto outputs, OutputNames(node));
    for (const std::string& name : inputs) proto.add_input(name);
    for (const std::string& name : outputs) proto.add_output(name);
    WEFT_ASSIGN_OR_RETURN(*proto.mutable_op_type(), Get(Api().Node_GetOperatorType, node));
    WEFT_ASSIGN_OR_RETURN(*proto.mutable_domain(), Get(Api().Node_GetDomain, node));
    // An error of the importer's is traced to its node by the name.
    WEFT_ASSIGN_OR_RETURN(std::string name, Get(Api().Node_GetName, node));
    while (name.empty() || !names_.insert(name).second) absl::StrAppend(&name, "#", names_.size());
    proto.set_name(name);
    return Annotate(ReadOp(node, proto), "node ", Quote(name), " (", proto.op_type(), ")");
  }

  absl::Status ReadOp(const OrtNode* node, onnx::Node& proto) {
    if (!HasOnnxOp(proto.domain(), proto.op_type())) return Unsupported("Weft lacks the op");
    WEFT_ASSIGN_OR_RETURN(const auto attributes,
                          List(Api().Node_GetNumAttributes, Api().Node_GetAttributes, node));
    for (const OrtOpAttr* attribute : attributes) {
      WEFT_ASSIGN_OR_RETURN(const OrtOpAttrType type, Get(Api().OpAttr_GetType, attribute));
      if (type == ORT_OP_ATTR_GRAPH) continue;
      onnx::Attribute& added = *proto.add_attribute();
      WEFT_ASSIGN_OR_RETURN(*added.mutable_name(), Get(Api().OpAttr_GetName, attribute));
      WEFT_RETURN_IF_ERROR(
          Annotate(ReadAttribute(attribute, type, added), "attribute ", Quote(added.name())));
    }
    WEFT_ASSIGN_OR_RETURN(const size_t count, Get(Api().Node_GetNumSubgraphs, node));
    if (count == 0) return absl::OkStatus();
    std::vector<const OrtGraph*> bodies(count);
    std::vector<const char*> names(count);
    WEFT_RETURN_IF_ERROR(Check(Api().Node_GetSubgraphs(node, bodies.data(), count, names.data())));
    for (size_t i = 0; i < count; ++i) {
      onnx::Attribute& added = *proto.add_attribute();
      added.set_name(names[i]);
      added.set_type(kGraph);
      WEFT_RETURN_IF_ERROR(ReadBody(bodies[i], *added.mutable_g()));
    }
    return absl::OkStatus();
  }

  absl::Status ReadBody(const OrtGraph* body, onnx::Graph& proto) {
    WEFT_ASSIGN_OR_RETURN(const Values inputs,
                          List(Api().Graph_GetNumInputs, Api().Graph_GetInputs, body));
    for (const OrtValueInfo* value : inputs) {
      WEFT_ASSIGN_OR_RETURN(*proto.add_input(), Describe(value));
    }
    WEFT_ASSIGN_OR_RETURN(const Values outputs,
                          List(Api().Graph_GetNumOutputs, Api().Graph_GetOutputs, body));
    for (const OrtValueInfo* value : outputs) {
      WEFT_ASSIGN_OR_RETURN(*proto.add_output(), Describe(value));
    }
    WEFT_ASSIGN_OR_RETURN(const Values initializers,
                          List(Api().Graph_GetNumInitializers, Api().Graph_GetInitializers, body));
    for (const OrtValueInfo* value : initializers) {
      WEFT_ASSIGN_OR_RETURN(const char* name, Get(Api().GetValueInfoName, value));
      WEFT_ASSIGN_OR_RETURN(const TensorView view, ValueOf(value));
      WriteTensor(view, name, *proto.add_initializer());
    }
    WEFT_ASSIGN_OR_RETURN(const auto nodes,
                          List(Api().Graph_GetNumNodes, Api().Graph_GetNodes, body));
    for (const OrtNode* node : nodes) WEFT_RETURN_IF_ERROR(ReadNode(node, *proto.add_node()));
    return absl::OkStatus();
  }

  HostGraph graph_;
  std::set<std::string> names_;
};

}  // namespace

absl::StatusOr<HostGraph> ReadGraph(const OrtGraph* graph) { return Reader().Read(graph); }

absl::StatusOr<TensorView> ValueOf(const OrtValueInfo* initializer) {
  WEFT_ASSIGN_OR_RETURN(const OrtValue* value,
                        Get(Api().ValueInfo_GetInitializerValue, initializer));
  if (value == nullptr) return Unsupported("ONNX Runtime does not give an initializer's value");
  return ViewOf(value);
}

void WriteTensor(const TensorView& view, const std::string& name, onnx::Tensor& tensor) {
  tensor.set_name(name);
  tensor.set_data_type(view.onnx_type);
  for (const int64_t dim : view.dims) tensor.add_dims(dim);
  tensor.set_raw_data(view.bytes.data(), view.bytes.size());
}

absl::StatusOr<std::vector<std::string>> InputNames(const OrtNode* node) {
  return NamesOf(List(Api().Node_GetNumInputs, Api().Node_GetInputs, node));
}

absl::StatusOr<std::vector<std::string>> OutputNames(const OrtNode* node) {
  return NamesOf(List(Api().Node_GetNumOutputs, Api().Node_GetOutputs, node));
}

}  // namespace weft::ort
