// The integer arithmetic that a new shape costs.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/planner/plan.h"
#include "weft/program/step_list.h"
#include "weft/tensor/host_tensor.h"

namespace weft {

// In texels.
struct ImageSides {
  int64_t height = 0;
  int64_t width = 0;

  bool operator==(const ImageSides&) const = default;
};

// Every number of a list, at given dims.
struct Geometry {
  struct Launch {
    std::vector<int32_t> scalars;
    std::vector<int64_t> wide_scalars;
    int32_t work_items = 0;
    int64_t flops = 0;
    int32_t bands = 1;

    bool operator==(const Launch&) const = default;
  };

  Bindings dims;
  // For each tensor, in bytes. An activation's offset is in the arena; inputs and outputs share a
  // range of their own; weights have no offset here.
  std::vector<int64_t> sizes;
  std::vector<int64_t> offsets;
  std::vector<ImageSides> sides;
  std::vector<ImageSides> images;  // For each of the list's.
  int64_t arena_bytes = 0;
  int64_t port_bytes = 0;
  std::vector<Launch> launches;
  std::vector<Dims> output_dims;
};

class GeometrySolver {
 public:
  static absl::StatusOr<GeometrySolver> Create(const StepList& list);

  // Fails if a check of the list does, or a tensor is too large for an allocation or an index.
  absl::StatusOr<Geometry> Solve(const StepList& list, const Bindings& dims,
                                 int64_t part_size) const;
  absl::StatusOr<std::vector<ImageSides>> Images(const Bindings& dims) const;
  // For a geometry whose dims have changed in a way that only the steps' scalars show.
  absl::Status UpdateScalars(Geometry& geometry) const;

 private:
  Evaluator values_;
  Evaluator scalars_;
  Evaluator images_;
  planner::Placer arena_;
  planner::Placer ports_;
};

}  // namespace weft
