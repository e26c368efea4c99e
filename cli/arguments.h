// Reads the values of flags that have a syntax of their own. Errors are usage errors.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/symbolic/evaluator.h"
#include "weft/symbolic/range.h"

namespace weft::cli {

// "batch=1,seq=16"
absl::StatusOr<Bindings> ParseShape(const std::string& text);

// Those of `--shape` flags, or one with no dims if there are none. `--input` flags exclude them.
absl::StatusOr<std::vector<Bindings>> ParseShapes(const std::vector<std::string>& texts,
                                                  const std::vector<std::string>& inputs);

// "seq=1:512" or "batch=1"
absl::StatusOr<std::map<std::string, Range>> ParseBounds(const std::vector<std::string>& texts);

// "x=4"
absl::StatusOr<std::map<std::string, int>> ParseRanks(const std::vector<std::string>& texts);

// "NAME=FILE", to files by name. Either may hold `=`: the longest of `names` that fits is the name,
// or else all before the first one.
absl::StatusOr<std::map<std::string, std::string>> ParseNamedFiles(
    const std::string& flag, const std::vector<std::string>& texts,
    const std::vector<std::string>& names);

}  // namespace weft::cli
