// `weft run`, which is also a program of its own, with no compiler.
#pragma once

#include <memory>

#include "weft/cli/command.h"
#include "weft/cli/model_source.h"

namespace weft::cli {

Command RunCommand(const std::shared_ptr<ModelSource>& source);

}  // namespace weft::cli
