// Lets a test import a model of one node, and run it in the interpreter.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/testing/onnx_model.h"

namespace weft {

// The first input is an input of the model, whose first dim is dynamic. The others are
// initializers, and one with no elements is left out.
struct OneOp {
  std::string op;  // With its domain, if it has one: "com.microsoft.Gelu".
  std::vector<HostTensor> inputs;
  std::map<std::string, OnnxModel::Attribute> attributes;
  int opset = 23;
  int output = 0;  // The one to look at.
};

absl::StatusOr<HostTensor> RunOp(const OneOp& node);
absl::Status Gives(const OneOp& node, const HostTensor& expected);

// With no dims, these are vectors.
HostTensor Of(DType dtype, const std::vector<double>& values, const Dims& dims = {});
inline HostTensor Floats(const std::vector<double>& values, const Dims& dims = {}) {
  return Of(DType::kF32, values, dims);
}
inline HostTensor Longs(const std::vector<double>& values, const Dims& dims = {}) {
  return Of(DType::kI64, values, dims);
}
inline HostTensor Scalar(DType dtype, double value) { return Of(dtype, {value}).Reshaped({}); }
// 0, 1, 2, ...
HostTensor Ramp(const Dims& dims);

}  // namespace weft
