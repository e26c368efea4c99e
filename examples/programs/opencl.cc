// Blurs an image. Each work-group loads its tile and a border into local memory, and filters from
// there. The result is checked against a plain loop.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iostream>
#include <random>
#include <vector>

#include "weft/opencl/queue.h"

namespace {

namespace cl = weft::opencl;

constexpr int kTile = 8;
constexpr int kRadius = 2;
constexpr int kSide = kTile + 2 * kRadius;
constexpr cl_image_format kRgba8 = {CL_RGBA, CL_UNORM_INT8};

constexpr const char* kSource = R"(
__constant sampler_t kEdge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

__kernel void blur(__read_only image2d_t in, __write_only image2d_t out, __local float4* tile, int r) {
  const int2 at = (int2)(get_global_id(0), get_global_id(1));
  const int2 me = (int2)(get_local_id(0), get_local_id(1));
  const int n = get_local_size(0), side = n + 2 * r;
  for (int i = me.y * n + me.x; i < side * side; i += n * n)
    tile[i] = read_imagef(in, kEdge, at - me - r + (int2)(i % side, i / side));
  barrier(CLK_LOCAL_MEM_FENCE);

  float4 sum = 0;
  for (int y = 0; y <= 2 * r; ++y)
    for (int x = 0; x <= 2 * r; ++x) sum += tile[(me.y + y) * side + me.x + x];
  if (all(at < get_image_dim(out))) write_imagef(out, at, sum / ((2 * r + 1) * (2 * r + 1)));
})";

absl::Status Blur(std::vector<uint8_t>& pixels, int width, int height) {
  const auto device = cl::Device::Open().value();
  auto queue = cl::Queue::Create(*device).value();
  auto blur = device->BuildKernel(kSource, "blur").value();
  const auto in = device->CreateImage(kRgba8, width, height, pixels.data()).value();
  const auto out = device->CreateImage(kRgba8, width, height).value();
  auto status = queue.LaunchWith(blur, {width, height}, {kTile, kTile}, in, out,
                                 cl::LocalMemory{sizeof(cl_float4) * kSide * kSide}, kRadius);
  if (status.ok()) status = queue.ReadImage(out.get(), std::ssize(pixels), pixels.data());
  return status.ok() ? queue.Finish() : status;
}

}  // namespace

int main() {
  // Neither is a multiple of the tile.
  constexpr int kWidth = 301;
  constexpr int kHeight = 203;
  std::vector<uint8_t> image(size_t{4} * kWidth * kHeight);
  std::mt19937 random(1);
  for (uint8_t& value : image) value = static_cast<uint8_t>(random());
  std::vector<uint8_t> blurred = image;
  if (const absl::Status status = Blur(blurred, kWidth, kHeight); !status.ok()) {
    std::cerr << status.message() << "\n";
    return 1;
  }

  double worst = 0;
  for (int i = 0; i < std::ssize(image); ++i) {
    double sum = 0;
    for (int dy = -kRadius; dy <= kRadius; ++dy) {
      for (int dx = -kRadius; dx <= kRadius; ++dx) {
        const int x = std::clamp(i / 4 % kWidth + dx, 0, kWidth - 1);
        const int y = std::clamp(i / 4 / kWidth + dy, 0, kHeight - 1);
        sum += image[4 * (y * kWidth + x) + i % 4];
      }
    }
    worst = std::max(worst, std::abs(blurred[i] - sum / std::pow(2 * kRadius + 1, 2)));
  }
  std::cout << "the greatest error is " << worst << " of a level\n";
  return worst <= 0.6 ? 0 : 1;  // What OpenCL allows a conversion to bytes.
}
