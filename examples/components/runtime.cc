// Runs the .weft file that the compiler's example writes.
#include <iostream>

#include "weft/runtime/session.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  weft::Session session = weft::Session::Open(argv[1]).value();
  const auto x = weft::HostTensor::FromVector<float>({1, 2, 3, 4}, {2, 2}).value();
  const std::vector<weft::HostTensor> outputs = session.Run({{"x", x}}).value();
  for (const float y : outputs[0].ToVector<float>()) std::cout << y << " ";
}
// Prints: 12 34
