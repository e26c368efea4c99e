#include "weft/runtime/loaded_program.h"

#include "weft/runtime/sample_programs.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(LoadedProgramTest, RegionsShareOneBuildAndTheirWeights) {
  Program program = LoopProgram();
  program.regions.resize(3, program.regions[0]);
  const int64_t builds = TestDevice()->counters().source_builds;
  ASSERT_OK_AND_ASSIGN(const auto model, LoadedProgram::Load(TestDevice(), program));
  EXPECT_EQ(TestDevice()->counters().source_builds, builds + 1);
  EXPECT_EQ(LoadedProgram::Of(*model).main(0).weights().value()->bytes(), 16384);
  EXPECT_EQ(LoadedProgram::Of(*model).main(2).weights().value()->bytes(), 0);
}

TEST(LoadedProgramTest, ADeviceWithoutImagesBuildsOnlyTheFallback) {
  Program program = ChainProgram(2);
  auto& [main, fallback] = program.regions[0];
  fallback = main;
  program.kernels.kernels.push_back({"on_images", "this does not build"});
  main.steps[0].kernel = 1;
  opencl::DeviceInfo plain = TestDevice()->info();
  plain.images = false;
  EXPECT_OK(LoadedProgram::Load(opencl::Device::Open(plain, {}).value(), program));
  EXPECT_THAT(LoadedProgram::Load(TestDevice(), program), FailsWith("clBuildProgram"));
}

TEST(LoadedProgramTest, NamesAFeatureThatTheDeviceLacks) {
  opencl::DeviceInfo poor = TestDevice()->info();
  poor.fp64 = poor.int64 = false;
  poor.max_argument_bytes = 32;
  const auto device = opencl::Device::Open(poor, {}).value();
  EXPECT_THAT(LoadedProgram::Load(device, LookupProgram()), FailsWith("64-bit integers"));
  Program program = ChainProgram(1);
  EXPECT_THAT(LoadedProgram::Load(device, program), FailsWith("44 bytes of arguments"));
  program.kernels.kernels[0].needs_fp64 = true;
  EXPECT_THAT(LoadedProgram::Load(device, program), FailsWith("float64"));
}

}  // namespace
}  // namespace weft
