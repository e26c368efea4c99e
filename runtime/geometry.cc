#include "weft/runtime/geometry.h"

#include "weft/program/limits.h"
#include "weft/support/status.h"

namespace weft {

namespace {

using Role = StepList::Role;

absl::Status TooLarge(const Bindings& dims, int64_t count) {
  return Unsupported("at ", ToString(dims), " a tensor has ", count,
                     " elements, but kernels index at most ", kMaxIndex);
}

}  // namespace

absl::StatusOr<GeometrySolver> GeometrySolver::Create(const StepList& list) {
  // Solve reads the values back in this order.
  std::vector<Expr> exprs = list.index_extents;
  std::vector<planner::Buffer> ports;
  for (const StepList::Tensor& tensor : list.tensors) {
    exprs.insert(exprs.end(), {tensor.size, tensor.height, tensor.width});
    if (tensor.is_port())
      ports.push_back({.name = tensor.name, .size = tensor.size, .alignment = kTensorAlignment});
  }
  std::vector<Expr> scalars;
  for (const StepList::Step& step : list.steps) {
    scalars.insert(scalars.end(), step.scalars.begin(), step.scalars.end());
    scalars.insert(scalars.end(), step.wide_scalars.begin(), step.wide_scalars.end());
    exprs.insert(exprs.end(), {step.work_items, step.flops, step.bands.value_or(1)});
  }
  for (const StepList::Output& output : list.outputs)
    exprs.insert(exprs.end(), output.shape.begin(), output.shape.end());
  GeometrySolver solver;
  solver.values_ = Evaluator(exprs);
  solver.scalars_ = Evaluator(scalars);
  exprs.clear();
  for (const StepList::Image& image : list.images)
    exprs.insert(exprs.end(), {image.height, image.width});
  solver.images_ = Evaluator(exprs);
  WEFT_ASSIGN_OR_RETURN(solver.arena_, planner::Placer::Create(list.plan));
  WEFT_ASSIGN_OR_RETURN(solver.ports_, planner::Placer::Create(planner::PlanUnshared(ports)));
  return solver;
}

absl::StatusOr<Geometry> GeometrySolver::Solve(const StepList& list, const Bindings& dims,
                                               int64_t part_size) const {
  WEFT_RETURN_IF_ERROR(RunChecks(list.checks, dims));
  WEFT_ASSIGN_OR_RETURN(const std::vector<int64_t> values, values_.Evaluate(dims));
  WEFT_ASSIGN_OR_RETURN(const planner::Placement arena, arena_.Place(dims, part_size));
  WEFT_ASSIGN_OR_RETURN(const planner::Placement ports, ports_.Place(dims, part_size));
  auto value = values.begin();
  int64_t too_large = 0;
  const auto index = [&] {
    if (*value > kMaxIndex || *value < -kMaxIndex) too_large = *value;
    return static_cast<int32_t>(*value++);
  };
  for (size_t i = 0; i < list.index_extents.size(); ++i) index();

  Geometry geometry = {.dims = dims, .arena_bytes = arena.total(), .port_bytes = ports.total()};
  WEFT_ASSIGN_OR_RETURN(geometry.images, Images(dims));
  auto activation = arena.offsets.begin();
  auto port = ports.offsets.begin();
  for (const StepList::Tensor& tensor : list.tensors) {
    geometry.sizes.push_back(value[0]);
    geometry.sides.push_back({value[1], value[2]});
    value += 3;
    geometry.offsets.push_back(tensor.role == Role::kWeight || tensor.is_texture()
                                   ? 0
                                   : *(tensor.is_port() ? port : activation)++);
  }
  for (const StepList::Step& step : list.steps) {
    Geometry::Launch& launch = geometry.launches.emplace_back();
    launch.scalars.resize(step.scalars.size());
    launch.wide_scalars.resize(step.wide_scalars.size());
    launch.work_items = index();
    launch.flops = *value++;
    launch.bands = index();
  }
  if (too_large != 0) return TooLarge(dims, too_large);
  WEFT_RETURN_IF_ERROR(UpdateScalars(geometry));
  for (const StepList::Output& output : list.outputs) {
    geometry.output_dims.emplace_back(value, value + std::ssize(output.shape));
    value += std::ssize(output.shape);
  }
  return geometry;
}

absl::Status GeometrySolver::UpdateScalars(Geometry& geometry) const {
  WEFT_ASSIGN_OR_RETURN(const std::vector<int64_t> values, scalars_.Evaluate(geometry.dims));
  auto value = values.begin();
  for (Geometry::Launch& launch : geometry.launches) {
    for (int32_t& scalar : launch.scalars) {
      if (*value > kMaxIndex || *value < -kMaxIndex) return TooLarge(geometry.dims, *value);
      scalar = static_cast<int32_t>(*value++);
    }
    for (int64_t& scalar : launch.wide_scalars) scalar = *value++;
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<ImageSides>> GeometrySolver::Images(const Bindings& dims) const {
  WEFT_ASSIGN_OR_RETURN(const std::vector<int64_t> values, images_.Evaluate(dims));
  std::vector<ImageSides> images;
  for (size_t i = 0; i < values.size(); i += 2) images.push_back({values[i], values[i + 1]});
  return images;
}

}  // namespace weft
