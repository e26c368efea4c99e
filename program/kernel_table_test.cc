#include "weft/program/kernel_table.h"

#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

TEST(KernelTableTest, KeepsAKernelOnceForEachWorkGroupSize) {
  KernelTableBuilder builder;
  EXPECT_EQ(builder.Add({"a", "() {}", 1}), 0);
  EXPECT_EQ(builder.Add({"b", "() {}", 1}), 0);
  EXPECT_EQ(builder.Add({"a", "() {}", 64}), 1);
  const KernelTable table = std::move(builder).Finish();
  ASSERT_EQ(table.kernels.size(), 2);
  EXPECT_EQ(table.kernels[1].name, "a_1");
  EXPECT_THAT(table.kernels[1].source, HasSubstr("(64, 1, 1)))\nvoid a_1() {}"));
}

TEST(KernelTableTest, SourceHasJustWhatItsKernelsNeed) {
  KernelTableBuilder builder;
  builder.Add({"first", "(1)", 1, {{"late", "LATE"}}});
  builder.Add({"second", "(2)", 1, {{"early", "EARLY"}, {"late", "LATE"}}, /*needs_fp64=*/true});
  const KernelTable table = std::move(builder).Finish();
  EXPECT_THAT(SourceOf(table, {0, 1}),
              StartsWith(std::string(kEnableFp64) + "\nEARLY\nLATE\n__kernel"));
  EXPECT_THAT(SourceOf(table, {0}), StartsWith("\nLATE\n__kernel"));
  EXPECT_THAT(SourceOf(table, {0}), Not(HasSubstr("second")));
  EXPECT_EQ(SourceOf(table, {}), "");
}

}  // namespace
}  // namespace weft
