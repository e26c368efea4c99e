// Expected values are worked out from the specification.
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

}  // namespace
}  // namespace weft
