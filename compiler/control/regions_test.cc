#include "weft/compiler/control/regions.h"

#include "weft/ir/body.h"
#include "weft/ir/control.h"
#include "weft/ir/text.h"
#include "weft/testing/status_matchers.h"

namespace weft::compiler {
namespace {

using Kind = Instruction::Kind;
using Values = std::vector<ir::Value>;
using testing::ElementsAre;

std::vector<Kind> Kinds(const Regions& regions) {
  std::vector<Kind> kinds;
  for (const Instruction& instruction : regions.control.instructions) {
    if (instruction.kind != Kind::kBindDims && instruction.kind != Kind::kCheck)
      kinds.push_back(instruction.kind);
  }
  return kinds;
}

TEST(RegionsTest, ACutTakesOnlyWhatTheReadNeeds) {
  ASSERT_OK_AND_ASSIGN(const Regions regions, SplitIntoRegions(ir::ParseGraph(R"(
    func(%x: f32[8], %ids: i64[1]) {
      %e = exp(%x)
      %count = neg(%ids)
      %r = read(%count) binds [k]
      %y = slice(%e) {starts = [0], steps = [1], shape = [k]}
      return %y
    })")
                                                                   .value()));
  EXPECT_THAT(Kinds(regions), ElementsAre(Kind::kRun, Kind::kRead, Kind::kRun, Kind::kReturn));
  ASSERT_EQ(regions.graphs.size(), 2);
  EXPECT_THAT(ToString(regions.graphs[0]),
              testing::AllOf(testing::HasSubstr("neg("), testing::Not(testing::HasSubstr("exp("))));
  EXPECT_THAT(ToString(regions.graphs[1]), testing::HasSubstr("exp("));
}

TEST(RegionsTest, ASlotThatALoopReadsIsDroppedOnlyAfterIt) {
  ir::Builder builder;
  const ir::Value x = builder.Input("x", {DType::kF32, {4}});
  const ir::Value step = builder.Input("step", {DType::kF32, {4}});
  const Values results =
      While(builder, 5, {x}, [&](ir::Builder& body, const Expr&, const Values& carried) {
        return ir::Trip{1, {carried[0] + Use(body, step)}};
      });
  builder.graph().AddOutput("y", (-results[0]).id());
  ASSERT_OK_AND_ASSIGN(const Regions regions, SplitIntoRegions(builder.graph()));
  const std::vector<Instruction>& code = regions.control.instructions;
  const auto dropped = std::ranges::find_if(
      code, [](const Instruction& i) { return std::ranges::count(i.drops, 1) > 0; });
  ASSERT_NE(dropped, code.end());
  EXPECT_EQ(std::ranges::count(dropped, code.end(), Kind::kJump, &Instruction::kind), 0);
}

}  // namespace
}  // namespace weft::compiler
