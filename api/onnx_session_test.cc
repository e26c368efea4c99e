#include "weft/api/onnx_session.h"

#include "weft/api/variants.h"
#include "weft/support/file.h"
#include "weft/testing/onnx_model.h"
#include "weft/testing/status_matchers.h"
#include "weft/testing/test_device.h"

namespace weft {
namespace {

constexpr DType kF32 = DType::kF32;

HostTensor Ones(const Dims& dims) {
  HostTensor tensor = HostTensor::Zeros(kF32, dims).value();
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.SetDouble(i, 1);
  return tensor;
}

std::string Save(const OnnxModel& model) {
  std::string path = testing::TempDir() + "/model.onnx";
  EXPECT_OK(WriteFileAtomically(path, {model.bytes()}));
  return path;
}

OnnxModel Joining() {
  return OnnxModel()
      .Input("a", kF32, {"n"})
      .Input("b", kF32, {"n"})
      .Node("Concat", {"a", "b"}, "y", {{"axis", 0}})
      .Output("y");
}

TEST(VariantsTest, BuildsForEachStructureOnceAndNeverForASize) {
  ASSERT_OK_AND_ASSIGN(const auto variants, Variants::Open(TestDevice(), {Save(Joining())}, {}));
  const auto model_for = [&](int64_t a, int64_t b) {
    return variants->For(onnx::ExamplesOf({{"a", Ones({a})}, {"b", Ones({b})}})).value();
  };
  const auto equal = model_for(2, 2);
  const auto unequal = model_for(2, 3);
  EXPECT_NE(equal, unequal);
  EXPECT_EQ(model_for(7, 7), equal);
  EXPECT_EQ(model_for(9, 0), unequal);
}

TEST(OnnxSessionTest, TakesRanksFromItsInputs) {
  OnnxModel model = OnnxModel().Input("x", kF32, {}).Node("Squeeze", {"x"}, "y").Output("y");
  model.proto()
      .mutable_graph()
      ->mutable_input(0)
      ->mutable_type()
      ->mutable_tensor_type()
      ->clear_shape();
  ASSERT_OK_AND_ASSIGN(OnnxSession session, OnnxSession::Open(TestDevice(), Save(model)));
  EXPECT_EQ(session.Run({{"x", Ones({2, 3})}}).value()[0].dims(), (Dims{2, 3}));
  EXPECT_EQ(session.Run({{"x", Ones({1, 3})}}).value()[0].dims(), (Dims{3}));
  EXPECT_EQ(session.Run({{"x", Ones({4, 1, 5})}}).value()[0].dims(), (Dims{4, 5}));
  EXPECT_THAT(ImportOnnx(model.bytes()), FailsWith("give --rank x=N"));
  const ImportOptions settled = {.ranks = {{"x", 2}}, .assumptions = {Eq(Expr::Symbol("x_0"), 1)}};
  ASSERT_OK_AND_ASSIGN(const ir::Graph graph, ImportOnnx(model.bytes(), settled));
  EXPECT_EQ(ToString(graph[graph.outputs()[0].node].type), "f32[x_1]");
  EXPECT_THAT(graph.checks().back().message, testing::HasSubstr("--assume 'x_1 == 1'"));
}

TEST(OnnxSessionTest, NamesNoFlagForARankThatDependsOnData) {
  const OnnxModel model = OnnxModel()
                              .Input("x", kF32, {"2", "n"})
                              .Node("NonZero", {"x"}, "places")
                              .Node("Squeeze", {"places"}, "y")
                              .Output("y");
  ASSERT_OK_AND_ASSIGN(OnnxSession session, OnnxSession::Open(TestDevice(), Save(model)));
  EXPECT_EQ(session.Run({{"x", Ones({2, 3})}}).value()[0].dims(), (Dims{2, 6}));
  const HostTensor one = HostTensor::FromVector<float>({0, 0, 5, 0}, {2, 2}).value();
  EXPECT_THAT(session.Run({{"x", one}}), FailsWith("a rank that depends on data is not supported"));
}

TEST(OnnxSessionTest, AnInputReplacesAnInitializer) {
  const OnnxModel model = OnnxModel()
                              .Input("x", kF32, {"2"})
                              .Input("w", kF32, {"2"})
                              .Initializer("w", HostTensor::OfDoubles(kF32, {3, 4}))
                              .Node("Add", {"x", "w"}, "y")
                              .Output("y");
  ASSERT_OK_AND_ASSIGN(OnnxSession session, OnnxSession::Open(TestDevice(), Save(model)));
  const auto sum = [&](const NamedTensors& inputs) { return session.Run(inputs).value()[0]; };
  EXPECT_THAT(sum({{"x", Ones({2})}, {"w", Ones({2})}}).ToDoubles(), testing::ElementsAre(2, 2));
  EXPECT_THAT(sum({{"x", Ones({2})}}).ToDoubles(), testing::ElementsAre(4, 5));
  EXPECT_THAT(session.Run({{"w", Ones({2})}}), FailsWith("input \"x\" is missing"));
}

TEST(OnnxSessionTest, NeverBuildsFromAFileThatHasChanged) {
  ASSERT_OK_AND_ASSIGN(OnnxSession session, OnnxSession::Open(TestDevice(), Save(Joining())));
  Save(Joining().Output("a"));
  EXPECT_OK(session.Run({{"a", Ones({2})}, {"b", Ones({2})}}));
  EXPECT_THAT(session.Run({{"a", Ones({2})}, {"b", Ones({3})}}), FailsWith("has changed since"));
}

}  // namespace
}  // namespace weft
