// Expected values are worked out from the specification.
#include <random>

#include "weft/importer/one_op.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(WindowsTest, ConvolutionsPadStrideAndDilate) {
  EXPECT_OK(Gives({"Conv",
                   {Floats({1, 2, 3, 4}, {1, 1, 4}), Floats({1, 10}, {1, 1, 2}), Floats({100})},
                   {{"pads", Dims{1, 0}}, {"strides", Dims{2}}}},
                  Floats({110, 132}, {1, 1, 2})));
  EXPECT_OK(Gives({"Conv",
                   {Floats({1, 2, 3, 4}, {1, 1, 4}), Floats({1, 10}, {1, 1, 2})},
                   {{"dilations", Dims{2}}}},
                  Floats({31, 42}, {1, 1, 2})));
  EXPECT_OK(Gives({"ConvTranspose",
                   {Floats({1, 2}, {1, 1, 2}), Floats({1, 10, 100}, {1, 1, 3})},
                   {{"strides", Dims{2}}}},
                  Floats({1, 10, 102, 20, 200}, {1, 1, 5})));
}

TEST(WindowsTest, AnAverageCountsPaddingOnlyIfAsked) {
  EXPECT_OK(Gives({"AveragePool",
                   {Floats({2, 4}, {1, 1, 2})},
                   {{"kernel_shape", Dims{2}}, {"pads", Dims{1, 0}}}},
                  Floats({2, 3}, {1, 1, 2})));
  EXPECT_OK(Gives({"AveragePool",
                   {Floats({2, 4}, {1, 1, 2})},
                   {{"kernel_shape", Dims{2}}, {"pads", Dims{1, 0}}, {"count_include_pad", 1}}},
                  Floats({1, 3}, {1, 1, 2})));
}

TEST(WindowsTest, CeilModeKeepsAPartialWindow) {
  EXPECT_OK(Gives({"MaxPool",
                   {Floats({1, 5, 2}, {1, 1, 3})},
                   {{"kernel_shape", Dims{2}}, {"strides", Dims{2}}, {"ceil_mode", 1}}},
                  Floats({5, 2}, {1, 1, 2})));
}

TEST(WindowsTest, ColumnsLandWhereTheirTapsAre) {
  std::mt19937 random(1);
  const auto pick = [&](int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random() % (most - least + 1));
  };
  for (int trial = 0; trial < 60; ++trial) {
    const Dims window = {pick(1, 4), pick(1, trial % 10 == 0 ? 70 : 4)};
    const Dims strides = {pick(1, 5), pick(1, 3)};
    const Dims dilations = {pick(1, 3), pick(1, 3)};
    const Dims pads = {pick(0, 2), pick(0, 2), pick(0, 2), pick(0, 2)};
    Dims image;
    Dims positions;
    for (const int i : {0, 1}) {
      const int64_t reach = (window[i] - 1) * dilations[i] + 1;
      image.push_back(reach + pick(0, 6));
      positions.push_back((image[i] + pads[i] + pads[i + 2] - reach) / strides[i] + 1);
    }
    const int64_t count = positions[0] * positions[1];
    const HostTensor columns = Ramp({1, window[0] * window[1], count});
    std::vector<double> expected(image[0] * image[1]);
    for (int64_t i = 0; i < columns.size(); ++i) {
      const int64_t tap = i / count;
      const int64_t y =
          i % count / positions[1] * strides[0] + tap / window[1] * dilations[0] - pads[0];
      const int64_t x = i % positions[1] * strides[1] + tap % window[1] * dilations[1] - pads[1];
      if (y >= 0 && y < image[0] && x >= 0 && x < image[1])
        expected[y * image[1] + x] += columns.GetDouble(i);
    }
    EXPECT_OK(Gives(
        {"Col2Im",
         {columns, HostTensor::OfInts(DType::kI64, image), HostTensor::OfInts(DType::kI64, window)},
         {{"strides", strides}, {"dilations", dilations}, {"pads", pads}}},
        Floats(expected, {1, 1, image[0], image[1]})))
        << "trial " << trial;
  }
}

}  // namespace
}  // namespace weft
