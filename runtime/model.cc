#include "weft/runtime/model.h"

#include <utility>

#include "weft/program/file.h"
#include "weft/runtime/loaded_program.h"
#include "weft/support/file.h"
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
    const std::shared_ptr<opencl::Device>& device, const std::string& path,
    const LoadOptions& options) {
  WEFT_ASSIGN_OR_RETURN(Program program, ReadProgram(path));
  return Annotate(LoadedProgram::Load(device, std::move(program), nullptr, options), path);
}

absl::StatusOr<std::shared_ptr<const Model>> Model::LoadBytes(
    const std::shared_ptr<opencl::Device>& device, absl::string_view bytes,
    const LoadOptions& options) {
  WEFT_ASSIGN_OR_RETURN(Program program, ParseProgram({bytes, nullptr}));
  return LoadedProgram::Load(device, std::move(program), nullptr, options);
}

absl::StatusOr<std::shared_ptr<const Model>> Model::LoadDescriptor(
    const std::shared_ptr<opencl::Device>& device, int descriptor, uint64_t offset, uint64_t length,
    const LoadOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const InputFile file, InputFile::OpenPart(descriptor, offset, length));
  WEFT_ASSIGN_OR_RETURN(Program program, ReadProgram(file));
  return Annotate(LoadedProgram::Load(device, std::move(program), nullptr, options), file.name());
}

opencl::Device& Model::device() const { return loaded_->device(); }

absl::StatusOr<MemoryUse> Model::MemoryAt(const Bindings& dims) const {
  return loaded_->MemoryAt(dims);
}

}  // namespace weft
