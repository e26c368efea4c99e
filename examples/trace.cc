// Runs a transformer block that is written in C++ over 200 lengths, with no shape declared.
#include <iostream>

#include "weft/api/jit.h"
#include "weft/examples/transformer_block.h"
#include "weft/support/status.h"
#include "weft/tensor/compare.h"

namespace {

absl::Status Main() {
  WEFT_ASSIGN_OR_RETURN(const auto device, weft::opencl::Device::Open());
  const example::TransformerBlock block;
  const auto run =
      weft::Jit(device, block, {.parameters = {{"x"}}, .on_trace = [](const std::string& reason) {
                                  std::cout << "traced: " << reason << "\n";
                                }});
  const auto reference = weft::Jit(weft::InterpreterBackend(), block);

  for (int call = 0; call < 200; ++call) {
    const int64_t length = (127 + 3 * call) % 200 + 1;
    WEFT_ASSIGN_OR_RETURN(const weft::Tensor x,
                          weft::RandomTensor(weft::DType::kF32, {1, length, block.kWidth}, call));
    WEFT_ASSIGN_OR_RETURN(const weft::Tensor y, run(x));
    if (length > 7) continue;  // The interpreter is slow.
    WEFT_ASSIGN_OR_RETURN(const weft::Tensor wanted, reference(x));
    WEFT_ASSIGN_OR_RETURN(const weft::HostTensor actual, y.Read());
    WEFT_ASSIGN_OR_RETURN(const weft::HostTensor expected, wanted.Read());
    WEFT_RETURN_IF_ERROR(CompareTensors(actual, expected).status());
  }
  std::cout << "200 lengths on " << device->info().name << ": " << run.stats().traces << " traces, "
            << run.stats().hits << " hits\n";
  return absl::OkStatus();
}

}  // namespace

int main() {
  const absl::Status status = Main();
  if (!status.ok()) std::cerr << "trace: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
