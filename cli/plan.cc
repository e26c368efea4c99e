
#include <cmath>
#include <filesystem>
#include <iostream>

#include "absl/strings/numbers.h"
#include "weft/cli/commands.h"
#include "weft/cli/progress.h"
#include "weft/planner/concrete.h"
#include "weft/planner/csv.h"
#include "weft/planner/packer.h"
#include "weft/planner/page.h"
#include "weft/planner/pieces.h"
#include "weft/support/file.h"
#include "weft/support/path.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/support/system.h"

namespace weft::cli {
namespace {

struct Arguments {
  std::string buffers;
  std::string capacity;
  double time_limit = 5;
  std::string output;
  std::string html;
};

absl::StatusOr<planner::Placement> Search(const std::vector<planner::Buffer>& buffers,
                                          const planner::PackOptions& options) {
  const Progress progress("Packing");
  return Pack(buffers, options);
}

// Neither need exist yet.
bool IsOneFile(const std::string& a, const std::string& b) {
  std::error_code ignored;
  const auto whole = [&](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(ToPath(path), ignored),
                                             ignored);
  };
  return !b.empty() && !whole(a).empty() && whole(a) == whole(b);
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
  if (!arguments.html.empty() && IsOneFile(arguments.html, arguments.output))
    return UsageError("--html and --output name the same file");
  WEFT_ASSIGN_OR_RETURN(const SharedBytes file, ReadFile(arguments.buffers));
  WEFT_ASSIGN_OR_RETURN(const planner::Table table,
                        Annotate(planner::ParseCsv(file.view), arguments.buffers));
  if (table.totals_line > 0)
    std::cerr << "weft: note: line " << table.totals_line << " holds totals, and is no buffer\n";
  WEFT_RETURN_IF_ERROR(InputGuard::Allows(arguments.html));
  // The result may replace the problem if it has all that that had.
  if (!table.has_title && table.totals_line == 0) InputGuard::Release(arguments.buffers);
  WEFT_RETURN_IF_ERROR(InputGuard::Allows(arguments.output));

  const std::vector<planner::Buffer>& buffers = table.buffers;
  options.constraints = table.constraints;
  WEFT_ASSIGN_OR_RETURN(const planner::Placement placement,
                        Annotate(Search(buffers, options), arguments.buffers));
  const std::vector<int64_t> sizes = ConstantSizes(buffers);
  WEFT_RETURN_IF_ERROR(
      CheckOverlaps(buffers, CutIntoPieces(buffers, sizes, table.constraints), placement.offsets));
  const int64_t least = LowerBound(buffers, sizes, table.constraints);

  const std::string csv = FormatCsv(table, placement.offsets);
  const bool to_file = !arguments.output.empty();
  if (to_file) WEFT_RETURN_IF_ERROR(WriteFileAtomically(arguments.output, {csv}));
  if (!to_file) std::cout << (sys::IsTerminal(stdout) ? Printable(csv, "\n") : csv);
  (to_file ? std::cout : std::cerr) << buffers.size() << " buffers in " << placement.total()
                                    << " bytes; the lower bound is " << least << "\n";
  if (!arguments.html.empty()) {
    WEFT_ASSIGN_OR_RETURN(
        const std::string page,
        PlacementPage(buffers, placement, ToPath(arguments.buffers).filename().string(),
                      table.constraints));
    WEFT_RETURN_IF_ERROR(WriteFileAtomically(arguments.html, {page}));
  }
  if (!limited || placement.total() <= options.capacity) return absl::OkStatus();
  return Invalid("the best placement takes ", placement.total(), " bytes, above the capacity of ",
                 options.capacity, least > options.capacity ? "; no placement is that low" : "");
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
        &arguments->output},
       {"--html", "FILE", "Writes a page that draws the placement", &arguments->html}},
      [arguments] { return PlanBuffers(*arguments); }};
}

}  // namespace weft::cli
