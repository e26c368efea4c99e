#include "weft/compiler/codegen/code.h"

#include "weft/compiler/codegen/values.h"
#include "weft/testing/status_matchers.h"

namespace weft::compiler {
namespace {

using testing::HasSubstr;

class CodeTest : public testing::Test {
 protected:
  Facts facts_;
  Code code_{facts_, {}};
};

TEST_F(CodeTest, BlocksCloseThemselves) {
  code_.For("i", 4, [&](const Expr& i) {
    code_.If(code_.AtMost(i, 1), [&] { code_.Line("low();"); }, [&] { code_.Line("high();"); });
  });
  EXPECT_EQ(code_.Finish().value(), R"(  for (int i0 = 0; i0 < 4; ++i0) {
    if (i0 <= 1) {
      low();
    } else {
      high();
    }
  }
)");
}

TEST_F(CodeTest, WhatIsProvedNeedsNoBranchAndOneTripNoLoop) {
  code_.For("i", 1, [&](const Expr& i) {
    code_.If(
        code_.InRange(i, 8), [&] { code_.Line("always();"); }, [&] { code_.Line("never();"); });
  });
  EXPECT_EQ(code_.Finish().value(), "  always();\n");
}

TEST_F(CodeTest, ABarrierMayStandInALoop) {
  code_.For("i", 4, [&](const Expr& i) { code_.If(code_.AtMost(i, 3), [&] { code_.Barrier(); }); });
  EXPECT_OK(code_.Finish());
}

TEST_F(CodeTest, ABarrierMayNotStandInABranch) {
  code_.If(
      Predicate("c"), [] {}, [&] { code_.For("i", 4, [&](const Expr&) { code_.Barrier(); }); });
  EXPECT_THAT(code_.Finish(), FailsWith("a barrier in a branch"));
}

TEST_F(CodeTest, AnIndexThatOverflowsFailsTheKernel) {
  code_.Int(Expr(kInt64Max) * 2);
  EXPECT_THAT(code_.Finish(), FailsWith("overflows"));
}

TEST_F(CodeTest, AHalfStaysNarrowUntilAnOpTakesIt) {
  const Val x = Narrow(code_, {"x", DType::kF32, 4});
  const Val sum = Variable(code_, x, 4);
  MultiplyAdd(code_, sum, x, x);
  Apply(code_, ir::Op::kNeg, DType::kF32, {sum});
  EXPECT_EQ(code_.Finish().value(), R"(  NARROW_TYPE(4) a0 = NARROW(4, x);
  a0 += NARROW(4, x) * NARROW(4, x);
  const float4 v1 = -convert_float4(a0);
)");
  EXPECT_THAT(code_.functions().at("NARROW_TYPE"), HasSubstr("half##lanes"));
}

TEST(PredicateTest, AConjunctionKeepsTheMeaningOfItsParts) {
  EXPECT_EQ((Predicate("a || b") && Predicate() && Predicate("c")).text(), "(a || b) && c");
  EXPECT_TRUE((Predicate() && Predicate()).always());
}

}  // namespace
}  // namespace weft::compiler
