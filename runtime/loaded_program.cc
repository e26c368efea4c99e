#include "weft/runtime/loaded_program.h"

#include <algorithm>
#include <utility>

#include "weft/runtime/device_support.h"
#include "weft/runtime/setup.h"
#include "weft/support/status.h"

namespace weft {

absl::StatusOr<std::shared_ptr<const Model>> LoadedProgram::Load(
    const std::shared_ptr<opencl::Device>& device, Program program,
    std::shared_ptr<WeightStore> store, const LoadOptions& options) {
  WEFT_RETURN_IF_ERROR(Validate(program));
  WEFT_ASSIGN_OR_RETURN(const bool texels_in_buffers, FitToDevice(device->info(), program));
  std::unique_ptr<LoadedProgram> loaded(
      new LoadedProgram({device, std::move(program), std::move(store)}));
  loaded->shared_.kernels =
      std::make_unique<LoadedKernels>(*device, loaded->program(), texels_in_buffers);
  WEFT_RETURN_IF_ERROR(
      loaded->shared_.kernels->Build(options, [&] { return loaded->LoadRegions(); }));
  if (const std::optional<Control>& control = loaded->program().control) {
    loaded->input_checks_ = Checker(control->checks);
    for (const Instruction& instruction : control->instructions) {
      loaded->instruction_values_.emplace_back(instruction.values);
      loaded->instruction_checks_.emplace_back(instruction.checks);
    }
  }
  if (LoadedSteps::Shared& shared = loaded->shared_; shared.program.setup) {
    shared.computed = RunSetup(shared, *shared.program.setup);
    // A fault, such as an index out of range, may lie in a branch that no run takes.
    if (!absl::IsInvalidArgument(shared.computed.status()))
      WEFT_RETURN_IF_ERROR(shared.computed.status());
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
    if (fallback) {
      WEFT_ASSIGN_OR_RETURN(region.fallback, load(*fallback));
      region.fallback->BorrowWeights(*region.main);
    }
    WEFT_RETURN_IF_ERROR(region.main->MoveWeights());
    if ((*region.main->weights())->bytes() > 0) lenders.push_back(region.main.get());
  }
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
