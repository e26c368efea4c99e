// A session's state, against the same model given its whole history at once.

#include "weft/api/compile.h"
#include "weft/compiler/pipeline.h"
#include "weft/ir/interpreter.h"
#include "weft/runtime/diagnostics.h"
#include "weft/runtime/loaded_program.h"
#include "weft/support/file.h"
#include "weft/tensor/compare.h"
#include "weft/testing/device.h"
#include "weft/testing/onnx_decoder.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using ::testing::ElementsAre;

HostTensor Tokens(const Dims& ids) {
  return HostTensor::OfInts(DType::kI64, ids).Reshaped({1, std::ssize(ids)});
}
HostTensor Floats(const std::vector<double>& values) {
  return HostTensor::OfDoubles(DType::kF32, values);
}

// Through a file, which has to keep the state's description.
Session Open(const ir::Graph& graph, const CompileOptions& options) {
  const std::string bytes = CompileToBytes(graph, options).value();
  return CreateSession(Model::LoadBytes(TestDevice(), bytes).value(), {.poison = true}).value();
}

const example::Decoder& SmallDecoder() {
  static const example::Decoder kDecoder(1);
  return kDecoder;
}

class DecoderTest : public testing::TestWithParam<std::string> {};

TEST_P(DecoderTest, StepsGiveWhatTheWholeTextDoes) {
  ASSERT_OK_AND_ASSIGN(const ir::Graph graph, ImportOnnx(OnnxDecoder(SmallDecoder()).bytes()));
  Session session =
      Open(graph, {.target = GetParam(), .auto_state = true, .last_position = {"logits"}});
  EXPECT_EQ(session.model().inputs().size(), 2);
  EXPECT_EQ(session.model().outputs().size(), 2);
  Dims text(70);
  for (size_t i = 0; i < text.size(); ++i) text[i] = static_cast<int64_t>(i * i % 997);
  const HostTensor empty = HostTensor::Zeros(DType::kF32, {1, 4, 0, 64}).value();
  ASSERT_OK_AND_ASSIGN(const auto whole, ir::Interpret(graph, {{"tokens", Tokens(text)},
                                                               {"draw", Floats({0})},
                                                               {"past.0.key", empty},
                                                               {"past.0.value", empty}}));
  const std::vector<float> logits = whole[1].ToVector<float>();
  const auto feed = [&](int64_t from, int64_t to) -> absl::Status {
    WEFT_ASSIGN_OR_RETURN(const auto outputs,
                          session.Run({{"tokens", Tokens({text.begin() + from, text.begin() + to})},
                                       {"draw", Floats({0})}}));
    const std::vector row(logits.begin() + (to - 1) * 1000, logits.begin() + to * 1000);
    return CompareTensors(outputs[1], HostTensor::FromVector(row, {1, 1, 1000}).value()).status();
  };
  EXPECT_OK(feed(0, 62));
  EXPECT_OK(feed(62, 63));
  // This outgrows the state's memory, writes rows, and then fails.
  EXPECT_THAT(session.Run({{"tokens", Tokens({5, 5, 1000})}, {"draw", Floats({0})}}),
              FailsWith("out of range"));
  EXPECT_OK(feed(63, 64));
  EXPECT_OK(feed(64, 70));
  EXPECT_THAT(session.TruncateState(71), FailsWith("has length 70"));
  EXPECT_OK(session.TruncateState(20));
  EXPECT_OK(feed(20, 21));
  EXPECT_OK(session.ResetState());
  EXPECT_OK(feed(0, 1));
}

INSTANTIATE_TEST_SUITE_P(All, DecoderTest, testing::Values("cpu", "gpu", "adreno"));

TEST(StateTest, OnlyAttentionReadsTheWholeCache) {
  ASSERT_OK_AND_ASSIGN(const ir::Graph graph, ImportOnnx(OnnxDecoder(SmallDecoder()).bytes()));
  for (const std::string& target : BuiltInProfileNames()) {
    ASSERT_OK_AND_ASSIGN(const Program program,
                         Compile(graph, {.target = target, .auto_state = true}));
    for (const StepList::Step& step : program.regions[0].main.steps) {
      EXPECT_TRUE(!step.work_items.Mentions("past") || step.tuning_key.starts_with("attention"))
          << target << ": " << step.tuning_key;
    }
  }
}

TEST(StateTest, ATracedDecoderSamplesAsTheImportedOneDoes) {
  const std::string path = testing::TempDir() + "/decoder.weft";
  ASSERT_OK(SmallDecoder().Save(TestDevice(), path));
  ASSERT_OK_AND_ASSIGN(const auto model, Model::LoadFile(TestDevice(), path));
  ASSERT_OK_AND_ASSIGN(Session traced, Session::Create(model));
  ASSERT_OK_AND_ASSIGN(const ir::Graph graph, ImportOnnx(OnnxDecoder(SmallDecoder()).bytes()));
  Session imported = Open(graph, {.target = "cpu", .auto_state = true, .argmax = {"logits"}});
  HostTensor tokens = Tokens({1, 2, 3});
  for (int i = 0; i < 10; ++i) {
    const NamedTensors inputs = {{"tokens", tokens}, {"draw", Floats({0.05 + i / 10.0})}};
    ASSERT_OK_AND_ASSIGN(const auto expected, imported.Run(inputs));
    EXPECT_EQ(expected[1].dims(), tokens.dims());
    tokens = traced.Run(inputs).value()[0];
    ASSERT_EQ(tokens, expected[0]);
  }
  EXPECT_OK(traced.TruncateState(12));
}

TEST(StateTest, AFixedStateStartsAsZerosAndBelongsToOneSession) {
  const OnnxModel model = OnnxModel()
                              .Input("x", DType::kF32, {"n"})
                              .Input("sum", DType::kF32, {"n"})
                              .Node("Add", {"x", "sum"}, "next")
                              .Node("Neg", {"sum"}, "y")
                              .Output("next")
                              .Output("y");
  ASSERT_OK_AND_ASSIGN(const ir::Graph graph, ImportOnnx(model.bytes()));
  const std::string bytes = CompileToBytes(graph, {.state = {{"sum", "next"}}}).value();
  ASSERT_OK_AND_ASSIGN(const auto loaded, Model::LoadBytes(TestDevice(), bytes));
  ASSERT_OK_AND_ASSIGN(Session session, Session::Create(loaded));
  ASSERT_OK_AND_ASSIGN(Session other, Session::Create(loaded));
  const auto add = [](Session& to) {
    return to.Run({{"x", Floats({1, 2})}}).value()[0].ToDoubles();
  };
  EXPECT_THAT(add(session), ElementsAre(0, 0));
  EXPECT_THAT(add(session), ElementsAre(-1, -2));
  EXPECT_THAT(add(other), ElementsAre(0, 0));
  EXPECT_THAT(session.Run({{"x", Floats({1})}}), FailsWith("is 2, but this run needs 1"));
  EXPECT_THAT(session.TruncateState(0), FailsWith("cannot be truncated"));
  EXPECT_THAT(add(session), ElementsAre(-2, -4));
  EXPECT_THAT(Compile(graph, {.auto_state = true}), FailsWith("--state IN=OUT"));
  EXPECT_THAT(Compile(graph, {.state = {{"sum", "z"}}}), FailsWith("\"z\" is not an output"));
  EXPECT_THAT(Compile(graph, {.last_position = {"y"}}), FailsWith("too few axes"));
}

TEST(StateTest, GrowsInPlaceBesideSizesThatDependOnData) {
  const OnnxModel model = OnnxModel()
                              .Input("x", DType::kF32, {"n"})
                              .Input("past", DType::kF32, {"length"})
                              .Node("Concat", {"past", "x"}, "present", {{"axis", 0}})
                              .Node("NonZero", {"present"}, "y")
                              .Output("y")
                              .Output("present");
  Session session = Open(ImportOnnx(model.bytes()).value(), {.target = "cpu", .auto_state = true});
  EXPECT_THAT(session.Run({{"x", Floats({0, 1})}}).value()[0].ToDoubles(), ElementsAre(1));
  EXPECT_THAT(session.Run({{"x", Floats({0, 1})}}).value()[0].ToDoubles(), ElementsAre(1, 3));
  EXPECT_OK(session.TruncateState(1));
  EXPECT_THAT(session.Run({{"x", Floats({0, 1})}}).value()[0].ToDoubles(), ElementsAre(2));
}

TEST(StateTest, GroupQueryAttentionAppendsAtEachSequencesOwnLength) {
  OnnxModel model(20);
  model.Input("qkv", DType::kF32, {"batch", "length", "64"});
  for (const char* name : {"past.key", "past.value"})
    model.Input(name, DType::kF32, {"batch", "1", "past", "16"});
  model.Input("lengths", DType::kI32, {"batch"}).Input("mask", DType::kF32, {"total"});
  model.Node("Size", {"mask"}, "size").Node("Cast", {"size"}, "total", {{"to", 6}});
  model.Node("GroupQueryAttention", {"qkv", "", "", "past.key", "past.value", "lengths", "total"},
             "y", {{"num_heads", 2}, {"kv_num_heads", 1}});
  onnx::Node& node = *model.proto().mutable_graph()->mutable_node(2);
  node.set_domain("com.microsoft");
  model.Output("y");
  for (const char* name : {"present.key", "present.value"}) {
    node.add_output(name);
    model.Output(name);
  }
  const std::string path = testing::TempDir() + "/attention.onnx";
  ASSERT_OK(WriteFileAtomically(path, {model.bytes()}));
  ASSERT_OK_AND_ASSIGN(const auto loaded,
                       LoadOnnx(TestDevice(), path, {.compile = {.auto_state = true}}));
  ASSERT_OK_AND_ASSIGN(Session session, Session::Create(loaded));
  ASSERT_OK_AND_ASSIGN(const ir::Graph plain, ImportOnnxFile(path));
  const HostTensor empty = HostTensor::Zeros(DType::kF32, {2, 1, 0, 16}).value();
  NamedTensors cache = {{"past.key", empty}, {"past.value", empty}};
  for (int total = 5; total < 9; ++total) {
    const NamedTensors inputs = {
        {"qkv", example::Random({2, total == 5 ? 5 : 1, 64}, total, 1)},
        {"lengths", HostTensor::OfInts(DType::kI32, {total - 1, total - 3})},
        {"mask", HostTensor::Zeros(DType::kF32, {total}).value()}};
    cache.insert(inputs.begin(), inputs.end());
    ASSERT_OK_AND_ASSIGN(const auto expected, ir::Interpret(plain, cache));
    EXPECT_OK(CompareTensors(session.Run(inputs).value()[0], expected[0])) << total;
    EXPECT_THAT(session.Run(inputs), FailsWith("must count the tokens that the state holds"));
    cache = {{"past.key", expected[1]}, {"past.value", expected[2]}};
  }
  EXPECT_OK(session.TruncateState(3));
}

}  // namespace
}  // namespace weft
