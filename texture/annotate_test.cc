#include "weft/texture/annotate.h"

#include <algorithm>
#include <random>

#include "weft/ir/interpreter.h"
#include "weft/ir/text.h"
#include "weft/testing/random_graph.h"
#include "weft/testing/status_matchers.h"

namespace weft::texture {
namespace {

using ir::NodeId;

// "b>T" for a kernel that reads a buffer and writes a texture, and "b=T" for a copy.
std::string Steps(const Annotation& annotation) {
  const auto letter = [&](NodeId id) {
    return annotation.tensors[id].scope.packing.is_texture() ? "T" : "b";
  };
  std::string text;
  for (const Annotation::Step& step : annotation.steps) {
    if (!text.empty()) text += " ";
    for (const NodeId id : step.reads) text += letter(id);
    absl::StrAppend(&text, step.is_copy ? "=" : ">", letter(step.result));
  }
  return text;
}

ir::Graph Branches() {
  return ir::ParseGraph(R"(
    func(%x: f32[1, 6, h, 10]) {
      %a = exp(%x) %b = sin(%a) %c = cumsum(%a) {axis = 1} %d = neg(%a) %unused = cos(%x)
      %y = concat(%b, %c, %d) {axis = 1}
      return %y
    })")
      .value();
}

TEST(AnnotateTest, AddsOneCopyForTheReadersThatCanUseIt) {
  EXPECT_EQ(Steps(AnnotateScopes(Branches()).value()), "b=T T>T T>T T>b T>T b=T TTT>b");
  const Capabilities capabilities = {.can_read_texture = [](NodeId id, int) { return id != 3; }};
  ASSERT_OK_AND_ASSIGN(const Annotation annotation, AnnotateScopes(Branches(), capabilities));
  EXPECT_EQ(Steps(annotation), "b=T T>b b=T T>T b>b T>T b=T TTT>b");
  EXPECT_THAT(annotation.fits, testing::Not(testing::IsEmpty()));
}

TEST(AnnotateTest, PacksChannelsAndKeepsWindowWeightsInBuffers) {
  const ir::Graph graph = ir::ParseGraph(R"(
    func(%x: f32[1, 8, 6, 6]) {
      %w: f32[8, 8, 3, 3] = const random
      %v: f32[8, 8, 1, 1] = const random
      %a = conv(%x, %w) {strides = [1, 1], dilations = [1, 1], low = [1, 1], high = [1, 1], groups = 1}
      %b = tanh(%a)
      %c = conv(%b, %v) {strides = [1, 1], dilations = [1, 1], low = [0, 0], high = [0, 0], groups = 1}
      return %c
    })")
                              .value();
  const Capabilities adreno = {
      .limits = {.window_weights_in_buffers = true},
      .is_fused = [&](NodeId id) { return graph[id].op == ir::Op::kConv; }};
  ASSERT_OK_AND_ASSIGN(const Annotation annotation, AnnotateScopes(graph, adreno));
  EXPECT_EQ(Steps(annotation), "b=T Tb>T TT>b");
  EXPECT_EQ(annotation.tensors[annotation.steps[1].result].scope.packing.axis, 1);
  EXPECT_EQ(annotation.tensors[annotation.steps[2].reads[0]].scope.packing.axis, 0);
}

TEST(AnnotateTest, NamesKernelsThatDoNotFitTheGraph) {
  const ir::Graph graph =
      ir::ParseGraph("func(%x: f32[8]) { %a = exp(%x) %b = sin(%a) return y = %b }").value();
  const auto with = [&](std::vector<Kernel> kernels) {
    return AnnotateScopes(graph, {.kernels = std::move(kernels)});
  };
  EXPECT_EQ(Steps(with({{2, true, {{0}}}}).value()), "b=T T>b");
  EXPECT_THAT(with({{9}}), FailsWith("a node that the graph lacks"));
  EXPECT_THAT(with({{0}}), FailsWith("stored already"));
  EXPECT_THAT(with({{2, true, {{1}}}}), FailsWith("no earlier kernel stores"));
  EXPECT_THAT(with({{2, true, {{0}, {0}}}}), FailsWith("twice"));
  EXPECT_THAT(with({{2}}), FailsWith("not among its reads"));
  EXPECT_THAT(with({{1, true, {{0}}}}), FailsWith("no kernel stores the output \"y\""));
  EXPECT_THAT(AnnotateScopes(graph, {{.max_side = -1}}), FailsWith("negative"));
  EXPECT_THAT(AnnotateScopes(
                  ir::ParseGraph("func(%x: i64[1]) { %r = read(%x) binds [n] return %x }").value()),
              FailsWith("control ops"));
}

TEST(AnnotatePropertyTest, KeepsTheResultsAndTheCapabilities) {
  int copies = 0;
  for (int seed = 0; seed < 150; ++seed) {
    const ir::Graph graph = RandomGraph(seed, 6).value();
    const NamedTensors inputs = RandomInputs(graph, {{"n", 2}, {"h", 3}, {"w", 5}}).value();
    std::mt19937 random(seed);
    std::vector<unsigned> draws(graph.size());
    for (unsigned& draw : draws) draw = random();
    const Capabilities capabilities = {
        .limits = {.max_reads = 1 + seed % 4},
        .is_fused = [&](NodeId id) { return draws[id] % 3 == 0; },
        .can_read_texture = [&](NodeId id, int i) { return (draws[id] + i) % 5 != 0; },
        .can_write_texture = [&](NodeId id) { return draws[id] % 7 != 0; }};
    ASSERT_OK_AND_ASSIGN(const Annotation annotation, AnnotateScopes(graph, capabilities));
    ASSERT_OK(Verify(annotation.graph));
    ASSERT_EQ(Interpret(annotation.graph, inputs).value(), Interpret(graph, inputs).value())
        << "seed " << seed;

    const auto is_texture = [&](NodeId id) {
      return annotation.tensors[id].scope.packing.is_texture();
    };
    std::vector<bool> is_copy(annotation.graph.size());
    for (const Annotation::Step& step : annotation.steps) {
      is_copy[step.result] = step.is_copy;
      copies += step.is_copy ? 1 : 0;
      EXPECT_LE(std::ranges::count_if(step.reads, is_texture), capabilities.limits.max_reads);
    }
    for (NodeId id = 0; id < annotation.graph.size(); ++id) {
      const std::vector<NodeId>& operands = annotation.graph[id].operands;
      if (is_copy[id] || annotation.graph[id].op == ir::Op::kConst) continue;
      const NodeId source = annotation.tensors[id].source;
      EXPECT_TRUE(!is_texture(id) || capabilities.can_write_texture(source));
      for (int i = 0; i < std::ssize(operands); ++i)
        EXPECT_TRUE(!is_texture(operands[i]) || capabilities.can_read_texture(source, i));
    }
    for (const ir::Output& output : annotation.graph.outputs())
      EXPECT_FALSE(is_texture(output.node));
  }
  EXPECT_GT(copies, 100);
}

}  // namespace
}  // namespace weft::texture
