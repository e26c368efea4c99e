#include "weft/harness/tune.h"

#include <cmath>
#include <iostream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "weft/cli/arguments.h"
#include "weft/cli/commands.h"
#include "weft/cli/onnx_source.h"
#include "weft/support/file.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft::cli {
namespace {

struct Arguments {
  std::string model;
  std::string output;
  std::vector<std::string> shapes;
  double seconds = TuneOptions().seconds;
  std::string device;
  OnnxSource source;
};

// The ends of the ranges, and their geometric middle.
absl::Status AddSamples(const std::string& text, std::vector<Bindings>& shapes) {
  const auto ranges = ParseBounds(absl::StrSplit(text, ',', absl::SkipWhitespace()));
  if (!ranges.ok())
    return UsageError("--shape " + text + ": expected sizes or ranges, such as batch=1,seq=8:512");
  for (const double part : {0.0, 0.5, 1.0}) {
    Bindings dims;
    for (const auto& [name, range] : *ranges)
      dims[name] = std::llround(std::pow(range.min, 1 - part) * std::pow(range.max, part));
    if (shapes.empty() || shapes.back() != dims) shapes.push_back(dims);
  }
  return absl::OkStatus();
}

absl::Status TuneModel(const Arguments& arguments) {
  if (std::isnan(arguments.seconds) || arguments.seconds <= 0)
    return UsageError("--time-limit must be above 0");
  TuneOptions options = {.seconds = arguments.seconds, .report = [](const std::string& line) {
                           std::cerr << Printable(line, "\n") << "\n";
                         }};
  for (const std::string& text : arguments.shapes)
    WEFT_RETURN_IF_ERROR(AddSamples(text, options.shapes));
  if (options.shapes.empty()) options.shapes.emplace_back();
  if (IsCompiledModel(arguments.model))
    return Invalid(arguments.model, ": not an ONNX model, but a .weft file");

  WEFT_ASSIGN_OR_RETURN(const opencl::DeviceInfo device, opencl::FindDevice(arguments.device));
  WEFT_ASSIGN_OR_RETURN(OnnxOptions onnx, arguments.source.Options(&device));
  onnx.import.seed = 0;  // Trials are compared by their outputs.
  WEFT_ASSIGN_OR_RETURN(const ir::Graph graph, ImportOnnxFile(arguments.model, onnx.import));
  WEFT_RETURN_IF_ERROR(InputGuard::Allows(arguments.output));
  WEFT_ASSIGN_OR_RETURN(const TuneResult result,
                        Annotate(Tune(graph, onnx.compile, device, options), arguments.model));
  if (result.trials == 0)
    return Invalid("--time-limit leaves no time for a trial after building the model");
  WEFT_RETURN_IF_ERROR(WriteFileAtomically(arguments.output, {ToString(result.tuning)}));
  std::cout << absl::StrFormat("%d kernels tuned in %d trials on %s\n",
                               result.tuning.kernels.size(), result.trials, device.name);
  for (size_t i = 0; i < options.shapes.size(); ++i)
    std::cout << absl::StrFormat("%.2f of the untuned time at [%s]\n", result.time_ratios[i],
                                 Printable(ToString(options.shapes[i])));
  return absl::OkStatus();
}

}  // namespace

Command TuneCommand() {
  const auto arguments = std::make_shared<Arguments>();
  Command command = {
      "tune",
      "Searches for the tiles and work-group sizes that suit a model on this device.",
      "weft tune model.onnx --shape batch=1,seq=8:512 -o model.tuning\n"
      "  weft compile model.onnx --tuning model.tuning -o model.weft",
      {{"MODEL", "FILE", "An ONNX model", &arguments->model, true},
       {"-o,--output", "FILE", "The tuning file to write", &arguments->output, true},
       {"--shape", "NAME=N|NAME=LO:HI,...", "A size or a range for every dim; may be repeated",
        &arguments->shapes},
       {"--time-limit", "SECONDS", "For the whole search", &arguments->seconds},
       DeviceFlag(arguments->device)},
      [arguments] { return TuneModel(*arguments); }};
  arguments->source.AddFlags(command.flags);
  std::erase_if(command.flags, [](const Flag& flag) { return flag.name == "--tuning"; });
  return command;
}

}  // namespace weft::cli
