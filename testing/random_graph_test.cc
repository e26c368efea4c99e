// Random graphs on the device, against the interpreter. WEFT_SEEDS=FIRST:COUNT runs other ones.
#include "weft/testing/random_graph.h"

#include <cstdlib>
#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "weft/ir/interpreter.h"
#include "weft/ir/op_kind.h"
#include "weft/ir/text.h"
#include "weft/testing/device.h"
#include "weft/testing/shrink.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

constexpr int kLength = 7;

ir::Graph GraphFor(int seed) {
  return RandomGraph(seed, kLength, /*control=*/seed % 7 == 0).value();
}

CompileOptions OptionsFor(int seed) {
  CompileOptions options = {.target = BuiltInProfileNames()[seed % 4], .fp16 = seed % 5 == 0};
  if (seed % 3 == 0) options.textures = !ProfileFor(options)->prefers_textures;
  return options;
}

// Those of four at which the graph has a value; a window needs something to slide over.
std::vector<Bindings> ShapesFor(const ir::Graph& graph, int seed) {
  std::vector<Bindings> shapes = {{{"n", 2}, {"h", 2 + seed % 11}, {"w", 3 + seed % 17}},
                                  {{"n", 1}, {"h", 1}, {"w", 1}},
                                  {{"n", 1}, {"h", 8}, {"w", 4}},
                                  {{"n", 0}, {"h", 2}, {"w", 3}}};
  std::erase_if(shapes, [&](const Bindings& dims) {
    const absl::StatusOr<NamedTensors> inputs = RandomInputs(graph, dims);
    return !inputs.ok() || !ir::Interpret(graph, *inputs).ok();
  });
  return shapes;
}

TEST(RandomGraphTest, DeviceMatchesInterpreter) {
  const char* chosen = std::getenv("WEFT_SEEDS");
  const std::pair<std::string, std::string> seeds =
      absl::StrSplit(chosen != nullptr ? chosen : "0:30", ':');
  int first = 0;
  int count = 0;
  ASSERT_TRUE(absl::SimpleAtoi(seeds.first, &first) && absl::SimpleAtoi(seeds.second, &count));
  for (int seed = first; seed < first + count; ++seed) {
    const CompileOptions options = OptionsFor(seed);
    const auto compare = [&](const ir::Graph& graph) {
      return MatchesInterpreter(graph, options, ShapesFor(graph, seed));
    };
    const ir::Graph graph = GraphFor(seed);
    const std::vector<Bindings> shapes = ShapesFor(graph, seed);
    EXPECT_GE(shapes.size(), 3) << "seed " << seed;
    if (MatchesInterpreter(graph, options, shapes).ok()) continue;
    const ir::Graph small = Shrink(graph, [&](const ir::Graph& g) { return !compare(g).ok(); });
    ADD_FAILURE() << "seed " << seed << ", target " << options.target
                  << (options.fp16 ? ", fp16" : "")
                  << (options.textures ? ", the other storage: " : ": ") << compare(small).message()
                  << "\n"
                  << ToString(small, 4);
  }
}

TEST(RandomGraphTest, UsesEveryPrimitive) {
  std::set<ir::Op> used;
  for (int seed = 0; seed < 600; ++seed) {
    const ir::Graph graph = GraphFor(seed);
    for (const ir::Node& node : graph.nodes()) used.insert(node.op);
  }
  std::vector<std::string> unused;
  for (int op = 0; op < ir::kOpCount; ++op) {
    if (!used.contains(static_cast<ir::Op>(op))) unused.emplace_back(Name(static_cast<ir::Op>(op)));
  }
  // The compiler makes these of wide convolutions.
  EXPECT_THAT(unused, testing::ElementsAre("winograd_input", "winograd_output"));
}

TEST(ShrinkTest, LeavesLittleButTheCause) {
  const auto fails = [](const ir::Graph& graph) {
    return std::ranges::count(graph.nodes(), ir::Op::kCumSum, &ir::Node::op) > 0;
  };
  int shrunk = 0;
  for (int seed = 0; seed < 40; ++seed) {
    const ir::Graph graph = GraphFor(seed);
    if (!fails(graph) || graph.has_control()) continue;
    const ir::Graph small = Shrink(graph, fails);
    EXPECT_TRUE(fails(small));
    EXPECT_LE(small.size(), 3) << ToString(small, 4);
    ++shrunk;
  }
  EXPECT_GE(shrunk, 3);
}

}  // namespace
}  // namespace weft
