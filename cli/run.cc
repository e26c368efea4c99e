#include "weft/cli/run.h"

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <map>

#include "absl/strings/ascii.h"
#include "weft/cli/progress.h"
#include "weft/runtime/loaded_program.h"
#include "weft/support/file.h"
#include "weft/support/path.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/support/system.h"
#include "weft/tensor/npy.h"

namespace weft::cli {
namespace {

struct Arguments {
  std::shared_ptr<ModelSource> source;
  std::string model;
  std::vector<std::string> inputs;
  std::string output_dir;
  std::string device;
  std::string prebuilt;
};

std::string FileStem(const std::string& name) {
  constexpr size_t kLongest = 200;  // File systems allow 255 bytes.
  std::string stem;
  for (const char c : name) {
    const bool continues_character = (c & 0xc0) == 0x80;
    if (!continues_character) stem += absl::ascii_isalnum(c) || c == '.' || c == '-' ? c : '_';
  }
  return sys::UnreservedFileName(stem.substr(0, kLongest));
}

// A name that needs no change keeps its file; others that collide take a suffix.
std::vector<std::string> FileNames(const std::vector<Program::Port>& outputs) {
  std::map<std::string, std::string> owners;
  for (const Program::Port& output : outputs)
    owners.emplace(sys::FoldFileName(output.name), output.name);
  std::vector<std::string> names;
  for (const Program::Port& output : outputs) {
    const auto claims = [&](const std::string& stem) {
      const auto [entry, added] = owners.try_emplace(sys::FoldFileName(stem));
      return added || (stem == output.name && entry->second == stem);
    };
    std::string stem = FileStem(output.name);
    for (int n = 1; !claims(stem); ++n) stem = absl::StrCat(FileStem(output.name), "_", n);
    names.push_back(stem + ".npy");
  }
  return names;
}

absl::StatusOr<std::vector<HostTensor>> RunOnce(Session& session, const NamedTensors& inputs) {
  const Progress progress("Running");
  return session.Run(inputs);
}

absl::Status RunModel(Arguments arguments) {
  WEFT_ASSIGN_OR_RETURN(Opened opened, OpenForDevice(*arguments.source, arguments.model,
                                                     arguments.device, &arguments.inputs));
  WEFT_ASSIGN_OR_RETURN(const Inputs inputs,
                        ReadInputs(*arguments.source, arguments.inputs, opened.program));
  opened.prebuilt = arguments.prebuilt;
  const std::filesystem::path folder = ToPath(arguments.output_dir);
  const std::vector<std::string> names = FileNames(opened.program.outputs);
  // A folder that is still to be made may lead back to one that is there, as "new/.." does.
  std::error_code error;
  const std::filesystem::path real_folder = std::filesystem::weakly_canonical(folder, error);
  for (const std::string& name : names)
    WEFT_RETURN_IF_ERROR(InputGuard::Allows((real_folder / name).string()));
  WEFT_ASSIGN_OR_RETURN(Session session, StartSession(std::move(opened)));
  WEFT_ASSIGN_OR_RETURN(const std::vector<HostTensor> outputs, RunOnce(session, inputs.tensors));

  std::filesystem::create_directories(folder, error);
  if (error) return Invalid(arguments.output_dir, ": cannot make the folder: ", error.message());
  const std::vector<Program::Port>& ports = ProgramOf(session.model()).outputs;

  for (size_t i = 0; i < outputs.size(); ++i) {
    WEFT_RETURN_IF_ERROR(WriteNpy((folder / names[i]).string(), outputs[i]));
    std::cout << Printable(ports[i].name) << " " << Name(outputs[i].dtype()) << " "
              << DimsText(outputs[i].dims()) << "\n";
  }
  return absl::OkStatus();
}

}  // namespace

Command RunCommand(const std::shared_ptr<ModelSource>& source) {
  const auto arguments = std::make_shared<Arguments>(Arguments{source});
  Command command = {
      "run",
      "Runs a model on tensors from files, and writes its outputs as .npy files.",
      "weft run model.weft --input image=cat.npy --output-dir out",
      {{"MODEL", "FILE", "The model", &arguments->model, true},
       {"--input", "NAME=FILE", "One for each input of the model", &arguments->inputs},
       {"--output-dir", "DIR", "Gets <output name>.npy for each output", &arguments->output_dir,
        true},
       PrebuiltFlag(arguments->prebuilt),
       DeviceFlag(arguments->device)},
      [arguments] { return RunModel(*arguments); }};
  source->AddFlags(command.flags);
  return command;
}

}  // namespace weft::cli
