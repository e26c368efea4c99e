#include <functional>
#include <iostream>

#include "absl/strings/str_format.h"
#include "weft/cli/arguments.h"
#include "weft/cli/commands.h"
#include "weft/cli/onnx_source.h"
#include "weft/cli/progress.h"
#include "weft/compiler/pipeline.h"
#include "weft/harness/cases.h"
#include "weft/harness/measure.h"
#include "weft/harness/reference.h"
#include "weft/runtime/loaded_program.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/support/version.h"

namespace weft::cli {
namespace {

struct Arguments {
  std::vector<std::string> folders;
  std::string reference;
  std::vector<std::string> shapes;
  std::vector<std::string> inputs;
  std::string device;
  OnnxSource source;
};

// Prints a line for each check, and then the count.
class Tally {
 public:
  // `check` returns what to say of a success.
  void Run(const std::string& name, const std::function<absl::StatusOr<std::string>()>& check) {
    const absl::StatusOr<std::string> result = [&] {
      const Progress progress("Checking " + name);
      return check();
    }();
    if (result.ok()) {
      ++passed_;
      std::cout << "ok    " << Printable(name) << ": " << *result << "\n";
    } else {
      std::cout << "FAIL  " << Printable(name) << ": " << Printable(result.status().message(), "\n")
                << "\n";
      if (failed_++ == 0) cause_ = absl::StrCat(name, ": ", result.status().message());
    }
    std::cout.flush();
  }

  absl::Status Finish() const {
    std::cout << passed_ << " passed, " << failed_ << " failed\n" << std::flush;
    return failed_ == 0 ? absl::OkStatus()
                        : Invalid(failed_ == 1 ? "" : "the first failure: ", cause_);
  }

 private:
  int passed_ = 0;
  int failed_ = 0;
  std::string cause_;
};

absl::Status CheckCases(const Arguments& arguments, const opencl::DeviceInfo& info,
                        const OnnxOptions& options) {
  if (!arguments.shapes.empty() || !arguments.inputs.empty() || !options.import.constants.empty())
    return UsageError(
        "--shape, --input and --const are for --reference: a case has its own inputs");
  WEFT_ASSIGN_OR_RETURN(const std::shared_ptr<opencl::Device> device, opencl::Device::Open(info));
  Tally tally;
  for (const std::string& folder : arguments.folders) {
    tally.Run(folder, [&]() -> absl::StatusOr<std::string> {
      WEFT_ASSIGN_OR_RETURN(const CaseResult result, RunCase(folder, device, options));
      return absl::StrFormat("%d data sets, worst error %.2g", result.data_sets,
                             result.worst_error);
    });
  }
  return tally.Finish();
}

absl::Status CheckReference(const Arguments& arguments, const opencl::DeviceInfo& info,
                            OnnxOptions options) {
  options.compile.float_activations = true;  // As the interpreter's are.
  options.import.seed = 0;                   // The device and the interpreter must draw alike.
  WEFT_ASSIGN_OR_RETURN(std::vector<Bindings> shapes,
                        ParseShapes(arguments.shapes, arguments.inputs));
  const std::string& path = arguments.reference;
  if (IsCompiledModel(path))
    return Invalid(path, ": the interpreter needs the ONNX model, not a .weft file");
  WEFT_ASSIGN_OR_RETURN(const ir::Graph graph, ImportOnnxFile(path, options.import));
  WEFT_ASSIGN_OR_RETURN(Program program, Annotate(Compile(graph, options.compile), path));
  WEFT_ASSIGN_OR_RETURN(const std::optional<NamedTensors> given,
                        SettleShapes(arguments.source, arguments.inputs, program, shapes));
  std::cout << "weft " << kVersion << ", target " << program.target << ", on " << info.name << " ("
            << info.platform_version << "; driver " << info.driver_version << ")\n";
  WEFT_ASSIGN_OR_RETURN(const auto model, LoadModel({std::move(program), info}));
  Tally tally;
  for (const Bindings& dims : shapes) {
    tally.Run(dims.empty() ? path : ToString(dims), [&]() -> absl::StatusOr<std::string> {
      WEFT_ASSIGN_OR_RETURN(const NamedTensors inputs,
                            given ? *given : SampleInputs(ProgramOf(*model), dims));
      WEFT_ASSIGN_OR_RETURN(const double error,
                            CompareWithInterpreter(model, graph, options.compile, inputs));
      return absl::StrFormat("worst error %.2g", error);
    });
  }
  return tally.Finish();
}

absl::Status RunChecks(const Arguments& arguments) {
  if (arguments.folders.empty() == arguments.reference.empty())
    return UsageError("give either CASE_DIR ... or --reference MODEL.onnx");
  WEFT_ASSIGN_OR_RETURN(const opencl::DeviceInfo info, opencl::FindDevice(arguments.device));
  WEFT_ASSIGN_OR_RETURN(const OnnxOptions options, arguments.source.Options(&info));
  if (const CompileOptions& given = options.compile; given.auto_state || !given.state.empty() ||
                                                     !given.last_position.empty() ||
                                                     !given.argmax.empty())
    return UsageError("a check needs the model's own inputs and outputs");
  return arguments.folders.empty() ? CheckReference(arguments, info, options)
                                   : CheckCases(arguments, info, options);
}

}  // namespace

Command CheckCommand() {
  const auto arguments = std::make_shared<Arguments>();
  Command command = {
      "check",
      "Compares a device's results with expected ones, or with the interpreter's.",
      "weft check testing/cases/models/*\n"
      "  weft check --reference model.onnx --shape batch=1,seq=8",
      {{"CASE_DIR", "DIR", "Holds model.onnx and test_data_set_* folders", &arguments->folders},
       {"--reference", "FILE",
        "An ONNX model to run on the interpreter too; names the first node that differs",
        &arguments->reference},
       {"--shape", "NAME=N,...", "For --reference, a size for every dim; may be repeated",
        &arguments->shapes},
       {"--input", "NAME=FILE", "For --reference, in place of --shape and made-up values",
        &arguments->inputs},
       DeviceFlag(arguments->device)},
      [arguments] { return RunChecks(*arguments); }};
  arguments->source.AddFlags(command.flags);
  return command;
}

}  // namespace weft::cli
