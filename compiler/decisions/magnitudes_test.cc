#include "weft/compiler/decisions/magnitudes.h"

#include "weft/ir/text.h"
#include "weft/testing/status_matchers.h"

namespace weft::compiler {
namespace {

bool LastFits(const std::string& text) {
  return EstimateMagnitudes(ir::ParseGraph(text).value(), {{}}).back().FitsHalf();
}

TEST(MagnitudesTest, WhatGrowsWithADimOrAConstantDoesNotFitAHalf) {
  EXPECT_TRUE(LastFits("func(%x: f32[n]) { %y = reduce_max(%x) {axes = [0]} return %y }"));
  EXPECT_FALSE(LastFits("func(%x: f32[n]) { %y = reduce_sum(%x) {axes = [0]} return %y }"));
  EXPECT_FALSE(
      LastFits("func(%x: f32[2]) { %c: f32[2] = const [1e6] %y = mul(%x, %c) return %y }"));
}

TEST(MagnitudesTest, AConstantFitsIfItIsWithinTheRangeOfHalves) {
  EXPECT_TRUE(FitsHalf(HostTensor::OfDoubles(DType::kF32, {0.5, -2, 0})));
  EXPECT_FALSE(FitsHalf(HostTensor::OfDoubles(DType::kF32, {0.5, 1e5})));
  EXPECT_FALSE(FitsHalf(HostTensor::OfDoubles(DType::kF32, {1e-9, 2e-9})));
}

}  // namespace
}  // namespace weft::compiler
