#include <filesystem>

#include "weft/opencl/binary_cache.h"
#include "weft/opencl/driver.h"
#include "weft/opencl/queue.h"
#include "weft/opencl/queue_access.h"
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

TEST(DriverTest, SaysWhyALibraryWillNotDo) {
  EXPECT_THAT(LoadDriver("libNoSuchOpenCL.so"), FailsWith("libNoSuchOpenCL.so"));
  EXPECT_THAT(LoadDriver("libm.so.6"), FailsWith("is not OpenCL 1.2"));
}

TEST(ChooseDeviceTest, GoesByPositionNameOrType) {
  const std::vector<DeviceInfo> devices = {{.type = DeviceInfo::Type::kCpu, .name = "Ryzen 7"},
                                           {.type = DeviceInfo::Type::kGpu, .name = "Adreno 740"}};
  EXPECT_EQ(ChooseDevice(devices, "")->name, "Adreno 740");
  EXPECT_EQ(ChooseDevice({devices[0]}, "")->name, "Ryzen 7");
  EXPECT_EQ(ChooseDevice(devices, "0")->name, "Ryzen 7");
  EXPECT_EQ(ChooseDevice(devices, "ryzen")->name, "Ryzen 7");
  EXPECT_EQ(ChooseDevice(devices, "740")->name, "Adreno 740");
  EXPECT_THAT(ChooseDevice(devices, "7"), FailsWith("the devices are 0: Ryzen 7, 1: Adreno 740"));
}

TEST(GlobalSizeTest, CoversTheItemsWithSmallSides) {
  for (const int group : {1, 64, 256}) {
    for (const int64_t items : {0, 1, 65534, 65535, 65536, 1000003, INT32_MAX}) {
      const auto [x, y] = GlobalSize(items, group);
      EXPECT_GE(x * y, std::max<int64_t>(items, 1));
      EXPECT_LE(x * y, items + y * group);
      EXPECT_EQ(x % group, 0);
      EXPECT_LT(std::max(x, y), 65535);
    }
  }
}

TEST(QueueTest, RunsEachItemOnceAndTimesIt) {
  Device& device = *TestDevice();
  ASSERT_OK_AND_ASSIGN(const Module module, device.Build(kSource));
  ASSERT_OK_AND_ASSIGN(Kernel kernel, device.CreateKernel(module, "count", 16));
  ASSERT_OK_AND_ASSIGN(Queue queue, Queue::Create(device, /*profiling=*/true));
  constexpr int64_t kItems = 300007;
  ASSERT_OK_AND_ASSIGN(const Buffer buffer, device.Allocate(4 * kItems));
  ASSERT_OK(kernel.SetArgument(0, buffer.get()));
  ASSERT_OK(kernel.SetArgument(1, int32_t{kItems}));
  std::vector<int32_t> out(kItems);
  Event event;
  ASSERT_OK(queue.Fill(buffer.get(), 0, 4 * kItems, 0));
  ASSERT_OK(queue.Launch(kernel, kItems, 16, &event));
  ASSERT_OK(queue.Read(buffer.get(), 0, 4 * kItems, out.data()));
  ASSERT_OK(queue.Finish());
  for (int i = 0; i < kItems; ++i) ASSERT_EQ(out[i], i);
  EXPECT_GT(queue.Milliseconds(event).value(), 0);
  EXPECT_THAT(device.CreateKernel(module, "count", 1 << 20),
              FailsWith("needs work-groups of 1048576"));
}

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

TEST(BinaryCacheTest, EvictsOnlyItsOwnFiles) {
  const std::string folder = testing::TempDir() + "shared";
  std::filesystem::create_directories(folder);
  const std::string mine = folder + "/" + BinaryCache::Key({"mine"}) + ".bin";
  ASSERT_OK(WriteFileAtomically(mine, {std::string(5000, 'x')}));
  const BinaryCache cache({folder, 3000});
  for (const char* key : {"a", "b", "c"})
    cache.Store(BinaryCache::Key({key}), std::string(2000, 'y'));
  EXPECT_TRUE(std::filesystem::exists(mine));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 2);
}

}  // namespace
}  // namespace weft::opencl
