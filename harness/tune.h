// Searches for the tiles and work-group sizes that suit a model on one device.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/compiler/pipeline.h"
#include "weft/opencl/device_info.h"

namespace weft {

struct TuneOptions {
  std::vector<Bindings> shapes;  // At least one.
  // No trial starts unless it, and the last comparison, should end within this.
  double seconds = 120;
  std::function<void(const std::string& line)> report;
};

struct TuneResult {
  Tuning tuning;
  int trials = 0;
  std::vector<double> time_ratios;  // Tuned over untuned, for each shape.
};

// Each trial builds the model with one candidate for all kernels, and times it in turns with the
// untuned model. A kernel takes the candidate that gains most over the shapes, if it loses at none.
// Candidates that the device refuses, or that change the outputs, are passed over.
absl::StatusOr<TuneResult> Tune(const ir::Graph& graph, CompileOptions compile,
                                const opencl::DeviceInfo& device, const TuneOptions& options);

}  // namespace weft
