// The subcommands of `weft`. docs/command.md describes them.
#pragma once

#include <memory>

#include "weft/cli/command.h"
#include "weft/cli/model_source.h"

namespace weft::cli {

Command DevicesCommand();
Command CompileCommand();
Command RunCommand(const std::shared_ptr<ModelSource>& source);
Command CheckCommand();
Command BenchCommand();
Command InspectCommand();
Command PlanCommand();
Command TuneCommand();

}  // namespace weft::cli
