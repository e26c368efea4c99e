// Traces a function on the interpreter. Its second length makes the dim dynamic.
#include <iostream>

#include "weft/tracer/jit.h"

int main() {
  const auto norm = weft::Jit(weft::InterpreterBackend(),
                              [](const weft::Tensor& x) { return Sqrt(ReduceSum(x * x, {0})); });
  for (const int64_t length : {4, 9, 16}) {
    const auto ones = weft::HostTensor::FromVector(std::vector<float>(length, 1), {length}).value();
    std::cout << norm(ones).value().ReadFloat().value() << " ";
  }
  std::cout << "from " << norm.stats().traces << " traces\n";
}
// Prints: 2 3 4 from 2 traces
