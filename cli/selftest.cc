#include "weft/harness/selftest.h"

#include <iostream>

#include "absl/strings/str_format.h"
#include "weft/cli/commands.h"
#include "weft/cli/device_json.h"
#include "weft/cli/model_source.h"
#include "weft/harness/peaks.h"
#include "weft/support/file.h"
#include "weft/support/status.h"
#include "weft/support/version.h"

namespace weft::cli {

namespace {

struct Arguments {
  std::string report;
  std::string device;
  std::string target = "auto";
};

// Prints a line on the model, and returns the same as JSON.
Json Report(const BuiltInModel& model, bool fp16, const ModelResult& result, const Peaks& peaks) {
  const char* precision = fp16 ? "fp16" : "fp32";
  Json json = {{"model", model.name}, {"precision", precision}, {"passed", result.error.ok()}};
  std::string line =
      absl::StrFormat("%-5s %-23s %s", result.error.ok() ? "ok" : "FAIL", model.name, precision);
  if (!result.error.ok()) {
    json["message"] = std::string(result.error.status().message());
    absl::StrAppend(&line, "  ", Printable(result.error.status().message(), "\n"));
  } else {
    json["error"] = *result.error;
    absl::StrAppendFormat(&line, "  error %.0e", *result.error);
  }
  if (result.milliseconds && *result.milliseconds > 0) {
    const bool by_bytes = model.bytes > 0;
    const int64_t work = by_bytes ? model.bytes / (fp16 ? 2 : 1) : model.flops;
    const double rate = static_cast<double>(work) / *result.milliseconds * 1e-6;
    const double share = rate / (by_bytes ? peaks.gb_per_s : peaks.gflop_per_s);
    json.update({{"ms", *result.milliseconds},
                 {by_bytes ? "gb_per_s" : "gflop_per_s", rate},
                 {"of_peak", share}});
    absl::StrAppendFormat(&line, "  %8.3f ms %9.1f %-7s %3.0f%% of the peak", *result.milliseconds,
                          rate, by_bytes ? "GB/s" : "GFLOP/s", 100 * share);
  }
  std::cout << line << "\n" << std::flush;
  return json;
}

absl::Status SelfTest(const Arguments& arguments) {
  WEFT_ASSIGN_OR_RETURN(const opencl::DeviceInfo info, opencl::FindDevice(arguments.device));
  // With no cache, since the driver's compiler is under test too.
  WEFT_ASSIGN_OR_RETURN(const auto device, opencl::Device::Open(info, {}));
  CompileOptions options = ChooseTarget({arguments.target}, &info);
  std::cout << absl::StrFormat("weft %s, target %s, on %s (%s, driver %s)\n", kVersion,
                               options.target, Printable(info.name), Name(info.type),
                               Printable(info.driver_version));
  WEFT_ASSIGN_OR_RETURN(const Peaks peaks, Annotate(MeasurePeaks(*device), "measuring the peaks"));
  std::cout << absl::StrFormat("peaks: %.1f GFLOP/s, %.1f GB/s\n", peaks.gflop_per_s,
                               peaks.gb_per_s);

  Json report = {{"weft", kVersion},
                 {"device", DeviceJson(info)},
                 {"target", options.target},
                 {"peak_gflop_per_s", peaks.gflop_per_s},
                 {"peak_gb_per_s", peaks.gb_per_s}};
  int failed = 0;
  for (const BuiltInModel& model : BuiltInModels(info.max_allocation / 2)) {
    for (const bool fp16 : {false, true}) {
      options.fp16 = fp16;
      const ModelResult result = TestModel(device, model, options);
      report["models"].push_back(Report(model, fp16, result, peaks));
      failed += result.error.ok() ? 0 : 1;
    }
  }
  std::cout << std::ssize(report["models"]) - failed << " passed, " << failed << " failed\n";
  if (!arguments.report.empty()) {
    const std::string text = report.dump(2, ' ', true, Json::error_handler_t::replace);
    WEFT_RETURN_IF_ERROR(WriteFileAtomically(arguments.report, {text, "\n"}));
  }
  return failed == 0 ? absl::OkStatus()
                     : absl::InternalError("this device fails some of the models");
}

}  // namespace

Command SelfTestCommand() {
  const auto arguments = std::make_shared<Arguments>();
  return {"selftest",
          "Checks a device on built-in models, and times it against its peaks.",
          "weft selftest --json report.json",
          {{"--json", "FILE", "Also writes the report there, to send with a question",
            &arguments->report},
           {"--target",
            "NAME",
            "The profile to test",
            &arguments->target,
            false,
            {"auto", "cpu", "gpu", "adreno", "mali"}},
           DeviceFlag(arguments->device)},
          [arguments] { return SelfTest(*arguments); }};
}

}  // namespace weft::cli
