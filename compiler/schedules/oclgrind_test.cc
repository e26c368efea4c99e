// Runs beside schedules_test.cc on Oclgrind, and fails any test during which it reports a fault.
#include <cstdlib>
#include <utility>

#include "weft/support/file.h"
#include "weft/testing/device.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

std::string LogPath() { return testing::TempDir() + "oclgrind.log"; }

// What has been logged since the last call.
std::string NewReports() {
  static size_t seen = 0;
  const absl::StatusOr<SharedBytes> log = ReadFile(LogPath());
  if (!log.ok()) return "";
  return std::string(log->view.substr(std::exchange(seen, log->view.size())));
}

class ReportListener : public testing::EmptyTestEventListener {
  void OnTestProgramStart(const testing::UnitTest& /*tests*/) override {
    setenv("OCLGRIND_LOG", LogPath().c_str(), 1);
    // The simulator lacks, or gets wrong, some of the vector instructions that its optimiser makes.
    setenv("OCLGRIND_BUILD_OPTIONS", "-cl-opt-disable", 1);
    for (const char* check : {"OCLGRIND_CHECK_API", "OCLGRIND_DATA_RACES"}) setenv(check, "1", 1);
  }
  void OnTestEnd(const testing::TestInfo& /*test*/) override {
    EXPECT_EQ(NewReports().substr(0, 2000), "");
  }
};

const bool kListening =
    (testing::UnitTest::GetInstance()->listeners().Append(new ReportListener), true);

std::string ReportsOfPlanted(const std::string& fault) {
  Program program = CompileText("func(%x: f32[n]) { %y = exp(%x) return %y }", "gpu").value();
  std::string& source = program.kernels.kernels[0].source;
  source.insert(source.rfind('}'), fault);
  EXPECT_OK(
      StartSession(program).value().Run({{"x", HostTensor::Zeros(DType::kF32, {64}).value()}}));
  return NewReports();
}

TEST(OclgrindTest, ReportsPlantedFaults) {
  EXPECT_THAT(ReportsOfPlanted("if (position == 0) t0[100000] = 1;"),
              testing::HasSubstr("Invalid write"));
  EXPECT_THAT(ReportsOfPlanted("t0[0] = position;"), testing::HasSubstr("data race"));
}

}  // namespace
}  // namespace weft
