#include "weft/runtime/model.h"

#include <utility>

#include "weft/opencl/queue.h"
#include "weft/runtime/arguments.h"
#include "weft/support/status.h"

namespace weft {

absl::StatusOr<std::shared_ptr<const Model>> Model::Load(std::shared_ptr<opencl::Device> device,
                                                         Program program) {
  WEFT_RETURN_IF_ERROR(Validate(program));
  if (program.needs_fp64 && !device->info().fp64) {
    return Unsupported("the model computes in float64, which ", device->info().name, " lacks");
  }
  std::shared_ptr<Model> model(new Model(std::move(device), std::move(program)));
  WEFT_ASSIGN_OR_RETURN(model->solver_, GeometrySolver::Create(model->program_));
  WEFT_RETURN_IF_ERROR(model->UploadWeights());
  WEFT_RETURN_IF_ERROR(model->BuildKernels());
  return model;
}

absl::Status Model::UploadWeights() {
  WEFT_ASSIGN_OR_RETURN(const planner::Placer placer,
                        planner::Placer::Create(planner::PlanUnshared(
                            TensorBuffers(program_, Program::Role::kWeight))));
  WEFT_ASSIGN_OR_RETURN(const planner::Placement placement,
                        Annotate(placer.Place({}, weights_.part_size()), "a weight does not fit"));
  WEFT_RETURN_IF_ERROR(weights_.Grow(placement.total()));
  WEFT_ASSIGN_OR_RETURN(opencl::Queue queue, opencl::Queue::Create(*device_));
  absl::Status status;
  auto offset = placement.offsets.begin();
  for (const Program::Tensor& tensor : program_.tensors) {
    DeviceAddress& address = weight_addresses_.emplace_back();
    if (tensor.role != Program::Role::kWeight) continue;
    address = weights_.At(*offset++);
    status.Update(queue.Write(address.buffer, address.offset, tensor.data.view));
  }
  status.Update(queue.Finish());
  for (Program::Tensor& tensor : program_.tensors) tensor.data = {};
  return status;
}

absl::Status Model::BuildKernels() {
  if (program_.steps.empty()) return absl::OkStatus();
  WEFT_ASSIGN_OR_RETURN(module_, device_->Build(SourceOf(program_)));
  WEFT_ASSIGN_OR_RETURN(opencl::Queue queue, opencl::Queue::Create(*device_));
  WEFT_ASSIGN_OR_RETURN(const opencl::Buffer unused, device_->Allocate(Program::kAlignment));
  const std::vector<DeviceAddress> nowhere(program_.tensors.size());
  std::vector<bool> launched(program_.kernels.size(), false);
  for (const Program::Step& step : program_.steps) {
    if (launched[step.kernel]) continue;
    launched[step.kernel] = true;
    WEFT_ASSIGN_OR_RETURN(opencl::Kernel kernel, CreateKernel(step));
    const Geometry::Launch no_work = {std::vector<int32_t>(step.scalars.size(), 1), 0};
    WEFT_RETURN_IF_ERROR(SetArguments(kernel, program_, step, nowhere, no_work, unused.get(), 0));
    WEFT_RETURN_IF_ERROR(queue.Launch(kernel, 0, program_.kernels[step.kernel].work_group_size));
  }
  WEFT_RETURN_IF_ERROR(queue.Finish());
  device_->Cache(module_);
  return absl::OkStatus();
}

absl::StatusOr<opencl::Kernel> Model::CreateKernel(const Program::Step& step) const {
  const Program::Kernel& kernel = program_.kernels[step.kernel];
  return device_->CreateKernel(module_, kernel.name, kernel.work_group_size);
}

absl::StatusOr<MemoryUse> Model::MemoryAt(const Bindings& dims) const {
  WEFT_ASSIGN_OR_RETURN(const Geometry geometry, GeometryAt(dims));
  return MemoryUse{geometry.arena_bytes, geometry.port_bytes};
}

}  // namespace weft
