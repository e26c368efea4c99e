#include "weft/cli/model_source.h"

#include <cmath>
#include <iostream>
#include <utility>

#include "weft/cli/arguments.h"
#include "weft/cli/progress.h"
#include "weft/program/file.h"
#include "weft/runtime/diagnostics.h"
#include "weft/runtime/inputs.h"
#include "weft/runtime/loaded_program.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/tensor/npy.h"

namespace weft::cli {
namespace {

// Floats of another width, and integers whose values all fit. Any other tensor stays as it is.
absl::StatusOr<HostTensor> ConvertWithNotice(const std::string& name, const HostTensor& tensor,
                                             DType dtype) {
  if (tensor.dtype() == dtype || KindOf(tensor.dtype()) != KindOf(dtype)) return tensor;
  WEFT_ASSIGN_OR_RETURN(HostTensor converted, Convert(tensor, dtype));
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (IsFloat(dtype) ? std::isfinite(converted.GetDouble(i)) != std::isfinite(tensor.GetDouble(i))
                       : converted.GetInt(i) != tensor.GetInt(i)) {
      return Invalid("input ", Quote(name), ": has dtype ", Name(tensor.dtype()), ", and element ",
                     i, " does not fit the model's ", Name(dtype));
    }
  }
  std::cerr << "weft: note: input " << Quote(name) << " is converted from " << Name(tensor.dtype())
            << " to " << Name(dtype) << "\n";
  return converted;
}

}  // namespace

absl::StatusOr<Program> ModelSource::Open(const std::string& path,
                                          const opencl::DeviceInfo* /*device*/,
                                          std::vector<std::string>* /*inputs*/) const {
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

Flag PrebuiltFlag(std::string& path) {
  return {"--prebuilt", "FILE", "What `weft prebuild` has written for the model", &path};
}

absl::StatusOr<Opened> OpenForDevice(const ModelSource& source, const std::string& path,
                                     const std::string& selector,
                                     std::vector<std::string>* inputs) {
  absl::StatusOr<opencl::DeviceInfo> device = opencl::FindDevice(selector);
  WEFT_ASSIGN_OR_RETURN(Program program,
                        source.Open(path, device.ok() ? &*device : nullptr, inputs));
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
  for (const Program::Port& port : program.inputs) {
    const auto given = inputs.find(port.name);
    if (given == inputs.end()) continue;
    WEFT_ASSIGN_OR_RETURN(given->second, ConvertWithNotice(port.name, given->second, port.dtype));
  }
  // Now, rather than after the kernels have been built.
  WEFT_ASSIGN_OR_RETURN(const std::vector<AnyTensor> ordered, OrderInputs(program, inputs));
  WEFT_ASSIGN_OR_RETURN(const Bindings dims, BindInputs(program, ordered));
  WEFT_RETURN_IF_ERROR(CheckDims(program, dims));
  return Inputs{std::move(inputs), dims};
}

absl::StatusOr<std::optional<NamedTensors>> SettleShapes(const ModelSource& source,
                                                         const std::vector<std::string>& flags,
                                                         const Program& program,
                                                         std::vector<Bindings>& shapes) {
  if (flags.empty()) {
    for (const Bindings& dims : shapes)
      WEFT_RETURN_IF_ERROR(Annotate(CheckDims(program, dims), "--shape"));
    return std::nullopt;
  }
  WEFT_ASSIGN_OR_RETURN(Inputs given, ReadInputs(source, flags, program));
  shapes = {given.dims};
  return std::move(given.tensors);
}

absl::StatusOr<std::shared_ptr<const Model>> LoadModel(Opened opened) {
  Progress progress("Building kernels, which are cached for the next time");
  WEFT_ASSIGN_OR_RETURN(const std::shared_ptr<opencl::Device> device,
                        opencl::Device::Open(opened.device));
  const auto show = [&](double done) {
    progress.Show(done);
    return true;
  };
  return LoadedProgram::Load(device, std::move(opened.program), nullptr,
                             {.prebuilt = opened.prebuilt, .on_progress = show});
}

absl::StatusOr<Session> StartSession(Opened opened, Diagnostics diagnostics) {
  WEFT_ASSIGN_OR_RETURN(std::shared_ptr<const Model> model, LoadModel(std::move(opened)));
  return CreateSession(std::move(model), diagnostics);
}

}  // namespace weft::cli
