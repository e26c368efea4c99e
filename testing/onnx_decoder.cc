#include "weft/testing/onnx_decoder.h"

#include <cmath>

#include "absl/strings/str_cat.h"

namespace weft {

OnnxModel OnnxDecoder(const example::Decoder& decoder) {
  using example::Decoder;
  OnnxModel model(20);
  int count = 0;
  const auto fresh = [&] { return absl::StrCat("v", count++); };
  const auto op = [&](const std::string& name, const std::vector<std::string>& inputs,
                      const std::map<std::string, OnnxModel::Attribute>& attributes = {}) {
    std::string output = fresh();
    model.Node(name, inputs, output, attributes);
    return output;
  };
  const auto constant = [&](const HostTensor& value) {
    std::string name = fresh();
    model.Initializer(name, value);
    return name;
  };
  const auto ints = [&](const Dims& values) {
    return constant(HostTensor::OfInts(DType::kI64, values));
  };
  const auto scalar = [&](DType dtype, double value) {
    return constant(HostTensor::OfDoubles(dtype, {value}).Reshaped({}));
  };
  const auto norm = [&](const std::string& x) {
    return op("LayerNormalization",
              {x, constant(HostTensor::OfInts(DType::kF32, Dims(Decoder::kWidth, 1)))});
  };
  model.Input("tokens", DType::kI64, {"1", "length"}).Input("draw", DType::kF32, {"1"});
  model.Output("next").Output("logits");
  const std::string one = scalar(DType::kI64, 1);
  const std::string two = scalar(DType::kI64, 2);
  const std::string past = op("Gather", {op("Shape", {"past.0.key"}), two});
  const std::string total = op("Add", {past, op("Gather", {op("Shape", {"tokens"}), one})});
  const std::string keys = op("Range", {scalar(DType::kI64, 0), total, one});
  const std::string queries = op("Range", {past, total, one});
  const std::string sees = op("LessOrEqual", {keys, op("Unsqueeze", {queries, ints({1})})});
  const Dims swapped = {0, 2, 1, 3};
  std::string x = op("Gather", {constant(decoder.embedding), "tokens"});
  for (size_t layer = 0; layer < decoder.weights.size() / Decoder::kMatrices; ++layer) {
    const auto times = [&](const std::string& left, size_t i) {
      return op("MatMul", {left, constant(decoder.weights[layer * Decoder::kMatrices + i])});
    };
    const std::string normal = norm(x);
    const auto heads = [&](size_t i) {
      const std::string shape = ints({1, -1, Decoder::kHeads, Decoder::kHead});
      return op("Transpose", {op("Reshape", {times(normal, i), shape})}, {{"perm", swapped}});
    };
    const auto cached = [&](const char* kind, size_t i) {
      const std::string name = absl::StrCat(".", layer, ".", kind);
      model.Input("past" + name, DType::kF32,
                  {"1", absl::StrCat(Decoder::kHeads), "past", absl::StrCat(Decoder::kHead)});
      model.Node("Concat", {"past" + name, heads(i)}, "present" + name, {{"axis", 2}});
      model.Output("present" + name);
      return "present" + name;
    };
    const std::string query = heads(0);
    const std::string key = op("Transpose", {cached("key", 1)}, {{"perm", Dims{0, 1, 3, 2}}});
    const std::string value = cached("value", 2);
    const std::string root = scalar(DType::kF32, std::sqrt(Decoder::kHead));
    const std::string scores = op("Div", {op("MatMul", {query, key}), root});
    const std::string masked = op("Where", {sees, scores, scalar(DType::kF32, -INFINITY)});
    const std::string mixed =
        op("Transpose", {op("MatMul", {op("Softmax", {masked}), value})}, {{"perm", swapped}});
    x = op("Add", {x, times(op("Reshape", {mixed, ints({1, -1, Decoder::kWidth})}), 3)});
    x = op("Add", {x, times(op("Gelu", {times(norm(x), 4)}), 5)});
  }
  const std::string table = constant(decoder.unembedding);
  model.Node("MatMul", {norm(x), table}, "logits");
  const std::string last = op("Slice", {x, ints({-1}), ints({INT32_MAX}), ints({1})});
  const std::string shares = op("Softmax", {op("MatMul", {norm(last), table})});
  const std::string below = op("Less", {op("CumSum", {shares, two}), "draw"});
  const std::string number =
      op("ReduceSum", {op("Cast", {below}, {{"to", 7}}), ints({2})}, {{"keepdims", 0}});
  return model.Node("Min", {number, scalar(DType::kI64, Decoder::kVocabulary - 1)}, "next");
}

}  // namespace weft
