#include "weft/ir/text.h"
#include "weft/symbolic/text.h"
#include "weft/testing/status_matchers.h"
#include "weft/texture/assign.h"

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
  EXPECT_EQ(Chosen({1, 256, 200, 200}, 1, 8192), std::nullopt);
}

TEST(ScopeTest, PacksAnyCountWithZeros) {
  const HostTensor tensor =
      HostTensor::OfInts(DType::kF32, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10}).Reshaped({5, 2});
  EXPECT_THAT(PackTexels(tensor, 0)->ToDoubles(),
              ElementsAre(1, 3, 5, 7, 2, 4, 6, 8, 9, 0, 0, 0, 10, 0, 0, 0));
}

// Node 1 feeds nodes 2, 3 and 4, which the result joins.
class AssignTest : public testing::Test {
 protected:
  Assignment Assign(Limits limits = {}) const {
    return AssignScopes(graph_, kernels_, std::vector(graph_.size(), 1), limits);
  }

  ir::Graph graph_ = ir::ParseGraph(R"(
    func(%x: f32[1, 6, h, 10]) {
      %a = exp(%x) %b = sin(%a) %c = cos(%a) %d = neg(%a)
      %y = concat(%b, %c, %d) {axis = 1}
      return %y
    })")
                         .value();
  std::vector<Kernel> kernels_ = {{1, true, {{0}}},
                                  {2, true, {{1}}},
                                  {3, true, {{1}}},
                                  {4, true, {{1}}},
                                  {5, true, {{2}, {3}, {4}}}};
};

TEST_F(AssignTest, OnlyInputsArePackedWhenAllCanReadTextures) {
  Assignment assignment = Assign();
  EXPECT_THAT(assignment.copies, ElementsAre(testing::Field(&Copy::tensor, 0)));
  EXPECT_TRUE(assignment.homes[1].packing.is_texture());
  EXPECT_EQ(assignment.homes[5].why_not, "it is a result");
  ASSERT_EQ(assignment.fits.size(), 1);
  EXPECT_EQ(ToString(assignment.fits[0]), "2*h <= 8192");
}

TEST_F(AssignTest, CapableConsumersShareOneCopy) {
  kernels_[1].reads[0].can_be_texture = false;
  Assignment assignment = Assign();
  EXPECT_EQ(assignment.homes[1].why_not, "a kernel reads it only as a buffer");
  ASSERT_EQ(assignment.copies.size(), 2);
  EXPECT_EQ(std::pair(assignment.copies[1].tensor, assignment.copies[1].before), std::pair(1, 2));
  EXPECT_FALSE(assignment.reads[1][0].packing.is_texture());
  EXPECT_EQ(assignment.reads[3][0].packing, assignment.copies[1].packing);
}

TEST_F(AssignTest, KeepsToTheNumberOfImages) {
  Assignment assignment = Assign({.max_reads = 2});
  EXPECT_TRUE(assignment.homes[3].packing.is_texture());
  EXPECT_EQ(assignment.homes[4].why_not, "a kernel that reads it has too many images");
}

TEST(ScopeTest, AnAxisOutOfRangeIsNoCrash) {
  for (const int axis : {-1, 2, 99}) {
    EXPECT_THAT(PackTexels(HostTensor::Zeros(DType::kF32, {4, 4}).value(), axis),
                FailsWith("is out of range"));
    EXPECT_EQ(Chosen({4, 4}, axis), std::nullopt);
  }
}

TEST_F(AssignTest, ATensorWithNoAxisToPackStaysABuffer) {
  for (const std::vector<int>& axes :
       {std::vector<int>{1}, std::vector(graph_.size(), 4), std::vector(graph_.size(), -1)}) {
    const Choice home = AssignScopes(graph_, kernels_, axes, {}).homes[1];
    EXPECT_FALSE(home.packing.is_texture());
    EXPECT_THAT(home.why_not, testing::HasSubstr("axis"));
  }
}

}  // namespace
}  // namespace weft::texture
