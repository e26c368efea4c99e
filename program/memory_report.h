// Where a program's tensors lie at given dims. It needs no device.
#pragma once

#include <cstdint>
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

// Of a program with control, the totals are the greatest among the regions that `dims` decide.
absl::StatusOr<MemoryReport> ReportMemory(const Program& program, const Bindings& dims);
int64_t WeightBytes(const Program& program);

}  // namespace weft
