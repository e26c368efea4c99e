// The most arithmetic and the most memory traffic that a device manages, on kernels that do nothing
// else.
#pragma once

#include "absl/status/statusor.h"
#include "weft/opencl/device.h"

namespace weft {

struct Peaks {
  double gflop_per_s = 0;  // Of float multiply-adds, each of which counts as two.
  double gb_per_s = 0;     // Of reads from a buffer of up to 256 MiB.
};

absl::StatusOr<Peaks> MeasurePeaks(opencl::Device& device);

}  // namespace weft
