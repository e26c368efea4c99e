#include "weft/runtime/loaded_kernels.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "weft/runtime/loaded_program.h"
#include "weft/runtime/sample_programs.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Of a chain of three steps, which adds 1 + 2 + 3.
void ExpectRight(const std::shared_ptr<const Model>& model) {
  ASSERT_OK_AND_ASSIGN(Session session, Session::Create(model));
  ASSERT_OK_AND_ASSIGN(const auto outputs,
                       session.Run({{"x", HostTensor::Zeros(DType::kF32, {1, 64}).value()}}));
  EXPECT_THAT(outputs[0].ToDoubles(), testing::Each(6));
}

PrebuiltKernels Prebuild(const Program& program) {
  LoadedKernels kernels(*TestDevice(), program, /*texels_in_buffers=*/false);
  EXPECT_OK(kernels.Build({}, absl::OkStatus));
  return kernels.Export().value();
}

class PrebuiltTest : public testing::Test {
 protected:
  // Returns how many programs it has built from source.
  int64_t Load(LoadOptions options) {
    notices_.clear();
    options.on_notice = [&](const std::string& notice) { notices_.push_back(notice); };
    const auto device = opencl::Device::Open(TestDevice()->info(), {}).value();
    ExpectRight(LoadedProgram::Load(device, ChainProgram(3), nullptr, options).value());
    return device->counters().source_builds;
  }
  void ExpectPassedOver(const std::string& file, const std::string& cause) {
    EXPECT_EQ(Load({.prebuilt_bytes = file}), 1) << cause;
    EXPECT_THAT(notices_, ElementsAre(HasSubstr(cause)));
  }

  const PrebuiltKernels own_ = Prebuild(ChainProgram(3));
  std::vector<std::string> notices_;
};

TEST_F(PrebuiltTest, TakesItsOwnDevicesBinariesAndPassesOverAllOthers) {
  PrebuiltKernels wrong = own_;
  for (auto& [key, binary] : wrong.binaries) binary = "whole, but not what the driver wants";
  const PrebuiltKernels other_device = {"another", own_.driver, wrong.binaries};
  const PrebuiltKernels other_driver = {own_.device, "older", wrong.binaries};
  std::string file = SerializePrebuilt({other_device, other_driver, own_});
  EXPECT_EQ(Load({.prebuilt_bytes = file}), 0);
  EXPECT_THAT(notices_, ElementsAre());

  ExpectPassedOver(SerializePrebuilt({other_device}), "another device");
  ExpectPassedOver(SerializePrebuilt({other_device, other_driver}), "another driver");
  ExpectPassedOver(SerializePrebuilt({Prebuild(LookupProgram())}), "another model");
  ExpectPassedOver(SerializePrebuilt({wrong}), "the driver refuses");
  ExpectPassedOver(file.substr(0, 20), "damaged");
  file[file.size() / 2] ^= 1;
  ExpectPassedOver(file, "damaged");
  EXPECT_EQ(Load({.prebuilt = "missing.kernels"}), 1);
  EXPECT_THAT(notices_, ElementsAre(HasSubstr("missing.kernels: cannot open")));
}

// Each step has a long kernel of its own.
Program LongChain(int steps) {
  Program program = ChainProgram(steps);
  const KernelTable::Kernel sample = program.kernels.kernels[0];
  program.kernels.kernels.clear();
  for (int i = 0; i < steps; ++i) {
    const std::string name = absl::StrCat("step_", i);
    program.kernels.kernels.push_back(
        {name, absl::StrReplaceAll(sample.source, {{sample.name, name}}) + std::string(20000, ' '),
         sample.work_group_size});
    program.regions[0].main.steps[i].kernel = i;
  }
  return program;
}

std::shared_ptr<opencl::Device> DeviceThatBuildsInParts() {
  opencl::DeviceInfo info = TestDevice()->info();
  info.platform = "another";
  return opencl::Device::Open(info, {}).value();
}

TEST(LoadedKernelsTest, BuildsInPartsAndReportsProgress) {
  const auto device = DeviceThatBuildsInParts();
  std::vector<double> reports;
  const auto record = [&](double done) {
    reports.push_back(done);
    return true;
  };
  ExpectRight(LoadedProgram::Load(device, LongChain(3), nullptr, {.on_progress = record}).value());
  EXPECT_EQ(device->counters().source_builds, 3);
  EXPECT_TRUE(std::ranges::is_sorted(reports));
  EXPECT_THAT(reports, testing::IsSupersetOf({0.0, 0.5, 1.0}));
  EXPECT_EQ(reports.back(), 1);
}

TEST(LoadedKernelsTest, StopsWhereItIsTold) {
  for (const double stop : {0.0, 0.6}) {
    const auto device = DeviceThatBuildsInParts();
    int refusals = 0;
    const auto watch = [&](double done) { return (refusals += done >= stop ? 1 : 0) == 0; };
    EXPECT_EQ(
        LoadedProgram::Load(device, LongChain(3), nullptr, {.on_progress = watch}).status().code(),
        absl::StatusCode::kCancelled);
    EXPECT_EQ(refusals, 1);
    EXPECT_EQ(device->counters().source_builds, stop == 0 ? 0 : 3);
  }
}

}  // namespace
}  // namespace weft
