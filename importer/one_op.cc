#include "weft/importer/one_op.h"

#include "absl/strings/str_cat.h"
#include "weft/importer/importer.h"
#include "weft/ir/interpreter.h"
#include "weft/support/status.h"
#include "weft/tensor/compare.h"

namespace weft {

absl::StatusOr<HostTensor> RunOp(const OneOp& node) {
  OnnxModel model(node.opset);
  std::vector<std::string> names;
  NamedTensors inputs;
  for (const HostTensor& input : node.inputs) {
    names.push_back(!names.empty() && input.size() == 0 ? "" : absl::StrCat("in", names.size()));
    if (names.size() > 1) {
      if (input.size() > 0) model.Initializer(names.back(), input);
      continue;
    }
    std::vector<std::string> dims;
    for (const int64_t dim : input.dims()) dims.push_back(dims.empty() ? "n" : absl::StrCat(dim));
    model.Input(names[0], input.dtype(), dims);
    inputs[names[0]] = input;
  }
  const size_t dot = node.op.rfind('.');
  model.Node(node.op.substr(dot + 1), names, "out0", node.attributes)
      .Output(absl::StrCat("out", node.output));
  onnx::Node& added = *model.proto().mutable_graph()->mutable_node(0);
  for (int i = 1; i <= node.output; ++i) added.add_output(absl::StrCat("out", i));
  if (dot != std::string::npos) {
    added.set_domain(node.op.substr(0, dot));
    auto& opset = *model.proto().add_opset_import();
    opset.set_domain(added.domain());
    opset.set_version(1);
  }
  WEFT_ASSIGN_OR_RETURN(const ir::Graph graph, ImportOnnx(model.bytes()));
  WEFT_ASSIGN_OR_RETURN(const std::vector<HostTensor> outputs, ir::Interpret(graph, inputs));
  return outputs[0];
}

absl::Status Gives(const OneOp& node, const HostTensor& expected) {
  WEFT_ASSIGN_OR_RETURN(const HostTensor actual, RunOp(node));
  return CompareTensors(actual, expected).status();
}

HostTensor Of(DType dtype, const std::vector<double>& values, const Dims& dims) {
  const HostTensor vector = HostTensor::OfDoubles(dtype, values);
  return dims.empty() ? vector : vector.Reshaped(dims);
}

HostTensor Ramp(const Dims& dims) {
  HostTensor ramp = HostTensor::Zeros(DType::kF32, dims).value();
  for (int64_t i = 0; i < ramp.size(); ++i) ramp.SetInt(i, i);
  return ramp;
}

}  // namespace weft
