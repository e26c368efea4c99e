// ONNX Runtime's graph, read back into the messages of an ONNX file.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "importer/onnx.pb.h"
#include "weft/api/ort/host.h"

namespace weft::ort {

// It is valid for as long as the OrtGraph is.
struct HostGraph {
  struct Node {
    const OrtNode* handle = nullptr;
    onnx::Node proto;                // It and the nodes of its bodies all have names.
    std::vector<std::string> reads;  // Its inputs, and what its bodies take from outside.
    absl::Status refusal;            // Why Weft cannot take it, if that shows without an import.
  };
  struct Value {
    // Whether Weft can take it as an input, or give it as an output.
    bool CanCross() const { return DTypeFor(proto.type().tensor_type().elem_type()).has_value(); }

    onnx::ValueInfo proto;
    const OrtValueInfo* constant = nullptr;  // Set for an initializer that no run can replace.
  };

  std::vector<Node> nodes;  // Each is after those that it reads.
  std::map<std::string, Value> values;
  std::set<std::string> outputs;
  std::map<std::string, int64_t> opsets;
};

absl::StatusOr<HostGraph> ReadGraph(const OrtGraph* graph);

absl::StatusOr<TensorView> ValueOf(const OrtValueInfo* initializer);
void WriteTensor(const TensorView& view, const std::string& name, onnx::Tensor& tensor);

// An optional value that is left out has an empty name.
absl::StatusOr<std::vector<std::string>> InputNames(const OrtNode* node);
absl::StatusOr<std::vector<std::string>> OutputNames(const OrtNode* node);

}  // namespace weft::ort
