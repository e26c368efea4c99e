#include "weft/importer/importer.h"
#include "weft/importer/one_op.h"
#include "weft/ir/interpreter.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

// Gives the last node of `model` a graph attribute.
void AddBody(OnnxModel& model, const std::string& name, OnnxModel body) {
  onnx::Attribute& attribute =
      *model.proto().mutable_graph()->mutable_node()->rbegin()->add_attribute();
  attribute.set_name(name);
  attribute.set_type(5);
  *attribute.mutable_g() = body.proto().graph();
}

std::vector<double> First(const OnnxModel& model, const NamedTensors& inputs) {
  return ir::Interpret(ImportOnnx(model.bytes()).value(), inputs).value()[0].ToDoubles();
}

TEST(ControlTest, BranchesReadTheGraphAroundThemAndMayDifferInSize) {
  OnnxModel model = OnnxModel()
                        .Input("c", DType::kBool, {})
                        .Input("x", DType::kF32, {"n"})
                        .Node("If", {"c"}, "y")
                        .Output("y");
  AddBody(model, "then_branch", OnnxModel().Node("Neg", {"x"}, "a").Output("a"));
  AddBody(model, "else_branch",
          OnnxModel().Node("Concat", {"x", "x"}, "b", {{"axis", 0}}).Output("b"));
  EXPECT_THAT(First(model, {{"c", Scalar(DType::kBool, 1)}, {"x", Floats({3})}}),
              testing::ElementsAre(-3));
  EXPECT_THAT(First(model, {{"c", Scalar(DType::kBool, 0)}, {"x", Floats({3})}}),
              testing::ElementsAre(3, 3));
}

TEST(ControlTest, ALoopCarriesItsValueThroughAnyNumberOfTrips) {
  OnnxModel model = OnnxModel()
                        .Input("m", DType::kI64, {})
                        .Input("x", DType::kF32, {"1"})
                        .Node("Loop", {"m", "", "x"}, "y")
                        .Output("y");
  AddBody(model, "body",
          OnnxModel()
              .Input("i", DType::kI64, {})
              .Input("go", DType::kBool, {})
              .Input("v", DType::kF32, {"1"})
              .Node("Add", {"v", "v"}, "w")
              .Output("go")
              .Output("w"));
  for (const int trips : {0, 1, 5})
    EXPECT_THAT(First(model, {{"m", Scalar(DType::kI64, trips)}, {"x", Floats({3})}}),
                testing::ElementsAre(3 << trips));
}

}  // namespace
}  // namespace weft
