#include "weft/program/memory_report.h"

#include <algorithm>
#include <set>

#include "weft/planner/planner.h"
#include "weft/support/status.h"

namespace weft {

using Role = StepList::Role;

namespace {

absl::StatusOr<MemoryReport> ReportPart(const StepList& list, const Bindings& dims) {
  WEFT_ASSIGN_OR_RETURN(const planner::Placer placer, planner::Placer::Create(list.plan));
  WEFT_ASSIGN_OR_RETURN(const planner::Placement placement, placer.Place(dims));
  MemoryReport report = {.arena_bytes = placement.total()};
  std::vector<int64_t> image_offsets;
  for (const StepList::Image& image : list.images) {
    image_offsets.push_back(report.arena_bytes);
    WEFT_ASSIGN_OR_RETURN(
        report.arena_bytes,
        Evaluate(image.height * image.width * 4 * SizeOf(image.dtype) + report.arena_bytes, dims));
  }
  std::vector<planner::Buffer> activations = TensorBuffers(list, Role::kActivation);
  for (planner::Buffer& buffer : activations) buffer.scope = 0;
  WEFT_ASSIGN_OR_RETURN(report.peak_live_bytes, PeakLiveBytes(activations, dims));
  auto offset = placement.offsets.begin();
  for (const StepList::Tensor& tensor : list.tensors) {
    WEFT_ASSIGN_OR_RETURN(report.sizes.emplace_back(), Evaluate(tensor.size, dims));
    int64_t& at = report.offsets.emplace_back(0);
    if (tensor.role == Role::kActivation)
      at = tensor.is_texture() ? image_offsets[tensor.image] : *offset++;
    if (tensor.role == Role::kActivation &&
        __builtin_add_overflow(report.unshared_bytes, report.sizes.back(),
                               &report.unshared_bytes)) {
      return Invalid("the sizes overflow 64 bits at ", ToString(dims));
    }
  }
  return report;
}

}  // namespace

StepList EndToEnd(const Program& program) {
  if (!program.control) return program.regions[0].main;
  StepList all;
  for (const auto& [ports, role] :
       {std::pair(&program.inputs, Role::kInput), std::pair(&program.outputs, Role::kOutput)}) {
    for (const Program::Port& port : *ports)
      all.tensors.push_back(
          {port.name, role, port.dtype, Product(port.shape) * SizeOf(port.dtype)});
  }
  for (const auto& [main, fallback] : program.regions) {
    for (StepList::Step step : main.steps) {
      for (int& tensor : step.tensors) tensor += static_cast<int>(all.tensors.size());
      all.steps.push_back(std::move(step));
    }
    all.tensors.insert(all.tensors.end(), main.tensors.begin(), main.tensors.end());
  }
  return all;
}

absl::StatusOr<MemoryReport> ReportMemory(const Program& program, const Bindings& given) {
  WEFT_RETURN_IF_ERROR(CheckDims(program, given));
  const Bindings dims = WithFreshState(program, given);
  if (!program.control) return ReportPart(program.regions[0].main, dims);
  MemoryReport report;
  for (const StepList::Tensor& tensor : EndToEnd(program).tensors)
    report.sizes.push_back(Evaluate(tensor.size, dims).value_or(-1));
  report.offsets.resize(program.inputs.size() + program.outputs.size());
  for (const Region& region : program.regions) {
    MemoryReport part = ReportPart(region.main, dims).value_or(MemoryReport());
    part.offsets.resize(region.main.tensors.size());
    report.offsets.insert(report.offsets.end(), part.offsets.begin(), part.offsets.end());
    for (const auto total : {&MemoryReport::arena_bytes, &MemoryReport::peak_live_bytes,
                             &MemoryReport::unshared_bytes})
      report.*total = std::max(report.*total, part.*total);
  }
  return report;
}

int64_t WeightBytes(const Program& program) {
  int64_t bytes = 0;
  std::set<const char*> seen;
  std::set<int> computed;
  for (const StepList::Tensor& tensor : EndToEnd(program).tensors) {
    if (tensor.role == Role::kWeight &&
        (tensor.computed ? computed.insert(*tensor.computed).second
                         : seen.insert(tensor.data.view.data()).second))
      bytes += tensor.size.constant();
  }
  return bytes;
}

const StepList& ListAt(const Region& region, const Bindings& dims, int64_t max_side) {
  const bool fits = std::ranges::all_of(region.main.tensors, [&](const StepList::Tensor& tensor) {
    return !tensor.is_texture() ||
           Evaluate(Max(tensor.width, tensor.height), dims).value_or(0) <= max_side;
  });
  return fits || !region.fallback ? region.main : *region.fallback;
}

std::map<size_t, ImageSize> ImagesAt(const Program& program, const Bindings& dims,
                                     int64_t max_side) {
  std::map<size_t, ImageSize> images;
  size_t number = program.control ? program.inputs.size() + program.outputs.size() : 0;
  for (const Region& region : program.regions) {
    const bool runs = &ListAt(region, dims, max_side) == &region.main;
    for (const StepList::Tensor& tensor : region.main.tensors) {
      const absl::StatusOr<int64_t> width = Evaluate(tensor.width, dims);
      const absl::StatusOr<int64_t> height = Evaluate(tensor.height, dims);
      if (runs && tensor.is_texture() && width.ok() && height.ok())
        images[number] = {*width, *height};
      ++number;
    }
  }
  return images;
}

}  // namespace weft
