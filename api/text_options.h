// The compile options as names and text, for interfaces that have no structs.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "weft/api/compile.h"

namespace weft {

// `name` is that of Python's option, and `value` is as for the command's flag. An option that is a
// list takes several values with semicolons between them, and adds to what it has.
absl::Status SetOption(OnnxOptions& options, const std::string& name, const std::string& value);

}  // namespace weft
