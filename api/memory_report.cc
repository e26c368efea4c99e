#include "weft/api/memory_report.h"

#include "weft/planner/planner.h"
#include "weft/support/status.h"

namespace weft {

using Role = Program::Role;

absl::StatusOr<MemoryReport> ReportMemory(const Program& program, const Bindings& dims) {
  WEFT_RETURN_IF_ERROR(CheckDims(program, dims));
  WEFT_ASSIGN_OR_RETURN(const planner::Placer placer, planner::Placer::Create(program.plan));
  WEFT_ASSIGN_OR_RETURN(const planner::Placement placement, placer.Place(dims));
  MemoryReport report = {.arena_bytes = placement.total()};
  std::vector<int64_t> image_offsets;
  for (const Program::Image& image : program.images) {
    image_offsets.push_back(report.arena_bytes);
    WEFT_ASSIGN_OR_RETURN(
        report.arena_bytes,
        Evaluate(image.height * image.width * 4 * SizeOf(image.dtype) + report.arena_bytes, dims));
  }
  std::vector<planner::Buffer> activations = TensorBuffers(program, Role::kActivation);
  for (planner::Buffer& buffer : activations) buffer.scope = 0;
  WEFT_ASSIGN_OR_RETURN(report.peak_live_bytes, PeakLiveBytes(activations, dims));
  auto offset = placement.offsets.begin();
  for (const Program::Tensor& tensor : program.tensors) {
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

int64_t WeightBytes(const Program& program) {
  int64_t bytes = 0;
  for (const Program::Tensor& tensor : program.tensors)
    bytes += tensor.role == Role::kWeight ? tensor.size.constant() : 0;
  return bytes;
}

}  // namespace weft
