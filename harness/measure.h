// Times a model at a shape, from host inputs to host outputs.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/program/program.h"
#include "weft/runtime/session.h"

namespace weft {

class Stopwatch {
 public:
  double milliseconds() const {
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start_)
        .count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

struct Measurement {
  struct Step {
    std::string kernel;
    std::string label;
    double median_ms = 0;
    int64_t flops = 0;
    int64_t bytes = 0;  // Of its tensors, whole.
    std::vector<StepList::Node> nodes;
  };

  Bindings dims;
  double first_ms = 0;
  double median_ms = 0;         // Of the runs after the first.
  int64_t kernel_launches = 0;  // In one run.
  // These two count all runs.
  int64_t kernel_builds = 0;
  int64_t device_allocations = 0;
  int64_t arena_bytes = 0;  // What this shape needs.
  std::vector<Step> steps;  // If the session profiles.
};

// Of at least one value.
double Median(std::vector<double> values);

// Floats are random, integers 1 and booleans true.
absl::StatusOr<NamedTensors> SampleInputs(const Program& program, const Bindings& dims);

// Runs once, and then `runs` times more, on `given` inputs with those dims or else on samples.
absl::StatusOr<Measurement> Measure(Session& session, const Bindings& dims, int runs,
                                    const NamedTensors* given = nullptr);

}  // namespace weft
