#include "weft/support/glob.h"

#include <fnmatch.h>
#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

namespace weft {
namespace {

TEST(GlobTest, AgreesWithTheCLibrary) {
  std::mt19937 random(1);
  const auto draw = [&](const std::vector<std::string>& items) {
    std::string text;
    for (int n = random() % 5; n > 0; --n) text += items[random() % items.size()];
    return text;
  };
  int matches = 0;
  for (int i = 0; i < 50000; ++i) {
    const std::string pattern = draw(
        {"*", "*", "?", "a", "b", "/", "[a-c]", "[!b]", "[^a/]", "[]a]", "[a-]", "\\*", "\\["});
    const std::string name = draw({"a", "a", "b", "c", "/", "*", "]", "[", "-"});
    const bool expected = fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
    ASSERT_EQ(MatchesGlob(pattern, name), expected) << pattern << " and " << name;
    matches += expected;
  }
  EXPECT_GT(matches, 5000);
}

TEST(GlobTest, ABracketThatIsNotClosedIsItself) {
  EXPECT_TRUE(MatchesGlob("*[0", "layer[0"));
  EXPECT_FALSE(MatchesGlob("*[0", "layer0"));
}

}  // namespace
}  // namespace weft
