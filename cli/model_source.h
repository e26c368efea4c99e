// How a command gets its program and its device.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/cli/command.h"
#include "weft/program/program.h"
#include "weft/runtime/diagnostics.h"
#include "weft/runtime/loaded_program.h"
#include "weft/runtime/session.h"

namespace weft::cli {

// Reads .weft and .npy files, and links no compiler. OnnxSource adds ONNX's formats.
class ModelSource {
 public:
  virtual ~ModelSource() = default;

  virtual void AddFlags(std::vector<Flag>& /*flags*/) {}
  // `device` is where the program will run, if that is known. `inputs` has any `--input` flags that
  // it is for, and loses those that become constants.
  virtual absl::StatusOr<Program> Open(const std::string& path, const opencl::DeviceInfo* device,
                                       std::vector<std::string>* inputs) const;
  virtual absl::StatusOr<HostTensor> ReadTensor(const std::string& path) const;
};

Flag DeviceFlag(std::string& selector);
Flag PrebuiltFlag(std::string& path);

// A program, and the device that it was opened for.
struct Opened {
  Program program;
  opencl::DeviceInfo device;
  std::string prebuilt;  // The file of its kernels, if there is one.
};

// A bad model is reported even on a machine with no device.
absl::StatusOr<Opened> OpenForDevice(const ModelSource& source, const std::string& path,
                                     const std::string& selector, std::vector<std::string>* inputs);

struct Inputs {
  NamedTensors tensors;
  Bindings dims;
};

// Reads the files of `--input` flags, and checks them against the program. One that has NumPy's
// default width rather than the model's is converted, with a notice.
absl::StatusOr<Inputs> ReadInputs(const ModelSource& source, const std::vector<std::string>& flags,
                                  const Program& program);

// Checks `shapes` against the program or, if there are `--input` flags, makes them the inputs' and
// returns those.
absl::StatusOr<std::optional<NamedTensors>> SettleShapes(const ModelSource& source,
                                                         const std::vector<std::string>& flags,
                                                         const Program& program,
                                                         std::vector<Bindings>& shapes);

absl::StatusOr<std::shared_ptr<const Model>> LoadModel(Opened opened);
absl::StatusOr<Session> StartSession(Opened opened, Diagnostics diagnostics = {});

}  // namespace weft::cli
