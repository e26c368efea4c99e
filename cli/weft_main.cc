#include "weft/cli/commands.h"
#include "weft/cli/onnx_source.h"
#include "weft/cli/run.h"

int main(int argc, char** argv) {
  namespace cli = weft::cli;
  return cli::Main(argc, argv,
                   {cli::DevicesCommand(), cli::CompileCommand(), cli::PrebuildCommand(),
                    cli::RunCommand(std::make_shared<cli::OnnxSource>()), cli::CheckCommand(),
                    cli::BenchCommand(), cli::InspectCommand(), cli::PlanCommand(),
                    cli::TuneCommand(), cli::SelfTestCommand()});
}
