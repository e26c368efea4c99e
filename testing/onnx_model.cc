#include "weft/testing/onnx_model.h"

#include <array>

#include "absl/strings/numbers.h"
#include "weft/tensor/dtype_count.h"

namespace weft {
namespace {

// ONNX's numbers, in the order of DType and of the alternatives of Attribute.
constexpr std::array<int, kDTypeCount> kElementTypes = {9, 3, 2, 5, 4, 6, 12, 7, 13, 10, 1, 11};
constexpr std::array kAttributeTypes = {2, 1, 3, 7};

}  // namespace

OnnxModel::OnnxModel(int opset) {
  model_.set_ir_version(8);
  model_.add_opset_import()->set_version(opset);
}

OnnxModel& OnnxModel::Input(const std::string& name, DType dtype,
                            const std::vector<std::string>& dims) {
  onnx::ValueInfo& input = *model_.mutable_graph()->add_input();
  input.set_name(name);
  onnx::ValueInfo::TensorType& type = *input.mutable_type()->mutable_tensor_type();
  type.set_elem_type(kElementTypes[static_cast<int>(dtype)]);
  onnx::ValueInfo::Shape& shape = *type.mutable_shape();
  for (const std::string& text : dims) {
    onnx::ValueInfo::Dim& dim = *shape.add_dim();
    if (int64_t size = 0; absl::SimpleAtoi(text, &size)) {
      dim.set_dim_value(size);
    } else if (!text.empty()) {
      dim.set_dim_param(text);
    }
  }
  return *this;
}

OnnxModel& OnnxModel::Initializer(const std::string& name, const HostTensor& value) {
  onnx::Tensor& tensor = *model_.mutable_graph()->add_initializer();
  tensor.set_name(name);
  tensor.set_data_type(kElementTypes[static_cast<int>(value.dtype())]);
  tensor.mutable_dims()->Add(value.dims().begin(), value.dims().end());
  tensor.set_raw_data(std::string(value.bytes()));
  return *this;
}

OnnxModel& OnnxModel::Node(const std::string& op, const std::vector<std::string>& inputs,
                           const std::string& output,
                           const std::map<std::string, Attribute>& attributes) {
  onnx::Node& node = *model_.mutable_graph()->add_node();
  node.set_op_type(op);
  for (const std::string& input : inputs) node.add_input(input);
  node.add_output(output);
  for (const auto& [name, value] : attributes) {
    onnx::Attribute& attribute = *node.add_attribute();
    attribute.set_name(name);
    attribute.set_type(kAttributeTypes[value.index()]);
    if (const auto* whole = std::get_if<int>(&value)) attribute.set_i(*whole);
    if (const auto* real = std::get_if<float>(&value)) attribute.set_f(*real);
    if (const auto* text = std::get_if<std::string>(&value)) attribute.set_s(*text);
    if (const auto* list = std::get_if<Dims>(&value))
      attribute.mutable_ints()->Add(list->begin(), list->end());
  }
  return *this;
}

OnnxModel& OnnxModel::Output(const std::string& name) {
  model_.mutable_graph()->add_output()->set_name(name);
  return *this;
}

}  // namespace weft
