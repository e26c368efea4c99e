#include "weft/opencl/device_info.h"

#include "weft/testing/status_matchers.h"

namespace weft::opencl {
namespace {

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

}  // namespace
}  // namespace weft::opencl
