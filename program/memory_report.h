// Where a program's tensors lie at given dims. It needs no device.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/program/program.h"

namespace weft {

struct MemoryReport {
  // For each tensor of EndToEnd(program); -1 for a size that depends on data. Only activations have
  // an offset, as if the arena and the images were laid end to end.
  std::vector<int64_t> sizes;
  std::vector<int64_t> offsets;
  // Of the activations: as planned, the least possible, and with no reuse.
  int64_t arena_bytes = 0;
  int64_t peak_live_bytes = 0;
  int64_t unshared_bytes = 0;
};

// For listing: the tensors and steps of all regions, after the ports of a program with control.
StepList EndToEnd(const Program& program);

// Of a program with control, the totals are the greatest among the regions that those dims decide.
absl::StatusOr<MemoryReport> ReportMemory(const Program& program, const Bindings& given);
int64_t WeightBytes(const Program& program);

// These are for a device whose images have sides of up to `max_side`.

// What it runs at `dims`: the region's main list or, if an image would not fit, its fallback.
const StepList& ListAt(const Region& region, const Bindings& dims, int64_t max_side);
using ImageSize = std::array<int64_t, 2>;  // Width, height.
// Of the tensors of EndToEnd(program) that are textures in a run at `dims`.
std::map<size_t, ImageSize> ImagesAt(const Program& program, const Bindings& dims,
                                     int64_t max_side);

}  // namespace weft
