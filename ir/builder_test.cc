#include "weft/ir/builder.h"

#include "weft/ir/composites.h"
#include "weft/ir/interpreter.h"
#include "weft/symbolic/text.h"
#include "weft/testing/status_matchers.h"

namespace weft::ir {
namespace {

Expr E(const std::string& text) { return ParseExpr(text).value(); }

TEST(BuilderTest, AnUnprovedRequirementBecomesACheckAndAFact) {
  Builder builder;
  builder.set_origin("here");
  const Value a = builder.Input("a", {DType::kF32, {2, E("k")}});
  const Value b = builder.Input("b", {DType::kF32, {E("j"), 3}});
  builder.graph().AddOutput("y", MatMul(a, b).id());
  EXPECT_EQ(b.dim(0), E("k"));
  EXPECT_THAT(Interpret(builder.graph(), {{"a", *HostTensor::Zeros(DType::kF32, {2, 4})},
                                          {"b", *HostTensor::Zeros(DType::kF32, {5, 3})}}),
              FailsWith("here: inner dims differ: [2, k] and [j, 3] (needs k == j, but j=5, k=4)"));
}

TEST(BuilderTest, BroadcastsDimsByWhatTheyCanBe) {
  Builder builder;
  builder.Input("x", {DType::kF32, {E("a"), E("b"), E("s")}});
  EXPECT_EQ(builder.BroadcastDim(E("a"), E("b")), E("bcast(a, b)"));
  EXPECT_EQ(builder.BroadcastDim(E("a"), 7), 7);
  EXPECT_TRUE(builder.graph().checks().empty());
  EXPECT_EQ(builder.BroadcastDim(E("s"), E("min(s, 512)")), E("s"));
  EXPECT_EQ(builder.facts().Bounds(E("s")).max, 512);
}

TEST(BuilderTest, KeepsTheFirstError) {
  Builder builder;
  const Value x = builder.Input("x", {DType::kF32, {2, 3}});
  Softmax(Concat({x + SwapAxes(x, 0, 1), x}, 7), {1});
  EXPECT_THAT(builder.status(), FailsWith("cannot broadcast a dim of"));
}

}  // namespace
}  // namespace weft::ir
