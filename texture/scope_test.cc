#include "weft/texture/scope.h"

#include <numeric>

#include "weft/symbolic/text.h"
#include "weft/testing/status_matchers.h"

namespace weft::texture {
namespace {

using testing::ElementsAre;

std::string Sides(const ir::Shape& shape, Packing packing) {
  const Extent extent = ExtentOf(shape, packing);
  return ToString(ir::Shape{extent.height, extent.width});
}

std::optional<Scope> Chosen(const ir::Shape& shape, int axis, int64_t max_side = 16384) {
  const std::optional<Packing> packing = ChoosePacking(shape, axis, max_side, {}, {});
  return packing ? std::optional(packing->scope) : std::nullopt;
}

TEST(ScopeTest, LaysTheGridOutInThreeWays) {
  EXPECT_EQ(Sides({1, 32, 40, 40}, {Scope::kTexture, 1}), "[320, 40]");
  EXPECT_EQ(Sides({1, 96, 20, 20}, {Scope::kTextureNhwc, 1}), "[24, 400]");
  EXPECT_EQ(Sides({32, 32, 1, 1}, {Scope::kTextureWeight, 0}), "[8, 32]");
  EXPECT_EQ(Sides({1, 5, Expr::Symbol("h"), 7}, {Scope::kTexture, 1}), "[2*h, 7]");
}

TEST(ScopeTest, TheSquarestThatFitsWins) {
  EXPECT_EQ(Chosen({1, 32, 40, 40}, 1), Scope::kTexture);
  EXPECT_EQ(Chosen({1, 96, 20, 20}, 1), Scope::kTextureNhwc);
  EXPECT_EQ(Chosen({32, 32, 1, 1}, 0), Scope::kTextureWeight);
  EXPECT_EQ(Chosen({1, 4, 1, 9}, 1), Scope::kTextureWeight);
  EXPECT_EQ(Chosen({2, 16, 1, 8}, 1), Scope::kTextureNhwc);
}

TEST(ScopeTest, WhatMightNotFitIsFolded) {
  EXPECT_EQ(Chosen({1, 256, 200, 200}, 1, 8192), Scope::kTextureFolded);
  EXPECT_EQ(Chosen({1, 8, Expr::Symbol("h"), 7}, 1), Scope::kTextureFolded);
  EXPECT_EQ(Sides({1, 64, 540, 960}, {Scope::kTextureFolded, 1, 8192}), "[1016, 8192]");
  EXPECT_EQ(Sides({3, 151936}, {Scope::kTextureFolded, 1, 8192}), "[15, 8192]");
  EXPECT_EQ(Chosen({1, 256, 2000, 2000}, 1, 8192), std::nullopt);
}

TEST(ScopeTest, EachElementOfAFoldedImageIsWhereItsTexelSays) {
  for (const Dims& dims :
       {Dims{3, 7, 5}, Dims{3, 11, 5}, Dims{3, 21, 2}, Dims{1, 37, 3}, Dims{2, 5, 2}}) {
    std::vector<int64_t> values(dims[0] * dims[1] * dims[2]);
    std::iota(values.begin(), values.end(), 1);
    const Packing packing = {Scope::kTextureFolded, 1, 4};
    const HostTensor image =
        PackImage(HostTensor::OfInts(DType::kF32, values).Reshaped(dims), packing).value();
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      const int64_t channel = i / dims[2] % dims[1];
      const auto [y, x] =
          TexelOf(ir::ToShape(dims), packing, {i / dims[2] / dims[1], channel, i % dims[2]});
      ASSERT_LT(x.constant(), image.dims()[1]);
      EXPECT_EQ(image.GetDouble((y.constant() * image.dims()[1] + x.constant()) * 4 + channel % 4),
                i + 1);
    }
  }
}

TEST(ScopeTest, PacksAnyCountWithZeros) {
  const HostTensor tensor =
      HostTensor::OfInts(DType::kF32, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10}).Reshaped({5, 2});
  EXPECT_THAT(PackTexels(tensor, 0)->ToDoubles(),
              ElementsAre(1, 3, 5, 7, 2, 4, 6, 8, 9, 0, 0, 0, 10, 0, 0, 0));
}

TEST(ScopeTest, AnAxisOutOfRangeIsNoCrash) {
  for (const int axis : {-1, 2, 99}) {
    EXPECT_THAT(PackTexels(HostTensor::Zeros(DType::kF32, {4, 4}).value(), axis),
                FailsWith("is out of range"));
    EXPECT_EQ(Chosen({4, 4}, axis), std::nullopt);
  }
}

}  // namespace
}  // namespace weft::texture
