// Generates tokens greedily with a language model whose key/value cache never leaves the device.
//
//     generate MODEL COUNT TOKEN...
//
// Besides its cache, the model takes input_ids, attention_mask and position_ids, and gives logits.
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

HostTensor Row(const Dims& values) {
  return HostTensor::OfInts(DType::kI64, values).Reshaped({1, std::ssize(values)});
}

void Generate(const std::string& path, int64_t count, Dims tokens) {
  const auto device = OrExit(opencl::Device::Open());
  const CompileOptions options = {
      .auto_state = true, .last_position = {"logits"}, .argmax = {"logits"}};
  const auto model = OrExit(LoadOnnx(device, path, {.compile = options}));
  Session session = OrExit(Session::Create(model));
  const int64_t builds = example::Builds(*device);

  std::vector<double> times;
  for (int64_t past = 0; std::ssize(times) < count;) {
    const auto start = example::Clock::now();
    Dims positions(tokens.size() - past);
    std::iota(positions.begin(), positions.end(), past);
    const std::vector<HostTensor> outputs =
        OrExit(session.Run({{"input_ids", Row({tokens.begin() + past, tokens.end()})},
                            {"attention_mask", Row(Dims(tokens.size(), 1))},
                            {"position_ids", Row(positions)}}));
    past = std::ssize(tokens);
    tokens.push_back(outputs[0].GetInt(0));
    times.push_back(example::MillisecondsSince(start));
  }
  std::cout << "tokens: " << absl::StrJoin(tokens, " ")
            << "\nmedian ms for each: " << example::Median(times)
            << "\nbuilds after load: " << example::Builds(*device) - builds << "\n";
}

}  // namespace
}  // namespace weft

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
