#include "weft/texture/assign.h"

#include "weft/ir/text.h"
#include "weft/symbolic/text.h"
#include "weft/testing/status_matchers.h"

namespace weft::texture {
namespace {

using testing::ElementsAre;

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
  // A line of the image is four texels high, and holds 16,384 of the 10*h rows.
  EXPECT_EQ(ToString(assignment.fits[0]), "((5*h + 8191)//8192)*min(4, 10*h) <= 8192");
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
