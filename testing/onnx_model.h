// Writes small ONNX models for tests.
#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "importer/onnx.pb.h"
#include "weft/tensor/host_tensor.h"

namespace weft {

class OnnxModel {
 public:
  using Attribute = std::variant<int, float, std::string, Dims>;

  explicit OnnxModel(int opset = 18);

  // A dim is a number, a name, or "" for neither.
  OnnxModel& Input(const std::string& name, DType dtype, const std::vector<std::string>& dims);
  OnnxModel& Initializer(const std::string& name, const HostTensor& value);
  OnnxModel& Ints(const std::string& name, const Dims& values) {
    return Initializer(name, HostTensor::OfInts(DType::kI64, values));
  }
  OnnxModel& Node(const std::string& op, const std::vector<std::string>& inputs,
                  const std::string& output,
                  const std::map<std::string, Attribute>& attributes = {});
  OnnxModel& Output(const std::string& name);

  onnx::Model& proto() { return model_; }
  std::string bytes() const { return model_.SerializeAsString(); }

 private:
  onnx::Model model_;
};

}  // namespace weft
