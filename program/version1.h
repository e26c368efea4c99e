// Converts a file of format version 1, so that nothing else knows of it.
#pragma once

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "weft/program/decoder.h"
#include "weft/program/program.h"

namespace weft {

// The result has yet to be validated.
absl::StatusOr<Program> ReadVersion1(absl::string_view header, WeightSection& weights);

}  // namespace weft
