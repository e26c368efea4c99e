#include "weft/runtime/images.h"

#include <cstdlib>

#include "weft/opencl/queue.h"
#include "weft/testing/status_matchers.h"
#include "weft/testing/test_device.h"

namespace weft {
namespace {

// Three textures, of which the first and the last share an allocation and a size.
class ImagePoolTest : public testing::Test {
 protected:
  static opencl::Device& OverBuffers() {
    setenv("WEFT_SHIM_QUIRK", "views", 1);
    return *TestDevice();
  }

  // Returns how many images it made.
  int64_t Fit(int64_t n) {
    const std::vector<ImageSides> sides = {{n, 4}, {2, n}, {n, 4}};
    const int64_t before = device_.counters().images;
    EXPECT_OK(pool_.Fit(list_, {.sides = sides, .images = {sides[0], sides[1]}}));
    opencl::Queue queue = opencl::Queue::Create(device_).value();
    for (int i = 0; i < 3; ++i) {  // A read of the wrong size fails.
      std::vector<char> texels(ShapeOf(DType::kF32, sides[i]).bytes());
      EXPECT_OK(queue.ReadImage(pool_.ImageOf(list_, i), std::ssize(texels), texels.data()));
      EXPECT_OK(queue.Finish());
    }
    return device_.counters().images - before;
  }

  opencl::Device& device_ = OverBuffers();
  const StepList list_ = {.tensors = {{.image = 0}, {.image = 1}, {.image = 0}},
                          .images = {{}, {}}};
  ImagePool pool_{device_};
};

TEST_F(ImagePoolTest, ARecentShapeMakesNoImageEvenAfterTheBuffersHaveGrown) {
  ASSERT_GT(device_.info().image_pitch_alignment, 0);
  EXPECT_EQ(Fit(10), 2);
  EXPECT_EQ(Fit(5), 2);
  EXPECT_EQ(Fit(10), 0);
  EXPECT_GT(Fit(500), 0);
  for (const int64_t n : {5, 10, 500, 5}) EXPECT_EQ(Fit(n), 0) << n;
}

TEST_F(ImagePoolTest, ForgetsTheShapeThatWasUsedLongestAgo) {
  for (size_t i = 0; i < ImagePool::kRecentShapes; ++i) Fit(100 - static_cast<int64_t>(i));
  EXPECT_EQ(Fit(100), 0);
  EXPECT_EQ(Fit(1), 2);
  EXPECT_EQ(Fit(100), 0);
  EXPECT_EQ(Fit(99), 2);
  pool_.Clear();
  EXPECT_EQ(pool_.size(), 0);
  EXPECT_EQ(Fit(100), 2);
}

TEST_F(ImagePoolTest, ServesAnEarlierShapeAfterOneThatFailed) {
  Fit(10);
  const ImageSides huge = {1 << 20, 1 << 20};
  EXPECT_FALSE(pool_.Fit(list_, {.sides = {huge, huge, huge}, .images = {huge, huge}}).ok());
  EXPECT_EQ(Fit(10), 2);
}

}  // namespace
}  // namespace weft
