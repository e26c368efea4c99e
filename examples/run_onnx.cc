// Compiles an ONNX model and runs it on zeros, with every dynamic dim at SIZE.
//
//     run_onnx MODEL.onnx SIZE
#include <iostream>
#include <string>

#include "weft/api/compile.h"

namespace {

absl::Status Run(const std::string& path, int64_t size) {
  const auto device = weft::opencl::Device::Open();
  if (!device.ok()) return device.status();
  const auto model = weft::LoadOnnx(*device, path);
  if (!model.ok()) return model.status();
  auto session = weft::Session::Create(*model);
  if (!session.ok()) return session.status();

  weft::NamedTensors inputs;
  for (const weft::Port& port : (*model)->inputs()) {
    weft::Dims dims;
    for (const weft::Expr& dim : port.shape) dims.push_back(dim.AsConstant().value_or(size));
    const auto zeros = weft::HostTensor::Zeros(port.dtype, dims);
    if (!zeros.ok()) return zeros.status();
    inputs[port.name] = *zeros;
  }
  const auto outputs = session->Run(inputs);
  if (!outputs.ok()) return outputs.status();
  for (const weft::HostTensor& output : *outputs)
    std::cout << Describe(output) << " " << (output.size() > 0 ? output.GetDouble(0) : 0) << "\n";
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status = argc == 3
                                  ? Run(argv[1], std::strtoll(argv[2], nullptr, 10))
                                  : absl::InvalidArgumentError("usage: run_onnx MODEL.onnx SIZE");
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
