#include "weft/opencl/queue.h"

#include "weft/opencl/queue_access.h"
#include "weft/testing/status_matchers.h"
#include "weft/testing/test_device.h"

namespace weft::opencl {
namespace {

constexpr const char* kSource = R"(
__kernel void count(__global int* out, int items) {
  const size_t i = get_global_id(0);
  if (i < items) out[i] += (int)i;
})";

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

}  // namespace
}  // namespace weft::opencl
