#include <cmath>
#include <iostream>

#include "absl/strings/numbers.h"
#include "weft/cli/commands.h"
#include "weft/cli/progress.h"
#include "weft/planner/csv.h"
#include "weft/planner/packer.h"
#include "weft/planner/planner.h"
#include "weft/planner/validator.h"
#include "weft/support/file.h"
#include "weft/support/status.h"

namespace weft::cli {
namespace {

struct Arguments {
  std::string buffers;
  std::string capacity;
  double time_limit = 5;
  std::string output;
};

absl::StatusOr<planner::Placement> Search(const std::vector<planner::Buffer>& buffers,
                                          const planner::PackOptions& options) {
  const Progress progress("Packing");
  return Pack(buffers, options);
}

absl::Status PlanBuffers(const Arguments& arguments) {
  planner::PackOptions options = {.time_limit =
                                      std::chrono::duration<double>(arguments.time_limit)};
  const bool limited = !arguments.capacity.empty();
  if (limited &&
      (!absl::SimpleAtoi(arguments.capacity, &options.capacity) || options.capacity < 0)) {
    return UsageError("--capacity must be a whole number of bytes");
  }
  if (std::isnan(arguments.time_limit) || arguments.time_limit < 0)
    return UsageError("--time-limit must be at least 0");
  WEFT_ASSIGN_OR_RETURN(const SharedBytes file, MapFile(arguments.buffers));
  WEFT_ASSIGN_OR_RETURN(const auto buffers,
                        Annotate(planner::ParseCsv(file.view), arguments.buffers));
  WEFT_ASSIGN_OR_RETURN(const planner::Placement placement,
                        Annotate(Search(buffers, options), arguments.buffers));
  WEFT_RETURN_IF_ERROR(ValidatePlacement(buffers, {}, placement));
  WEFT_ASSIGN_OR_RETURN(const int64_t least, PeakLiveBytes(buffers, {}));

  const std::string csv = FormatCsv(buffers, placement.offsets);
  const bool to_file = !arguments.output.empty();
  if (to_file) WEFT_RETURN_IF_ERROR(WriteFileAtomically(arguments.output, {csv}));
  if (!to_file) std::cout << csv;
  (to_file ? std::cout : std::cerr) << buffers.size() << " buffers in " << placement.total()
                                    << " bytes; the lower bound is " << least << "\n";
  if (!limited || placement.total() <= options.capacity) return absl::OkStatus();
  return Invalid("the best placement takes ", placement.total(), " bytes, above the capacity of ",
                 options.capacity,
                 least > options.capacity ? "; more than that is live at once" : "");
}

}  // namespace

Command PlanCommand() {
  const auto arguments = std::make_shared<Arguments>();
  return {
      "plan",
      "Packs buffers with known sizes and lives into as little memory as it can.",
      "weft plan buffers.csv --capacity 1048576 -o placed.csv",
      {{"BUFFERS", "FILE", "CSV with the columns id, lower, upper and size", &arguments->buffers,
        true},
       {"--capacity", "BYTES", "Stops at this height, and fails above it", &arguments->capacity},
       {"--time-limit", "SECONDS", "Stops searching after this long", &arguments->time_limit},
       {"-o,--output", "FILE", "Gets the CSV with an offset column; the default is standard output",
        &arguments->output}},
      [arguments] { return PlanBuffers(*arguments); }};
}

}  // namespace weft::cli
