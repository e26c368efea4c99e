#include "weft/cli/command.h"

#include <CLI/CLI.hpp>
#include <filesystem>
#include <iostream>
#include <new>
#include <type_traits>

#include "absl/strings/cord.h"
#include "weft/support/file.h"
#include "weft/support/path.h"
#include "weft/support/scanner.h"
#include "weft/support/system.h"
#include "weft/support/version.h"

namespace weft::cli {
namespace {

constexpr const char* kUsagePayload = "weft/usage";

void AddFlag(CLI::App& app, const Flag& flag) {
  CLI::Option* option = std::visit(
      [&]<typename T>(T* target) {
        if constexpr (std::is_same_v<T, bool>) {
          return app.add_flag(flag.name, *target, flag.help);
        } else {
          CLI::Option* added =
              app.add_option(flag.name, *target, flag.help)->type_name(flag.value_name);
          if constexpr (!std::is_same_v<T, std::vector<std::string>>) added->capture_default_str();
          // Each use of a flag takes one value, and leaves the model to its own place.
          if (flag.name[0] == '-') added->allow_extra_args(false);
          return added;
        }
      },
      flag.target);
  option->required(flag.required);
  if (!flag.choices.empty()) option->check(CLI::IsMember(flag.choices));
}

// `bazel run` starts a program in a folder of its own, and says in a variable where the user is.
// Whatever that program starts inherits the variable, and may have moved on to another folder.
absl::Status EnterUsersFolder() {
  const std::string folder = sys::Environment("BUILD_WORKING_DIRECTORY");
  std::error_code error;
  if (folder.empty() ||
      std::filesystem::current_path(error).parent_path().extension() != ".runfiles")
    return absl::OkStatus();
  std::filesystem::current_path(ToPath(folder), error);
  return error ? absl::NotFoundError("cannot enter " + folder) : absl::OkStatus();
}

int Report(const absl::Status& status) {
  if (status.ok()) return 0;
  std::cerr << "weft: " << Printable(status.message(), "\n\t") << "\n";
  return status.GetPayload(kUsagePayload).has_value() ? 2 : 1;
}

}  // namespace

absl::Status UsageError(absl::string_view message) {
  absl::Status status = absl::InvalidArgumentError(message);
  status.SetPayload(kUsagePayload, absl::Cord());
  return status;
}

int Main(int argc, char** argv, const std::vector<Command>& commands) try {
  const std::vector<std::string> arguments = sys::StartCommand(argc, argv);
  if (const absl::Status entered = EnterUsersFolder(); !entered.ok()) return Report(entered);
  const InputGuard guard;
  const bool single = commands.size() == 1;
  CLI::App app(single ? commands[0].summary
                      : "Compiles an ONNX model once, and runs it at any shape on OpenCL.",
               single ? "weft " + commands[0].name : "weft");
  app.allow_windows_style_options(false);  // A path may start with a slash.
  app.require_subcommand(0, 1);
  app.set_version_flag("--version", std::string("weft ") + kVersion);
  app.footer(
      "Examples:\n"
      "  weft compile model.onnx -o model.weft\n"
      "  weft run model.weft --input image=cat.npy --output-dir out\n"
      "  weft bench --help");
  std::vector<CLI::App*> parsers;
  for (const Command& command : commands) {
    parsers.push_back(single ? &app : app.add_subcommand(command.name, command.summary));
    parsers.back()->footer("Example:\n  " + command.example);
    for (const Flag& flag : command.flags) AddFlag(*parsers.back(), flag);
  }
  std::vector<const char*> pointers;
  for (const std::string& argument : arguments) pointers.push_back(argument.c_str());
  try {
    app.parse(static_cast<int>(pointers.size()), pointers.data());
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  for (size_t i = 0; i < commands.size(); ++i) {
    if (!parsers[i]->parsed()) continue;
    absl::Status status = commands[i].run();
    if (!std::cout.flush())
      status.Update(absl::UnavailableError("cannot write to standard output"));
    return Report(status);
  }
  std::cerr << app.help();
  return 2;
} catch (const std::bad_alloc&) {
  return Report(absl::ResourceExhaustedError("out of host memory"));
}

}  // namespace weft::cli
