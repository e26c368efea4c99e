#include "weft/api/compile.h"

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
  EXPECT_EQ(target(kGpu, "NVIDIA H100"), "gpu");
}

}  // namespace
}  // namespace weft
