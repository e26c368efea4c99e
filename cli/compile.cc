

#include "weft/cli/commands.h"
#include "weft/cli/onnx_source.h"
#include "weft/cli/progress.h"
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
  WEFT_ASSIGN_OR_RETURN(const OnnxOptions options, arguments.source.Options(nullptr));
  const Progress progress("Compiling");
  return CompileOnnx(arguments.model, arguments.output, options);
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
