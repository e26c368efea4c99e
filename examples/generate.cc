// Generates tokens greedily with a language model whose key/value cache never leaves the device.
//
//     generate MODEL COUNT TOKEN...
//
// The model's inputs are input_ids, attention_mask, position_ids and then the cache, each part of
// which is [batch, heads, past, size]. Its outputs are the logits and then the new cache.
// `tools/models/run generate` exports distilgpt2 so, and compares this with ONNX Runtime.
#include <algorithm>
#include <iostream>
#include <numeric>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "examples/or_exit.h"
#include "examples/timing.h"
#include "weft/api/compile.h"

namespace weft {
namespace {

using example::OrExit;

constexpr size_t kFirstCache = 3;

HostTensor Row(const Dims& values) {
  return HostTensor::OfInts(DType::kI64, values).Reshaped({1, std::ssize(values)});
}

absl::StatusOr<std::vector<AnyTensor>> EmptyCache(const Model& model) {
  if (model.inputs().size() < kFirstCache ||
      model.outputs().size() != model.inputs().size() - kFirstCache + 1)
    return absl::InvalidArgumentError(
        "the model does not have one output for each part of its cache");
  std::vector<AnyTensor> inputs(kFirstCache);
  for (size_t i = kFirstCache; i < model.inputs().size(); ++i) {
    Dims dims;
    for (const Expr& dim : model.inputs()[i].shape)
      dims.push_back(dim.AsConstant().value_or(dims.empty() ? 1 : 0));
    inputs.emplace_back(OrExit(HostTensor::Zeros(DType::kF32, dims)));
  }
  return inputs;
}

void Generate(const std::string& path, int64_t count, Dims tokens) {
  const auto device = OrExit(opencl::Device::Open());
  const auto model = OrExit(LoadOnnx(device, path));
  std::vector<AnyTensor> inputs = OrExit(EmptyCache(*model));
  Session session = OrExit(Session::Create(model));
  const int64_t builds = example::Builds(*device);

  std::vector<double> times;
  for (int64_t past = 0; std::ssize(times) < count;) {
    const auto start = example::Clock::now();
    Dims positions(tokens.size() - past);
    std::iota(positions.begin(), positions.end(), past);
    inputs[0] = Row({tokens.begin() + past, tokens.end()});
    inputs[1] = Row(Dims(tokens.size(), 1));
    inputs[2] = Row(positions);
    const std::vector<DeviceTensor> outputs = OrExit(session.RunOnDevice(inputs));
    std::copy(outputs.begin() + 1, outputs.end(), inputs.begin() + kFirstCache);

    const HostTensor logits = OrExit(outputs[0].Read());
    const auto* end = reinterpret_cast<const float*>(logits.bytes().data()) + logits.size();
    const float* last = end - logits.size() / std::ssize(positions);
    past = std::ssize(tokens);
    tokens.push_back(std::max_element(last, end) - last);
    times.push_back(example::MillisecondsSince(start));
  }
  std::cout << "tokens: " << absl::StrJoin(tokens, " ")
            << "\nmedian ms for each: " << example::Median(times)
            << "\nbuilds after load: " << example::Builds(*device) - builds << "\n";
}

}  // namespace
}  // namespace weft

// NOLINTNEXTLINE(bugprone-exception-escape): assigning a variant does not throw.
int main(int argc, char** argv) {
  weft::Dims numbers(std::max(argc - 2, 0));
  bool valid = argc > 3;
  for (int i = 2; i < argc; ++i) valid &= absl::SimpleAtoi(argv[i], &numbers[i - 2]);
  if (!valid || numbers[0] < 1) {
    std::cerr << "usage: generate MODEL COUNT TOKEN...\n";
    return 2;
  }
  weft::Generate(argv[1], numbers[0], {numbers.begin() + 1, numbers.end()});
}
