// Builds a kernel of one's own, and runs it over a 2-D range on the default device.
#include <array>
#include <iostream>

#include "weft/opencl/queue.h"

constexpr const char* kSource = R"(
__kernel void products(__global int* out, int width) {
  const int x = get_global_id(0), y = get_global_id(1);
  out[y * width + x] = x * y;
})";

int main() {
  const auto device = weft::opencl::Device::Open().value();
  auto kernel = device->BuildKernel(kSource, "products").value();
  auto queue = weft::opencl::Queue::Create(*device).value();
  std::array<int, 12> table = {};
  const auto buffer = device->Allocate(sizeof(table)).value();

  absl::Status status = kernel.SetArguments(buffer, 4);
  status.Update(queue.Launch(kernel, {4, 3}));
  status.Update(queue.Read(buffer.get(), 0, sizeof(table), table.data()));
  status.Update(queue.Finish());
  std::cout << status << " " << table.back() << "\n";
}
// Prints: OK 6
