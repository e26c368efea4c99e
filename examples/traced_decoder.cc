// Traces a decoder once, saves it, and samples from the file.
#include <iostream>
#include <random>

#include "examples/decoder.h"
#include "examples/or_exit.h"
#include "weft/runtime/session.h"

int main(int argc, char** argv) {
  using example::OrExit;
  using weft::HostTensor;
  const std::string path = argc > 1 ? argv[1] : "decoder.weft";
  const auto device = OrExit(weft::opencl::Device::Open());
  if (const absl::Status saved = example::Decoder(/*layers=*/4).Save(device, path); !saved.ok()) {
    std::cerr << saved.message() << "\n";
    return 1;
  }
  weft::Session session =
      OrExit(weft::Session::Create(OrExit(weft::Model::LoadFile(device, path))));
  std::mt19937 random(1);
  HostTensor tokens = HostTensor::OfInts(weft::DType::kI64, {7, 8, 9}).Reshaped({1, 3});
  for (int i = 0; i < 20; ++i) {
    const double draw = std::uniform_real_distribution()(random);
    tokens = OrExit(session.Run(
        {{"tokens", tokens}, {"draw", HostTensor::OfDoubles(weft::DType::kF32, {draw})}}))[0];
    std::cout << tokens.GetInt(0) << (i < 19 ? " " : "\n");
  }
}
