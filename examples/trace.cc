// Runs a transformer block that is written in C++ over 200 lengths, with no shape declared.
#include <iostream>

#include "examples/or_exit.h"
#include "examples/sample_data.h"
#include "examples/transformer_block.h"
#include "weft/api/jit.h"

using example::OrExit;

int main() {
  const auto device = OrExit(weft::opencl::Device::Open());
  const example::TransformerBlock block;
  const auto run =
      weft::Jit(device, block, {.parameters = {{"x"}}, .on_trace = [](const std::string& reason) {
                                  std::cout << "traced: " << reason << "\n";
                                }});
  const auto reference = weft::Jit(weft::InterpreterBackend(), block);

  for (int call = 0; call < 200; ++call) {
    const int64_t length = (127 + 3 * call) % 200 + 1;
    const weft::Tensor x = example::Random({1, length, block.kWidth}, call);
    const weft::HostTensor y = OrExit(OrExit(run(x)).Read());
    // The interpreter is slow.
    if (length <= 7 &&
        example::Error(y, OrExit(OrExit(reference(x)).Read())) > example::kRounding) {
      std::cerr << "the device and the interpreter differ at length " << length << "\n";
      return 1;
    }
  }
  std::cout << "200 lengths on " << device->info().name << ": " << run.stats().traces << " traces, "
            << run.stats().hits << " hits\n";
}
