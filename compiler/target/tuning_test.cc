#include "weft/compiler/target/tuning.h"

#include "weft/compiler/pipeline.h"
#include "weft/ir/text.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(TuningTest, ReadsWhatItWritesHoweverAnEditorSavedIt) {
  const Tuning tuning = {"gpu", {{"conv f32[?, 3]", {{"tile_rows", 8}, {"work_group_size", 128}}}}};
  EXPECT_EQ(ParseTuning(ToString(tuning)).value(), tuning);
  EXPECT_EQ(ParseTuning("\xef\xbb\xbfweft-tuning 1 gpu\r\n\r\n# A note\r\n"
                        "  conv  f32[?, 3] :\twork_group_size=128  tile_rows=8 ")
                .value(),
            tuning);
}

TEST(TuningTest, NamesWhatIsWrong) {
  const auto entry = [](const std::string& line) {
    return ParseTuning("weft-tuning 1 cpu\n" + line);
  };
  EXPECT_THAT(entry("a: tile_rows=0"), FailsWith("line 2: tile_rows must be from 1 to 16"));
  EXPECT_THAT(entry("a: work_group_size=48"), FailsWith("a power of two"));
  EXPECT_THAT(entry("a: speed=9"), FailsWith("unknown setting \"speed\""));
  EXPECT_THAT(entry("a:\na:"), FailsWith("line 3: the kernel is listed twice"));
  EXPECT_THAT(ParseTuning("weft-tuning 2 cpu"), FailsWith("version"));
  EXPECT_THAT(ParseTuning(""), FailsWith("not a tuning file"));
}

TEST(TuningTest, ChangesOnlyTheKernelThatItNames) {
  const ir::Graph graph = ir::ParseGraph(R"(
    func(%x: f32[n, 8], %y: f32[8, 8]) {
      %p = matmul(%x, %y)
      %e = exp(%x)
      return %p, %e
    })")
                              .value();
  CompileOptions options = {"gpu"};
  options.tuning = "weft-tuning 1 gpu\nmatmul f32[?, 8] f32[8, 8]: work_group_size=128";
  ASSERT_OK_AND_ASSIGN(const Program program, Compile(graph, options));
  EXPECT_EQ(program.kernels.kernels[0].work_group_size, 128);
  EXPECT_EQ(program.kernels.kernels[1].work_group_size, 64);
  options.tuning = "weft-tuning 1 mali";
  EXPECT_THAT(Compile(graph, options), FailsWith("the tuning is for the target \"mali\""));
}

}  // namespace
}  // namespace weft
