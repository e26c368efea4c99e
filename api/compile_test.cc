#include "weft/api/compile.h"

#include "weft/compiler/pipeline.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(ChooseTargetTest, GoesByTypeAndName) {
  const auto target = [](opencl::DeviceInfo::Type type, const std::string& name) {
    const opencl::DeviceInfo device = {.type = type, .name = name};
    return ChooseTarget({}, &device).target;
  };
  using enum opencl::DeviceInfo::Type;
  EXPECT_EQ(target(kCpu, "pthread"), "cpu");
  EXPECT_EQ(target(kGpu, "QUALCOMM Adreno(TM) 740"), "adreno");
  EXPECT_EQ(target(kGpu, "Mali-G78 r1p1"), "mali");
  EXPECT_EQ(target(kGpu, "FD740"), "adreno");
  EXPECT_EQ(target(kGpu, "QUALCOMM"), "adreno");
  EXPECT_EQ(target(kGpu, "NVIDIA H100"), "gpu");
}

TEST(ChooseTargetTest, FitsTheProfileToTheDevice) {
  opencl::DeviceInfo device = {.type = opencl::DeviceInfo::Type::kGpu,
                               .compute_units = 132,
                               .max_work_group_size = 1024,
                               .local_memory = 48 << 10};
  const Profile large = ProfileFor(ChooseTarget({}, &device)).value();
  EXPECT_GT(large.least_work_items, ProfileFor({"gpu"}).value().least_work_items);
  EXPECT_TRUE(large.cooperative);
  device.max_work_group_size = 48;
  device.local_memory = 1024;
  const Profile small = ProfileFor(ChooseTarget({}, &device)).value();
  EXPECT_EQ(small.work_group_size, 32);
  EXPECT_FALSE(small.cooperative || small.local_depth > 0 || small.least_work_items > 0);
}

}  // namespace
}  // namespace weft
