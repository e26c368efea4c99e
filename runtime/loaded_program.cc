#include "weft/runtime/loaded_program.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "absl/strings/str_join.h"
#include "weft/opencl/queue.h"
#include "weft/opencl/queue_access.h"
#include "weft/program/limits.h"
#include "weft/runtime/arguments.h"
#include "weft/runtime/device_support.h"
#include "weft/support/status.h"

namespace weft {

namespace {

// Launches each kernel of `loaded` that is not in `launched` yet, with no work, and adds it there.
absl::Status WarmUp(const LoadedSteps& loaded, std::set<int>& launched) {
  const StepList& list = loaded.list();
  opencl::Device& device = loaded.device();
  WEFT_ASSIGN_OR_RETURN(opencl::Queue queue, opencl::Queue::Create(device));
  WEFT_ASSIGN_OR_RETURN(const opencl::Buffer unused, device.Allocate(kTensorAlignment));
  // One stands in for the images that are written, and one for those that are read.
  std::array<opencl::Buffer, 2> images;
  for (opencl::Buffer& image : images) {
    if (std::ranges::none_of(list.tensors, &StepList::Tensor::is_texture)) break;
    WEFT_ASSIGN_OR_RETURN(image, device.CreateImage({1, 1}));
  }
  std::vector<DeviceAddress> nowhere(list.tensors.size());
  for (const StepList::Step& step : list.steps) {
    if (!launched.insert(step.kernel).second) continue;
    for (const int tensor : step.tensors) {
      if (list.tensors[tensor].is_texture())
        nowhere[tensor].buffer = images[tensor == step.tensors[0] ? 0 : 1].get();
    }
    WEFT_ASSIGN_OR_RETURN(opencl::Kernel kernel, loaded.CreateKernel(step));
    const Geometry::Launch no_work = {std::vector<int32_t>(step.scalars.size(), 1),
                                      std::vector<int64_t>(step.wide_scalars.size(), 1)};
    WEFT_RETURN_IF_ERROR(SetArguments(kernel, list, step, nowhere, no_work, unused.get(), 0));
    WEFT_RETURN_IF_ERROR(
        opencl::QueueAccess::LaunchFolded(queue, kernel, 0, loaded.KernelOf(step).work_group_size));
  }
  return queue.Finish();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Model>> LoadedProgram::Load(
    const std::shared_ptr<opencl::Device>& device, Program program,
    std::shared_ptr<WeightStore> store) {
  WEFT_RETURN_IF_ERROR(Validate(program));
  for (auto& [main, fallback] : program.regions) {
    if (fallback && !TakesTextures(device->info(), main)) main = *std::exchange(fallback, {});
  }
  const std::string source = SourceOf(program.kernels, KernelsOf(program, /*fallbacks=*/true));
  WEFT_RETURN_IF_ERROR(CheckFeatures(device->info(), program, source));
  std::unique_ptr<LoadedProgram> loaded(
      new LoadedProgram({device, std::move(program), std::move(store)}));
  WEFT_RETURN_IF_ERROR(loaded->LoadRegions());
  if (!source.empty()) WEFT_RETURN_IF_ERROR(loaded->Build(source));
  if (const std::optional<Control>& control = loaded->program().control) {
    for (const Instruction& instruction : control->instructions)
      loaded->instruction_values_.emplace_back(instruction.values);
  }
  return std::shared_ptr<const Model>(new Model(std::move(loaded)));
}

absl::Status LoadedProgram::LoadRegions() {
  std::vector<const LoadedSteps*> lenders;
  const auto load = [&](StepList& list) -> absl::StatusOr<std::unique_ptr<LoadedSteps>> {
    WEFT_ASSIGN_OR_RETURN(GeometrySolver solver, GeometrySolver::Create(list));
    return std::make_unique<LoadedSteps>(shared_, list, std::move(solver), lenders);
  };
  for (auto& [main, fallback] : shared_.program.regions) {
    LoadedRegion& region = regions_.emplace_back();
    WEFT_ASSIGN_OR_RETURN(region.main, load(main));
    WEFT_RETURN_IF_ERROR(region.main->MoveWeights());
    if ((*region.main->weights())->bytes() > 0) lenders.push_back(region.main.get());
    if (fallback) {
      for (StepList::Tensor& tensor : fallback->tensors) {
        if (shared_.store != nullptr && tensor.role == StepList::Role::kWeight)
          tensor.data = shared_.store->OnHost(tensor.data);
      }
      WEFT_ASSIGN_OR_RETURN(region.fallback, load(*fallback));
    }
  }
  return absl::OkStatus();
}

absl::Status LoadedProgram::Build(const std::string& source) {
  const opencl::DeviceInfo& info = device().info();
  // Kernels have a portable body for each of these.
  std::vector<absl::string_view> flags;
  if (info.fp16) flags.emplace_back("-DHALF_ARITHMETIC");
#ifdef __x86_64__
  if (info.type == opencl::DeviceInfo::Type::kCpu && __builtin_cpu_supports("avx512vnni"))
    flags.emplace_back("-DX86_VNNI");
#endif
  if (info.sub_groups) flags.emplace_back("-DSUB_GROUPS");
  if (info.type == opencl::DeviceInfo::Type::kGpu) flags.emplace_back("-DNATIVE_EXP");
  WEFT_ASSIGN_OR_RETURN(shared_.module, device().Build(source, absl::StrJoin(flags, " ")));
  std::set<int> launched;
  for (const LoadedRegion& region : regions_) WEFT_RETURN_IF_ERROR(WarmUp(*region.main, launched));
  if (info.type != opencl::DeviceInfo::Type::kCpu) device().Cache(shared_.module);
  return absl::OkStatus();
}

const LoadedSteps& LoadedProgram::At(size_t region, const Bindings& dims) const {
  const auto& [main, fallback] = regions_[region];
  return fallback == nullptr || main->ImagesFitAt(dims) ? *main : *fallback;
}

absl::StatusOr<MemoryUse> LoadedProgram::MemoryAt(const Bindings& given) const {
  WEFT_RETURN_IF_ERROR(CheckDims(program(), given));
  const Bindings dims = WithFreshState(program(), given);
  if (!program().control) return At(0, dims).MemoryAt(dims);
  MemoryUse most;
  for (size_t i = 0; i < regions_.size(); ++i) {
    most.arena_bytes =
        std::max(most.arena_bytes, At(i, dims).MemoryAt(dims).value_or(MemoryUse()).arena_bytes);
  }
  return most;
}

}  // namespace weft
