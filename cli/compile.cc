#include <filesystem>

#include "weft/cli/commands.h"
#include "weft/cli/onnx_source.h"
#include "weft/program/file.h"
#include "weft/support/status.h"

namespace weft::cli {
namespace {

struct Arguments {
  std::string model;
  std::string output;
  OnnxSource source;
};

absl::Status CompileModel(const Arguments& arguments) {
  if (IsCompiledModel(arguments.model))
    return Invalid(arguments.model, ": not an ONNX model, but a .weft file");
  if (std::error_code ignored;
      std::filesystem::equivalent(arguments.model, arguments.output, ignored)) {
    return Invalid(arguments.output, ": is the model itself, and would be overwritten");
  }
  WEFT_ASSIGN_OR_RETURN(const Program program, arguments.source.Open(arguments.model, nullptr, {}));
  return WriteProgram(program, arguments.output);
}

}  // namespace

Command CompileCommand() {
  const auto arguments = std::make_shared<Arguments>();
  Command command = {"compile",
                     "Compiles an ONNX model to a .weft file that runs at any shape.",
                     "weft compile model.onnx -o model.weft --bound batch=1",
                     {{"MODEL", "FILE", "An ONNX model", &arguments->model, true},
                      {"-o,--output", "FILE", "The .weft file to write", &arguments->output, true}},
                     [arguments] { return CompileModel(*arguments); }};
  arguments->source.AddFlags(command.flags);
  return command;
}

}  // namespace weft::cli
