#include "weft/runtime/loaded_program.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "absl/strings/match.h"
#include "weft/opencl/queue.h"
#include "weft/opencl/queue_access.h"
#include "weft/runtime/arguments.h"
#include "weft/runtime/images.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft {
namespace {

bool Fits(const opencl::DeviceInfo& device, DType dtype, ImageSides sides) {
  const opencl::ImageShape shape = ShapeOf(dtype, sides);
  return shape.height <= device.max_image_height && shape.width <= device.max_image_width &&
         shape.height * shape.RowBytes(device.image_pitch_alignment) <= device.max_allocation;
}

// Whether the device can run the program's textures at any dims at all.
bool TakesTextures(const opencl::DeviceInfo& device, const Program& program) {
  const auto is_texture = [&](int tensor) { return program.tensors[tensor].is_texture(); };
  return device.images &&
         std::ranges::all_of(program.steps,
                             [&](const Program::Step& step) {
                               return std::count_if(step.tensors.begin() + 1, step.tensors.end(),
                                                    is_texture) <= device.max_read_images;
                             }) &&
         std::ranges::all_of(program.tensors, [&](const Program::Tensor& tensor) {
           return !tensor.is_texture() || Fits(device, tensor.dtype,
                                               {tensor.height.AsConstant().value_or(1),
                                                tensor.width.AsConstant().value_or(1)});
         });
}

absl::Status CheckFeatures(const opencl::DeviceInfo& device, const Program& program) {
  if (program.needs_fp64 && !device.fp64)
    return Unsupported("the model computes in float64, which ", device.name, " lacks");
  for (const Program::Step& step : program.steps) {
    // No name from a model reaches a kernel, so the word can only be the type.
    if (!device.int64 && (absl::StrContains(program.kernels[step.kernel].source, "long") ||
                          absl::StrContains(program.prelude, "long"))) {
      return Unsupported("the model computes with 64-bit integers (long), which ", device.name,
                         " lacks: it has the embedded profile, without cles_khr_int64");
    }
    if (const int64_t bytes = ArgumentBytes(program, step); bytes > device.max_argument_bytes) {
      return Unsupported("the kernel for ", Quote(step.label), " has ", bytes,
                         " bytes of arguments, but ", device.name, " allows ",
                         device.max_argument_bytes);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<LoadedProgram>> LoadedProgram::Load(
    const std::shared_ptr<opencl::Device>& device, Program program) {
  WEFT_RETURN_IF_ERROR(Validate(program));
  std::vector<Program> regions = std::exchange(program.regions, {});
  WEFT_ASSIGN_OR_RETURN(std::unique_ptr<LoadedProgram> model,
                        LoadPart(device, std::move(program), {}));
  for (const Instruction& instruction : model->program_.control)
    model->instruction_values_.emplace_back(instruction.values);
  std::vector<const LoadedProgram*> earlier;
  for (Program& region : regions) {
    WEFT_ASSIGN_OR_RETURN(model->regions_.emplace_back(),
                          LoadPart(device, std::move(region), earlier));
    if (model->regions_.back()->weights_->bytes() > 0)
      earlier.push_back(model->regions_.back().get());
  }
  return model;
}

absl::StatusOr<std::unique_ptr<LoadedProgram>> LoadedProgram::LoadPart(
    const std::shared_ptr<opencl::Device>& device, Program program,
    const std::vector<const LoadedProgram*>& lenders) {
  std::vector<Program> fallback = std::exchange(program.fallback, {});
  if (!fallback.empty() && !TakesTextures(device->info(), program))
    return LoadPart(device, std::move(fallback[0]), lenders);

  WEFT_RETURN_IF_ERROR(CheckFeatures(device->info(), program));
  std::unique_ptr<LoadedProgram> model(new LoadedProgram(device, std::move(program), lenders));
  WEFT_ASSIGN_OR_RETURN(model->weights_,
                        Weights::Upload(*device, model->program_, model->LentWeights(),
                                        [&](size_t i) { model->program_.tensors[i].data = {}; }));
  WEFT_RETURN_IF_ERROR(model->Build(/*launch=*/true));

  if (!fallback.empty()) {
    model->fallback_.reset(new LoadedProgram(device, std::move(fallback[0]), lenders));
    model->fallback_->lenders_.push_back(model.get());
    WEFT_RETURN_IF_ERROR(model->fallback_->Build(/*launch=*/false));
  }
  return model;
}

std::vector<const Weights*> LoadedProgram::LentWeights() const {
  std::vector<const Weights*> lent;
  for (const LoadedProgram* lender : lenders_) lent.push_back(&*lender->weights_);
  return lent;
}

absl::StatusOr<const Weights*> LoadedProgram::weights() const {
  const std::lock_guard lock(mutex_);
  if (!weights_) {
    // The host's copy stays, for another try if this one fails.
    WEFT_ASSIGN_OR_RETURN(weights_,
                          Weights::Upload(*device_, program_, LentWeights(), [](size_t) {}));
  }
  return &*weights_;
}

absl::Status LoadedProgram::Build(bool launch) {
  WEFT_ASSIGN_OR_RETURN(solver_, GeometrySolver::Create(program_));
  if (program_.steps.empty()) return absl::OkStatus();
  WEFT_ASSIGN_OR_RETURN(module_,
                        device_->Build(SourceOf(program_),
                                       device_->info().fp16 ? Program::kHalfArithmeticOption : ""));
  if (launch) WEFT_RETURN_IF_ERROR(LaunchEachKernel());
  if (device_->info().type != opencl::DeviceInfo::Type::kCpu) device_->Cache(module_);
  return absl::OkStatus();
}

absl::Status LoadedProgram::LaunchEachKernel() const {
  WEFT_ASSIGN_OR_RETURN(opencl::Queue queue, opencl::Queue::Create(*device_));
  WEFT_ASSIGN_OR_RETURN(const opencl::Buffer unused, device_->Allocate(Program::kAlignment));
  // One stands in for the images that are written, and one for those that are read.
  std::array<opencl::Buffer, 2> images;
  for (opencl::Buffer& image : images) {
    if (std::ranges::none_of(program_.tensors, &Program::Tensor::is_texture)) break;
    WEFT_ASSIGN_OR_RETURN(image, device_->CreateImage({1, 1}));
  }
  std::vector<DeviceAddress> nowhere(program_.tensors.size());
  std::vector<bool> launched(program_.kernels.size(), false);
  for (const Program::Step& step : program_.steps) {
    if (launched[step.kernel]) continue;
    launched[step.kernel] = true;
    for (const int tensor : step.tensors) {
      if (program_.tensors[tensor].is_texture())
        nowhere[tensor].buffer = images[tensor == step.tensors[0] ? 0 : 1].get();
    }
    WEFT_ASSIGN_OR_RETURN(opencl::Kernel kernel, CreateKernel(step));
    const Geometry::Launch no_work = {std::vector<int32_t>(step.scalars.size(), 1),
                                      std::vector<int64_t>(step.wide_scalars.size(), 1)};
    WEFT_RETURN_IF_ERROR(SetArguments(kernel, program_, step, nowhere, no_work, unused.get(), 0));
    WEFT_RETURN_IF_ERROR(opencl::QueueAccess::LaunchFolded(
        queue, kernel, 0, program_.kernels[step.kernel].work_group_size));
  }
  return queue.Finish();
}

absl::StatusOr<opencl::Kernel> LoadedProgram::CreateKernel(const Program::Step& step) const {
  const Program::Kernel& kernel = program_.kernels[step.kernel];
  return device_->CreateKernel(module_, kernel.name, kernel.work_group_size);
}

const LoadedProgram& LoadedProgram::At(const Bindings& dims) const {
  if (fallback_ == nullptr) return *this;
  // Dims that cannot be evaluated fail either way.
  const std::vector<ImageSides> images = solver_.Images(dims).value_or(std::vector<ImageSides>());
  for (size_t i = 0; i < images.size(); ++i) {
    if (!Fits(device_->info(), program_.images[i].dtype, images[i])) return *fallback_;
  }
  return *this;
}

absl::StatusOr<MemoryUse> LoadedProgram::MemoryAt(const Bindings& dims) const {
  WEFT_RETURN_IF_ERROR(CheckDims(program_, dims));
  if (program_.control.empty()) return At(dims).OwnMemoryAt(dims);
  MemoryUse most;
  for (const auto& region : regions_)
    most.arena_bytes = std::max(
        most.arena_bytes, region->At(dims).OwnMemoryAt(dims).value_or(MemoryUse()).arena_bytes);
  return most;
}

absl::StatusOr<MemoryUse> LoadedProgram::OwnMemoryAt(const Bindings& dims) const {
  WEFT_ASSIGN_OR_RETURN(const Geometry geometry, GeometryAt(dims));
  const std::vector<int64_t> images = ImagePool::Needs(device_->info(), program_, geometry);
  return MemoryUse{std::accumulate(images.begin(), images.end(), geometry.arena_bytes),
                   geometry.port_bytes};
}

absl::StatusOr<std::shared_ptr<const Model>> LoadModel(
    const std::shared_ptr<opencl::Device>& device, Program program) {
  WEFT_ASSIGN_OR_RETURN(auto loaded, LoadedProgram::Load(device, std::move(program)));
  return LoadedProgram::AsModel(std::move(loaded));
}

}  // namespace weft
