#include <algorithm>
#include <iostream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "weft/cli/arguments.h"
#include "weft/cli/commands.h"
#include "weft/cli/json.h"
#include "weft/cli/onnx_source.h"
#include "weft/cli/progress.h"
#include "weft/harness/measure.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft::cli {
namespace {

struct Arguments {
  std::string model;
  std::vector<std::string> shapes;
  std::vector<std::string> inputs;
  int runs = 20;
  bool profile = false;
  bool json = false;
  std::string device;
  std::string prebuilt;
  OnnxSource source;
};

// In billions each second.
double Rate(int64_t count, double milliseconds) {
  return milliseconds > 0 ? static_cast<double>(count) / milliseconds * 1e-6 : 0;
}

Json ToJson(const Measurement& m) {
  Json json = {{"dims", m.dims},
               {"first_ms", m.first_ms},
               {"median_ms", m.median_ms},
               {"kernel_launches", m.kernel_launches},
               {"kernel_builds", m.kernel_builds},
               {"device_allocations", m.device_allocations},
               {"arena_bytes", m.arena_bytes}};
  for (const Measurement::Step& step : m.steps) {
    Json nodes = Json::array();
    for (const auto& [name, op] : step.nodes) nodes.push_back({{"name", name}, {"op", op}});
    json["profile"].push_back({{"kernel", step.kernel},
                               {"nodes", nodes},
                               {"computes", step.label},
                               {"median_ms", step.median_ms},
                               {"gflop_per_s", Rate(step.flops, step.median_ms)},
                               {"gb_per_s", Rate(step.bytes, step.median_ms)}});
  }
  return json;
}

std::string NamesOf(const Measurement::Step& step) {
  if (step.nodes.empty()) return step.label;
  return absl::StrJoin(step.nodes, ", ", [](std::string* out, const StepList::Node& node) {
    absl::StrAppend(out, node.name, " (", node.op, ")");
  });
}

void Print(const Measurement& m) {
  std::cout << absl::StrFormat(
      "%s: first %.2f ms, median %.2f ms, %d launches, %d builds, %d allocations, arena %d B\n",
      m.dims.empty() ? "static" : Printable(ToString(m.dims)), m.first_ms, m.median_ms,
      m.kernel_launches, m.kernel_builds, m.device_allocations, m.arena_bytes);
  if (m.steps.empty()) return;
  std::cout << "  step  kernel                ms  GFLOP/s    GB/s  nodes\n";
  for (const Measurement::Step& step : m.steps) {
    std::cout << absl::StrFormat("  %4d  %-15s %8.3f %8.1f %7.1f  %s\n", &step - m.steps.data(),
                                 step.kernel, step.median_ms, Rate(step.flops, step.median_ms),
                                 Rate(step.bytes, step.median_ms), Printable(NamesOf(step)));
  }
}

absl::Status Bench(Arguments arguments) {
  if (arguments.runs < 1) return UsageError("--runs must be at least 1");
  WEFT_ASSIGN_OR_RETURN(std::vector<Bindings> shapes,
                        ParseShapes(arguments.shapes, arguments.inputs));
  const Stopwatch load;
  WEFT_ASSIGN_OR_RETURN(Opened opened, OpenForDevice(arguments.source, arguments.model,
                                                     arguments.device, &arguments.inputs));
  WEFT_ASSIGN_OR_RETURN(const std::optional<NamedTensors> given,
                        SettleShapes(arguments.source, arguments.inputs, opened.program, shapes));
  opened.prebuilt = arguments.prebuilt;
  WEFT_ASSIGN_OR_RETURN(Session session,
                        StartSession(std::move(opened), {.profile = arguments.profile}));
  const double load_ms = load.milliseconds();
  const opencl::Device& device = session.model().device();
  const bool built = device.counters().source_builds > 0;

  Json json = {{"device", device.info().name},
               {"load_ms", load_ms},
               {"built_from_source", built},
               {"shapes", Json::array()}};
  if (!arguments.json) {
    std::cout << absl::StrFormat("%s: loaded in %.0f ms, kernels from %s\n", device.info().name,
                                 load_ms, built ? "source" : "binaries");
  }
  for (const Bindings& dims : shapes) {
    const absl::StatusOr<Measurement> measurement = [&] {
      const Progress progress("Running " + ToString(dims));
      return Measure(session, dims, arguments.runs, given ? &*given : nullptr);
    }();
    WEFT_RETURN_IF_ERROR(measurement.status());
    json["shapes"].push_back(ToJson(*measurement));
    if (!arguments.json) Print(*measurement);
  }
  if (arguments.json) PrintJson(json);
  return absl::OkStatus();
}

}  // namespace

Command BenchCommand() {
  const auto arguments = std::make_shared<Arguments>();
  Command command = {
      "bench",
      "Times a model at several shapes, in one session.",
      "weft bench model.weft --shape batch=1,seq=16 --shape batch=1,seq=128",
      {{"MODEL", "FILE", "A .weft or ONNX model", &arguments->model, true},
       {"--shape", "NAME=N,...", "A size for every dim; may be repeated", &arguments->shapes},
       {"--input", "NAME=FILE", "One for each input, in place of --shape and made-up values",
        &arguments->inputs},
       {"--runs", "N", "Runs at each shape, after the first", &arguments->runs},
       {"--profile", "", "Adds the time of each step, and its nodes", &arguments->profile},
       {"--json", "", "Prints JSON", &arguments->json},
       PrebuiltFlag(arguments->prebuilt),
       DeviceFlag(arguments->device)},
      [arguments] { return Bench(*arguments); }};
  arguments->source.AddFlags(command.flags);
  return command;
}

}  // namespace weft::cli
