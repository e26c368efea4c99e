#include <algorithm>
#include <iostream>
#include <tuple>

#include "weft/cli/commands.h"
#include "weft/cli/onnx_source.h"
#include "weft/cli/progress.h"
#include "weft/program/prebuilt.h"
#include "weft/runtime/device_support.h"
#include "weft/runtime/loaded_kernels.h"
#include "weft/support/file.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft::cli {
namespace {

struct Arguments {
  std::string model;
  std::string output;
  std::vector<std::string> devices;
  OnnxSource source;
};

// What the file has already. One that cannot be added to is left as it is: it may be the only
// record of devices that are not here.
absl::StatusOr<std::vector<PrebuiltKernels>> ReadOutput(const std::string& path) {
  WEFT_RETURN_IF_ERROR(InputGuard::Allows(path));
  if (StartOfFile(path, 1).empty()) return std::vector<PrebuiltKernels>();
  WEFT_ASSIGN_OR_RETURN(const SharedBytes file, ReadFile(path));
  InputGuard::Release(path);
  absl::StatusOr<std::vector<PrebuiltKernels>> devices = ParsePrebuilt(file.view);
  if (devices.ok()) return devices;
  return Invalid(path, ": ", devices.status().message(), "; remove it to start a new one");
}

absl::StatusOr<PrebuiltKernels> Build(Opened opened) {
  Progress progress("Building kernels for " + opened.device.name);
  WEFT_ASSIGN_OR_RETURN(const auto device, opencl::Device::Open(opened.device));
  WEFT_ASSIGN_OR_RETURN(const bool texels_in_buffers, FitToDevice(opened.device, opened.program));
  LoadedKernels kernels(*device, opened.program, texels_in_buffers);
  const auto show = [&](double done) {
    progress.Show(done);
    return true;
  };
  WEFT_RETURN_IF_ERROR(kernels.Build({.on_progress = show}, absl::OkStatus));
  return kernels.Export();
}

absl::Status Prebuild(Arguments arguments) {
  if (arguments.devices.empty()) arguments.devices.emplace_back();
  std::vector<PrebuiltKernels> devices;
  for (const std::string& selector : arguments.devices) {
    WEFT_ASSIGN_OR_RETURN(Opened opened,
                          OpenForDevice(arguments.source, arguments.model, selector, nullptr));
    if (devices.empty()) {
      WEFT_ASSIGN_OR_RETURN(devices, ReadOutput(arguments.output));
    }
    WEFT_ASSIGN_OR_RETURN(PrebuiltKernels built, Build(std::move(opened)));
    std::erase_if(devices, [&](const PrebuiltKernels& old) {
      return old.device == built.device && old.driver == built.driver;
    });
    devices.push_back(std::move(built));
  }
  std::ranges::sort(devices, {},
                    [](const PrebuiltKernels& k) { return std::tie(k.device, k.driver); });
  WEFT_RETURN_IF_ERROR(WriteFileAtomically(arguments.output, {SerializePrebuilt(devices)}));
  for (const PrebuiltKernels& kernels : devices) {
    size_t bytes = 0;
    for (const auto& [key, binary] : kernels.binaries) bytes += binary.size();
    std::cout << Printable(kernels.device) << ", driver " << Printable(kernels.driver) << ": "
              << bytes << " B\n";
  }
  return absl::OkStatus();
}

}  // namespace

Command PrebuildCommand() {
  const auto arguments = std::make_shared<Arguments>();
  Command command = {
      "prebuild",
      "Builds a model's kernels, and adds the driver's binaries to a file to ship beside it.",
      "weft prebuild model.weft -o model.kernels",
      {{"MODEL", "FILE", "A .weft or ONNX model", &arguments->model, true},
       {"-o,--output", "FILE", "It keeps what it has for other devices and drivers",
        &arguments->output, true},
       {"--device", "INDEX_OR_NAME",
        "As `weft devices` lists it; may be repeated. The default is the first GPU, else the first "
        "device",
        &arguments->devices}},
      [arguments] { return Prebuild(*arguments); }};
  arguments->source.AddFlags(command.flags);
  return command;
}

}  // namespace weft::cli
