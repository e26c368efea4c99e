// What a graph takes from the inputs that it is built for, besides the model: ranks, which dims are
// equal, lists of axes. It is never a size.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/ir/graph.h"

namespace weft::onnx {

// An input or an output, as the model describes it.
struct DeclaredPort {
  std::string name;
  DType dtype = DType::kF32;
  std::optional<ir::Shape> shape;
  bool is_state = false;     // The session keeps it, so no run gives it.
  bool has_default = false;  // An initializer gives it a value, unless a run does.
};

// An input of a run. It is read only if its value decides structure.
struct Example {
  Dims dims;
  std::function<absl::StatusOr<HostTensor>()> read;
};
using Examples = std::map<std::string, Example>;

Examples ExamplesOf(const NamedTensors& tensors);

struct Structure {
  // False if those inputs need another graph. Inputs that none would take suit any.
  bool Suits(const Examples& examples) const;

  std::map<std::string, ir::Shape> inputs;  // As the graph declares them.
  std::set<std::string> rankless;           // Those of them whose rank the model leaves open.
  std::set<std::string> defaults;           // Initializers that an input could have replaced.
  NamedTensors fixed;                       // Inputs that have become constants.
  std::vector<Condition> conditions;
};

}  // namespace weft::onnx
