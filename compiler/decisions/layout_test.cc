#include "weft/compiler/decisions/layout.h"

#include "weft/ir/text.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using testing::ElementsAre;

TEST(LayoutTest, ChannelsAreLastBetweenConvolutions) {
  const ir::Graph graph = ir::ParseGraph(R"(
    func(%x: f32[n, 2, w]) {
      %a = exp(%x)
      %b = window_max(%a) {window = 1, strides = 1, dilations = 1, low = 0, high = 0}
      %c = exp(%b)
      %d = exp(%c)
      return %d
    })")
                              .value();
  std::vector<Dims> orders;
  for (const compiler::Layout& layout : compiler::AssignLayouts(graph))
    orders.push_back(layout.order);
  EXPECT_THAT(orders, ElementsAre(Dims{0, 1, 2}, Dims{0, 2, 1}, Dims{0, 2, 1}, Dims{0, 2, 1},
                                  Dims{0, 1, 2}));
}

}  // namespace
}  // namespace weft
