#include <iostream>

#include "absl/strings/str_format.h"
#include "weft/api/cases.h"
#include "weft/cli/commands.h"
#include "weft/cli/onnx_source.h"
#include "weft/cli/progress.h"
#include "weft/support/status.h"

namespace weft::cli {
namespace {

struct Arguments {
  std::vector<std::string> folders;
  std::string device;
  OnnxSource source;
};

absl::Status CheckCases(const Arguments& arguments) {
  WEFT_ASSIGN_OR_RETURN(const opencl::DeviceInfo info, opencl::FindDevice(arguments.device));
  WEFT_ASSIGN_OR_RETURN(const OnnxOptions options, arguments.source.Options(&info));
  WEFT_ASSIGN_OR_RETURN(const std::shared_ptr<opencl::Device> device, opencl::Device::Open(info));
  size_t failed = 0;
  std::string causes;
  for (const std::string& folder : arguments.folders) {
    const absl::StatusOr<CaseResult> result = [&] {
      const Progress progress("Checking " + folder);
      return RunCase(folder, device, options);
    }();
    if (result.ok()) {
      std::cout << absl::StrFormat("ok    %s: %d data sets, worst error %.2g\n", folder,
                                   result->data_sets, result->worst_error);
    } else {
      std::cout << "FAIL  " << folder << ": " << result.status().message() << "\n";
      if (failed++ == 0) causes = absl::StrCat(folder, ": ", result.status().message());
    }
    std::cout.flush();
  }
  std::cout << arguments.folders.size() - failed << " passed, " << failed << " failed\n"
            << std::flush;
  return failed == 0 ? absl::OkStatus() : Invalid(failed == 1 ? "" : "the first failure: ", causes);
}

}  // namespace

Command CheckCommand() {
  const auto arguments = std::make_shared<Arguments>();
  Command command = {"check",
                     "Runs cases in ONNX's test-data layout, and compares their outputs.",
                     "weft check testing/cases/models/*",
                     {{"CASE_DIR", "DIR", "Holds model.onnx and test_data_set_* folders",
                       &arguments->folders, true},
                      DeviceFlag(arguments->device)},
                     [arguments] { return CheckCases(*arguments); }};
  arguments->source.AddFlags(command.flags);
  std::erase_if(command.flags, [](const Flag& flag) {
    return flag.name == "--const";
  });  // Data sets give every input.
  return command;
}

}  // namespace weft::cli
