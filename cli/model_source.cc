#include "weft/cli/model_source.h"

#include <utility>

#include "weft/cli/arguments.h"
#include "weft/cli/progress.h"
#include "weft/program/file.h"
#include "weft/runtime/inputs.h"
#include "weft/support/status.h"
#include "weft/tensor/npy.h"

namespace weft::cli {

absl::StatusOr<Program> ModelSource::Open(const std::string& path,
                                          const opencl::DeviceInfo* /*device*/,
                                          const FindInput& /*find_input*/) const {
  return ReadProgram(path);
}

absl::StatusOr<HostTensor> ModelSource::ReadTensor(const std::string& path) const {
  return ReadNpy(path);
}

Flag DeviceFlag(std::string& selector) {
  return {"--device", "INDEX_OR_NAME",
          "As `weft devices` lists it; the default is the first GPU, else the first device",
          &selector};
}

absl::StatusOr<Opened> OpenForDevice(const ModelSource& source, const std::string& path,
                                     const std::string& selector, const FindInput& find_input) {
  absl::StatusOr<opencl::DeviceInfo> device = opencl::FindDevice(selector);
  WEFT_ASSIGN_OR_RETURN(Program program,
                        source.Open(path, device.ok() ? &*device : nullptr, find_input));
  WEFT_RETURN_IF_ERROR(device.status());
  return Opened{std::move(program), *std::move(device)};
}

absl::StatusOr<Inputs> ReadInputs(const ModelSource& source, const std::vector<std::string>& flags,
                                  const Program& program) {
  std::vector<std::string> names;
  names.reserve(program.inputs.size());
  for (const Program::Port& input : program.inputs) names.push_back(input.name);
  WEFT_ASSIGN_OR_RETURN(const auto files, ParseNamedFiles("--input", flags, names));
  NamedTensors inputs;
  for (const auto& [name, path] : files) {
    WEFT_ASSIGN_OR_RETURN(inputs[name], source.ReadTensor(path));
  }
  // Now, rather than after the kernels have been built.
  WEFT_ASSIGN_OR_RETURN(const std::vector<AnyTensor> ordered, OrderInputs(program, inputs));
  WEFT_ASSIGN_OR_RETURN(const Bindings dims, BindInputs(program, ordered));
  WEFT_RETURN_IF_ERROR(CheckDims(program, dims));
  return Inputs{std::move(inputs), dims};
}

absl::StatusOr<Session> StartSession(Opened opened, SessionOptions options) {
  const Progress progress("Building kernels, which are cached for the next time");
  WEFT_ASSIGN_OR_RETURN(std::shared_ptr<opencl::Device> device,
                        opencl::Device::Open(opened.device));
  WEFT_ASSIGN_OR_RETURN(std::shared_ptr<const Model> model,
                        Model::Load(std::move(device), std::move(opened.program)));
  return Session::Create(std::move(model), options);
}

}  // namespace weft::cli
