// Builds a kernel of one's own, and runs it on the default device.
#include <array>
#include <iostream>

#include "weft/opencl/queue.h"

constexpr const char* kSource = R"(
__kernel void squares(__global int* out) {
  const int i = get_global_id(0);
  if (i < 4) out[i] = i * i;
})";

int main() {
  const auto device = weft::opencl::Device::Open().value();
  const weft::opencl::Module module = device->Build(kSource).value();
  weft::opencl::Kernel kernel =
      device->CreateKernel(module, "squares", /*work_group_size=*/4).value();
  weft::opencl::Queue queue = weft::opencl::Queue::Create(*device).value();
  std::array<int, 4> squares = {};
  const weft::opencl::Buffer buffer = device->Allocate(sizeof(squares)).value();

  absl::Status status = kernel.SetArgument(0, buffer.get());
  status.Update(queue.Launch(kernel, /*work_items=*/4, /*work_group_size=*/4));
  status.Update(queue.Read(buffer.get(), 0, sizeof(squares), squares.data()));
  status.Update(queue.Finish());
  std::cout << status << " " << squares[3] << "\n";
}
// Prints: OK 9
