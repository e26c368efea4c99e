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

// Each work-group stores its ids in reverse, which takes local memory and the right groups.
constexpr const char* kMirror = R"(
__kernel void mirror(__global int* out, __local int* a, __local int* b, int4 n) {
  const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  const int size = get_local_size(0) * get_local_size(1) * get_local_size(2);
  const int i = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) +
                get_local_id(0);
  a[i] = x + 100 * y;
  b[i] = 10000 * z;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (x < n.x && y < n.y && z < n.z) out[(z * n.y + y) * n.x + x] = a[size - 1 - i] + b[size - 1 - i];
})";

TEST(QueueTest, LaunchesWorkGroupsInThreeDimensionsWithLocalMemory) {
  Device& device = *TestDevice();
  ASSERT_OK_AND_ASSIGN(Kernel kernel, device.BuildKernel(kMirror, "mirror"));
  ASSERT_OK_AND_ASSIGN(Queue queue, Queue::Create(device));
  std::vector<int32_t> out(size_t{7} * 5 * 3);
  ASSERT_OK_AND_ASSIGN(const Buffer buffer, device.Allocate(4 * std::ssize(out)));
  EXPECT_THAT(queue.Launch(kernel, {7, 5, 3}, {4, 3, 2}), FailsWith("kernel mirror"));
  ASSERT_OK(queue.LaunchWith(kernel, {7, 5, 3}, {4, 3, 2}, buffer, LocalMemory{96}, LocalMemory{96},
                             cl_int4{{7, 5, 3}}));
  ASSERT_OK(queue.Launch(kernel, {7, 0}, {1, 1}));
  ASSERT_OK(queue.Read(buffer.get(), 0, 4 * std::ssize(out), out.data()));
  ASSERT_OK(queue.Finish());
  const auto mirrored = [](int id, int size) { return id / size * size + size - 1 - id % size; };
  for (int i = 0; i < std::ssize(out); ++i)
    ASSERT_EQ(out[i],
              mirrored(i % 7, 4) + 100 * mirrored(i / 7 % 5, 3) + 10000 * mirrored(i / 35, 2));

  EXPECT_THAT(queue.Launch(kernel, {4, -1}), FailsWith("over 4 x -1 x 1 work-items"));
  EXPECT_THAT(queue.Launch(kernel, {4, 4}, {0, 4}), FailsWith("work-groups of 0 x 4 x 1"));
  EXPECT_THAT(queue.Launch(kernel, {4, 4}, {1024, 1024}), FailsWith("they can have from 1 to"));
  EXPECT_THAT(kernel.SetArgument(4, 0), FailsWith("argument 4 of kernel mirror"));
  const int64_t all = device.info().local_memory;
  EXPECT_THAT(kernel.SetArgument(1, LocalMemory{all + 1}), FailsWith("bytes of local memory"));
  ASSERT_OK(kernel.SetArguments(buffer, LocalMemory{all / 4 * 3}, LocalMemory{all / 2}));
  EXPECT_THAT(queue.Launch(kernel, {4, 4}, {2, 2}), FailsWith("bytes of local memory"));
}

TEST(QueueTest, WritesAndReadsImagesAndTheirRegions) {
  Device& device = *TestDevice();
  ASSERT_OK_AND_ASSIGN(Kernel kernel, device.BuildKernel(R"(
    __kernel void swap(__read_only image2d_t in, __write_only image2d_t out) {
      const int2 at = (int2)(get_global_id(0), get_global_id(1));
      write_imageui(out, at.yx, read_imageui(in, at));
    })",
                                                         "swap"));
  ASSERT_OK_AND_ASSIGN(Queue queue, Queue::Create(device));
  const cl_image_format bytes = {CL_RGBA, CL_UNSIGNED_INT8};
  ASSERT_OK_AND_ASSIGN(const Buffer in, device.CreateImage(bytes, 3, 2));
  ASSERT_OK_AND_ASSIGN(const Buffer out, device.CreateImage(bytes, 2, 3));
  const std::vector<uint32_t> texels = {1, 2, 3, 4, 5, 6};
  const std::vector<uint32_t> column = {0x11223344, 0x55667788};
  std::vector<uint32_t> whole(6);
  std::vector<uint32_t> part(2);
  ASSERT_OK(queue.WriteImage(in.get(), 24, texels.data()));
  ASSERT_OK(queue.WriteImage(in.get(), 8, column.data(), ImageRegion{2, 0, 1, 2}));
  ASSERT_OK(kernel.SetArguments(in, out));
  ASSERT_OK(queue.Launch(kernel, {3, 2}));
  ASSERT_OK(queue.ReadImage(out.get(), 24, whole.data()));
  ASSERT_OK(queue.ReadImage(out.get(), 8, part.data(), ImageRegion{1, 0, 1, 2}));
  ASSERT_OK(queue.Finish());
  EXPECT_THAT(whole, testing::ElementsAre(1, 4, 2, 5, column[0], column[1]));
  EXPECT_THAT(part, testing::ElementsAre(4, 5));

  EXPECT_THAT(queue.ReadImage(out.get(), 8, part.data()), FailsWith("6 texels take 24 bytes"));
  EXPECT_THAT(queue.ReadImage(out.get(), 8, part.data(), ImageRegion{1, 0, 2, 1}),
              FailsWith("is not within an image 2 wide and 3 high"));
  EXPECT_THAT(queue.ReadImage(device.Allocate(8)->get(), 8, part.data()),
              FailsWith("not an image"));
  EXPECT_THAT(device.CreateImage(cl_image_format{}, 1, 1),
              FailsWith("cannot make an image of 1 x 1"));
  EXPECT_THAT(device.CreateImage(bytes, -1, 1), FailsWith("cannot make an image of"));
}

}  // namespace
}  // namespace weft::opencl
