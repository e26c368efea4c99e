#include "weft/cli/model_source.h"

#include <utility>

#include "weft/cli/progress.h"
#include "weft/program/file.h"
#include "weft/support/status.h"
#include "weft/tensor/npy.h"

namespace weft::cli {

absl::StatusOr<Program> ModelSource::Open(const std::string& path,
                                          const opencl::DeviceInfo* /*device*/) const {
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
                                     const std::string& selector) {
  absl::StatusOr<opencl::DeviceInfo> device = opencl::FindDevice(selector);
  WEFT_ASSIGN_OR_RETURN(Program program, source.Open(path, device.ok() ? &*device : nullptr));
  WEFT_RETURN_IF_ERROR(device.status());
  return Opened{std::move(program), *std::move(device)};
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
