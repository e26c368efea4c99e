#include "weft/importer/structure.h"

#include <algorithm>

#include "weft/symbolic/evaluator.h"

namespace weft::onnx {

Examples ExamplesOf(const NamedTensors& tensors) {
  Examples examples;
  for (const auto& [name, tensor] : tensors)
    examples[name] = {tensor.dims(), [value = tensor] { return value; }};
  return examples;
}

bool Structure::Suits(const Examples& examples) const {
  Bindings dims;
  for (const auto& [name, shape] : inputs) {
    const auto given = examples.find(name);
    if (given == examples.end()) return false;
    const Dims& sizes = given->second.dims;
    if (sizes.size() != shape.size()) return !rankless.contains(name);
    for (size_t i = 0; i < shape.size(); ++i) {
      if (shape[i].IsSymbol() && dims.emplace(shape[i].name(), sizes[i]).first->second != sizes[i])
        return false;
    }
  }
  for (const auto& [name, example] : examples) {
    if (defaults.contains(name)) return false;
    const auto value = fixed.find(name);
    if (value != fixed.end() && example.read().value_or(value->second) != value->second)
      return false;
  }
  return std::ranges::all_of(conditions,
                             [&](const Condition& c) { return Holds(c, dims).value_or(true); });
}

}  // namespace weft::onnx
