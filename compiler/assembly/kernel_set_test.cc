#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "weft/ir/text.h"
#include "weft/testing/device.h"
#include "weft/testing/status_matchers.h"

namespace weft::compiler {
namespace {

// Each is a product with a depth, a width and a scale of its own. They end in three ways, one of
// which reads another tensor.
ir::Graph Layers(int count) {
  std::string inputs;
  std::string body;
  std::string outputs;
  for (int i = 0; i < count; ++i) {
    const int depth = 512 + 64 * i;
    const int width = 128 + 64 * i;
    const char* ending = i % 3 == 0 ? "abs(%s$0)" : i % 3 == 1 ? "neg(%s$0)" : "add(%s$0, %z$0)";
    absl::SubstituteAndAppend(&inputs, "$3%x$0: f32[n, $1], %z$0: f32[n, $2]", i, depth, width,
                              i > 0 ? ", " : "");
    absl::SubstituteAndAppend(&body,
                              absl::StrCat(R"(
      %w$0: f32[$1, $2] = const random
      %p$0 = matmul(%x$0, %w$0)
      %k$0: f32[1, 1] = const [$3]
      %b$0 = broadcast(%k$0) {shape = [n, $2]}
      %s$0 = mul(%p$0, %b$0)
      %y$0 = )",
                                           ending),
                              i, depth, width, i % 2 == 0 ? 0.3 + i : -0.7 - i);
    absl::StrAppend(&outputs, i > 0 ? ", " : "", "%y", i);
  }
  return ir::ParseGraph(absl::StrCat("func(", inputs, ") {", body, "\nreturn ", outputs, "}"))
      .value();
}

class KernelSetTest : public testing::TestWithParam<std::string> {
 protected:
  size_t Kernels(int layers) const {
    return KernelsOf(Compile(Layers(layers), {GetParam()}).value(), /*fallbacks=*/false).size();
  }
};

INSTANTIATE_TEST_SUITE_P(Targets, KernelSetTest, testing::Values("cpu", "gpu", "mali"));

TEST_P(KernelSetTest, MoreLayersAddNoKernels) { EXPECT_EQ(Kernels(18), Kernels(9)); }

TEST_P(KernelSetTest, LayersThatShareAKernelGiveTheirOwnResults) {
  ASSERT_LT(Kernels(5), 5 * Kernels(1));
  EXPECT_OK(MatchesInterpreter(Layers(5), {GetParam()}, {{{"n", 1}}, {{"n", 7}}}));
}

TEST(SharedKernelTest, ASumOverSeveralDepthsIsKnownToMakeATrip) {
  EXPECT_THAT(SourceOf(Compile(Layers(5), {"gpu"}).value()),
              testing::ContainsRegex(R"(block[0-9]+ < max\(\(?arg)"));
}

TEST(SharedKernelTest, ArgumentsStayWithinTheEmbeddedProfile) {
  // Two chains that differ in each of 80 numbers.
  std::string body;
  for (const char* chain : {"a", "b"}) {
    for (int i = 0; i < 80; ++i) {
      absl::SubstituteAndAppend(&body, R"(
        %k$0$1: f32[1] = const [$3]
        %w$0$1 = broadcast(%k$0$1) {shape = [n]}
        %s$0$1 = add(%$0$1, %w$0$1)
        %$0$2 = abs(%s$0$1))",
                                chain, i, i + 1, (chain[0] == 'a' ? 0.37 : -0.41) * (i + 1));
    }
  }
  const ir::Graph graph =
      ir::ParseGraph("func(%a0: f32[n], %b0: f32[n]) {" + body + "\nreturn %a80, %b80 }").value();
  opencl::DeviceInfo embedded = TestDevice()->info();
  embedded.max_argument_bytes = 256;
  EXPECT_OK(
      StartSession(Compile(graph, {"cpu"}).value(), opencl::Device::Open(embedded, {}).value()));
}

}  // namespace
}  // namespace weft::compiler
