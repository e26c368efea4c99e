#include "weft/opencl/device.h"

#include <filesystem>

#include "weft/opencl/binary_cache.h"
#include "weft/support/file.h"
#include "weft/testing/status_matchers.h"
#include "weft/testing/test_device.h"

namespace weft::opencl {
namespace {

constexpr const char* kSource = R"(
__kernel void count(__global int* out, int items) {
  const size_t i = get_global_id(0);
  if (i < items) out[i] += (int)i;
})";

TEST(DeviceTest, AFailedBuildHasTheLog) {
  EXPECT_THAT(TestDevice()->Build("__kernel void k() { undeclared_thing = 1; }"),
              FailsWith("undeclared_thing"));
}

TEST(DeviceTest, CachesBinariesAndRebuildsBadOnes) {
  const std::string folder = testing::TempDir() + "cache/nested";
  const auto source_builds = [&](const std::string& source) {
    const std::shared_ptr<Device> device = Device::Open(TestDevice()->info(), {folder}).value();
    Module module = device->Build(source).value();
    device->Cache(module);
    return device->counters().source_builds;
  };
  EXPECT_EQ(source_builds(kSource), 1);
  EXPECT_EQ(source_builds(kSource), 0);
  const std::filesystem::path entry = std::filesystem::directory_iterator(folder)->path();
  std::filesystem::resize_file(entry, std::filesystem::file_size(entry) - 1);
  EXPECT_EQ(source_builds(kSource), 1);
  EXPECT_EQ(source_builds(kSource), 0);
  BinaryCache({folder}).Store(entry.stem(), "whole, but not what the driver wants");
  EXPECT_EQ(source_builds(kSource), 1);
  EXPECT_EQ(source_builds(kSource + std::string("\n")), 1);
}

}  // namespace
}  // namespace weft::opencl
