#include "weft/testing/growth.h"

#include <cmath>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"

namespace weft {
namespace {

// Passes results on to the reporter that the flags ask for.
class GrowthReporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override { return display_->ReportContext(context); }

  void ReportRuns(const std::vector<Run>& runs) override {
    display_->ReportRuns(runs);
    for (const Run& run : runs) {
      if (run.run_type != Run::RT_Iteration || run.run_name.args.empty() || run.iterations == 0)
        continue;
      times_[run.run_name.function_name][std::stod(run.run_name.args)] = run.GetAdjustedRealTime();
    }
  }

  void Finalize() override {
    display_->Finalize();
    for (const auto& [name, by_size] : times_) {
      if (by_size.size() != 2) continue;
      const auto& [small, before] = *by_size.begin();
      const auto& [large, after] = *by_size.rbegin();
      if (large != kGrowthFactor * small) continue;
      std::cerr << absl::StrFormat("%-32s %5.1f times the time at %d times the size: n^%.2f\n",
                                   name, after / before, kGrowthFactor,
                                   std::log(after / before) / std::log(kGrowthFactor));
    }
  }

 private:
  benchmark::BenchmarkReporter* display_ = benchmark::CreateDefaultDisplayReporter();
  std::map<std::string, std::map<double, double>> times_;
};

}  // namespace
}  // namespace weft

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  weft::GrowthReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  benchmark::Shutdown();
}
