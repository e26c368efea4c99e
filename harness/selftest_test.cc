#include "weft/harness/selftest.h"

#include <algorithm>
#include <set>

#include "weft/compiler/pipeline.h"
#include "weft/harness/peaks.h"
#include "weft/testing/status_matchers.h"
#include "weft/testing/test_device.h"

namespace weft {

namespace {

BuiltInModel Named(const std::string& name) {
  const std::vector<BuiltInModel> models = BuiltInModels(4 << 20);
  return models.at(std::ranges::find(models, name, &BuiltInModel::name) - models.begin());
}

TEST(SelfTestTest, TheModelsUseTheSchedules) {
  std::set<std::string> stems;
  for (const BuiltInModel& model : BuiltInModels(4 << 20)) {
    ASSERT_OK_AND_ASSIGN(const Program program, Compile(model.graph, {"mali"}));
    for (const KernelTable::Kernel& kernel : program.kernels.kernels)
      stems.insert(kernel.name.substr(0, kernel.name.rfind('_')));
  }
  EXPECT_THAT(stems, testing::IsSupersetOf({"attention", "conv", "depthwise", "elementwise",
                                            "matmul", "pack", "pool", "reduce", "scan", "scatter",
                                            "rank", "dots", "merge", "suppress", "fourier",
                                            "winograd_in", "winograd_out"}));
}

TEST(SelfTestTest, ChecksAndTimesAModel) {
  const ModelResult result = TestModel(TestDevice(), Named("matrix-vector product"), {"cpu"});
  EXPECT_OK(result.error);
  EXPECT_TRUE(result.milliseconds.has_value());
}

TEST(SelfTestTest, AFailureIsAResultAndIsNotTimed) {
  opencl::DeviceInfo small = TestDevice()->info();
  small.max_allocation = 1 << 20;
  const ModelResult result =
      TestModel(opencl::Device::Open(small, {}).value(), Named("product"), {"cpu"});
  EXPECT_THAT(result.error, FailsWith("does not fit"));
  EXPECT_FALSE(result.milliseconds.has_value());
}

TEST(SelfTestTest, ThePeaksAreMeasuredWithinASmallDevicesLimits) {
  opencl::DeviceInfo small = TestDevice()->info();
  small.type = opencl::DeviceInfo::Type::kGpu;
  small.max_allocation = 3 << 20;
  ASSERT_OK_AND_ASSIGN(const Peaks peaks, MeasurePeaks(*opencl::Device::Open(small, {}).value()));
  EXPECT_GT(peaks.gflop_per_s, 0);
  EXPECT_GT(peaks.gb_per_s, 0);
}

}  // namespace

}  // namespace weft
