#include "weft/support/scanner.h"

#include <string>

#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(ScannerTest, NamesRoundTrip) {
  for (const std::string name : {"seq", "", "1st", "a b", "q\"\\'\n", "größe", "x#y"}) {
    const std::string text = QuoteIfNeeded(name);
    Scanner scanner(text);
    EXPECT_EQ(scanner.Name(), name);
    EXPECT_TRUE(scanner.AtEnd());
  }
}

TEST(ScannerTest, SkipsCommentsAndNamesTheLineOfAnError) {
  Scanner scanner("12 # a comment\n -1.5e3 \"open");
  EXPECT_EQ(scanner.Digits(), "12");
  EXPECT_EQ(scanner.Word(), "-1.5e3");
  EXPECT_EQ(scanner.Quoted(), std::nullopt);
  EXPECT_THAT(scanner.Expect(")"), FailsWith("line 2: expected ')' at"));
}

}  // namespace
}  // namespace weft
