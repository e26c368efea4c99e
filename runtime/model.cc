#include "weft/runtime/model.h"

#include <algorithm>
#include <utility>

#include "weft/program/file.h"
#include "weft/runtime/loaded_program.h"
#include "weft/support/status.h"

namespace weft {
namespace {

std::vector<Port> Describe(const std::vector<Program::Port>& ports) {
  std::vector<Port> described;
  for (const Program::Port& port : ports) described.push_back({port.name, port.dtype, port.shape});
  return described;
}

}  // namespace

Model::Model(std::unique_ptr<const LoadedProgram> loaded)
    : loaded_(std::move(loaded)),
      inputs_(Describe(loaded_->program().inputs)),
      outputs_(Describe(loaded_->program().outputs)) {}

Model::~Model() = default;

absl::StatusOr<std::shared_ptr<const Model>> Model::LoadFile(
    const std::shared_ptr<opencl::Device>& device, const std::string& path) {
  WEFT_ASSIGN_OR_RETURN(Program program, ReadProgram(path));
  return Annotate(LoadedProgram::Load(device, std::move(program)), path);
}

absl::StatusOr<std::shared_ptr<const Model>> Model::LoadBytes(
    const std::shared_ptr<opencl::Device>& device, absl::string_view bytes) {
  WEFT_ASSIGN_OR_RETURN(Program program, ParseProgram({bytes, nullptr}));
  // A fallback's weights go to the device only when a shape needs them.
  if (std::ranges::any_of(program.regions,
                          [](const Region& r) { return r.fallback.has_value(); })) {
    WEFT_ASSIGN_OR_RETURN(program, ParseProgram(SharedBytes::FromString(std::string(bytes))));
  }
  return LoadedProgram::Load(device, std::move(program));
}

opencl::Device& Model::device() const { return loaded_->device(); }

absl::StatusOr<MemoryUse> Model::MemoryAt(const Bindings& dims) const {
  return loaded_->MemoryAt(dims);
}

}  // namespace weft
