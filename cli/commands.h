// The subcommands of `weft`, beside the one in run.h. docs/command.md describes them.
#pragma once

#include "weft/cli/command.h"

namespace weft::cli {

Command DevicesCommand();
Command CompileCommand();
Command PrebuildCommand();
Command CheckCommand();
Command BenchCommand();
Command InspectCommand();
Command PlanCommand();
Command TuneCommand();
Command SelfTestCommand();

}  // namespace weft::cli
