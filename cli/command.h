// A subcommand's flags and its action, and the main function that serves them.
#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace weft::cli {

struct Flag {
  std::string name;        // "-o,--output", or "MODEL" for a positional argument.
  std::string value_name;  // For the help.
  std::string help;
  // What is there beforehand is the default.
  std::variant<std::string*, std::vector<std::string>*, bool*, int*, double*> target;
  bool required = false;
  std::vector<std::string> choices;
};

struct Command {
  std::string name;
  std::string summary;
  std::string example;
  std::vector<Flag> flags;  // Their targets are owned by `run`.
  std::function<absl::Status()> run;
};

// An error in how the command was called, rather than in what it was given.
absl::Status UsageError(absl::string_view message);

// Returns the exit code: 0, 2 for wrong usage, and 1 for any other error. A single command takes
// its flags directly, with no subcommand.
int Main(int argc, char** argv, const std::vector<Command>& commands);

}  // namespace weft::cli
