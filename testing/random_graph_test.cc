// Random graphs on the device, against the interpreter. WEFT_SEEDS=FIRST:COUNT runs other ones.
#include "weft/testing/random_graph.h"

#include <cstdlib>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "weft/ir/passes/passes.h"
#include "weft/ir/text.h"
#include "weft/testing/device.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(RandomGraphTest, DeviceMatchesInterpreter) {
  const char* chosen = std::getenv("WEFT_SEEDS");
  const std::pair<std::string, std::string> seeds =
      absl::StrSplit(chosen != nullptr ? chosen : "0:24", ':');
  int first = 0;
  int count = 0;
  ASSERT_TRUE(absl::SimpleAtoi(seeds.first, &first) && absl::SimpleAtoi(seeds.second, &count));
  for (int seed = first; seed < first + count; ++seed) {
    ASSERT_OK_AND_ASSIGN(const ir::Graph graph, RandomGraph(seed, 10));
    const std::vector<std::string> targets = BuiltInProfileNames();
    CompileOptions options = {BuiltInProfile(targets[seed % targets.size()]).value()};
    if (seed % 3 == 0) options.textures = !options.profile.prefers_textures;
    EXPECT_OK(MatchesInterpreter(graph, options,
                                 {{{"n", 2}, {"h", 13}, {"w", 19}},
                                  {{"n", 1}, {"h", 1}, {"w", 1}},
                                  {{"n", 1}, {"h", 16}, {"w", 8}}}))
        << "seed " << seed << "\n"
        << ToString(*ir::EliminateDeadCode(graph), 4);
  }
}

}  // namespace
}  // namespace weft
