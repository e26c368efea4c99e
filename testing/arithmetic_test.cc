// Integers at the ends of their ranges, on the device, against values that are worked out here.
#include "weft/api/jit.h"
#include "weft/importer/importer.h"
#include "weft/ir/control.h"
#include "weft/ir/interpreter.h"
#include "weft/testing/device.h"
#include "weft/testing/onnx_model.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using ir::Value;
using testing::ElementsAre;

HostTensor Longs(const Dims& values) { return HostTensor::OfInts(DType::kI64, values); }

// On the device; the interpreter must agree.
absl::StatusOr<Dims> Apply(const std::string& op, const HostTensor& a, const HostTensor& b) {
  const OnnxModel model = OnnxModel()
                              .Input("a", a.dtype(), {"n"})
                              .Input("b", b.dtype(), {"n"})
                              .Node(op, {"a", "b"}, "y")
                              .Output("y");
  WEFT_ASSIGN_OR_RETURN(const ir::Graph graph, ImportOnnx(model.bytes()));
  const NamedTensors inputs = {{"a", a}, {"b", b}};
  const auto outputs = StartSession(Compile(graph, {"gpu"}).value()).value().Run(inputs);
  const auto expected = ir::Interpret(graph, inputs);
  EXPECT_EQ(outputs.ok(), expected.ok());
  WEFT_RETURN_IF_ERROR(outputs.status());
  EXPECT_TRUE(*outputs == expected.value());
  Dims values((*outputs)[0].size());
  for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = (*outputs)[0].GetInt(i);
  return values;
}

TEST(ArithmeticTest, AnIntegerDivisionByZeroFailsTheRun) {
  for (const char* op : {"Div", "Mod"}) {
    for (const DType dtype : {DType::kI64, DType::kU8}) {
      EXPECT_THAT(Apply(op, HostTensor::OfInts(dtype, Dims(9, 7)),
                        HostTensor::OfInts(dtype, {1, 1, 1, 1, 1, 0, 1, 1, 1})),
                  FailsWith("by zero"))
          << op;
    }
  }
  // No lane past the end counts as a zero.
  EXPECT_THAT(Apply("Div", Longs({7, -7, 9}), Longs({2, 2, -1})).value(), ElementsAre(3, -3, -9));
}

TEST(ArithmeticTest, IntegerPowersKeepEveryBit) {
  EXPECT_THAT(Apply("Pow", Longs({3, -7, 1, -1, 5}), Longs({39, 21, -4, -3, 0})).value(),
              ElementsAre(4052555153018976267, -558545864083284007, 1, -1, 1));
}

TEST(ArithmeticTest, ValuesFromDimsHave64BitsInATrace) {
  const auto cube = Jit(TestDevice(), [](const Tensor& x) {
    const SymInt n = x.dim(0);
    return x + n * n * n;
  });
  for (const int64_t n : {2, 3, 1400, 100000})
    EXPECT_EQ(cube(Longs(Dims(n, 1))).value().Read().value().GetInt(n - 1), n * n * n + 1);
  EXPECT_EQ(cube.stats().traces, 2);
}

TEST(ArithmeticTest, ValuesFromALoopsCounterHave64Bits) {
  ir::Builder builder;
  const Value start = builder.Input("x", {DType::kI64, {1}});
  const auto trip = [](ir::Builder& body, const Expr& i, const std::vector<Value>& sum) {
    return ir::Trip{1, {sum[0] + body.Dim(i) * 3e9 + body.Dim(i * i * 1000000000)}};
  };
  builder.graph().AddOutput("y", While(builder, 4, {start}, trip)[0].id());
  Session session = StartSession(Compile(builder.graph(), {"mali"}).value()).value();
  EXPECT_EQ(session.Run({{"x", Longs({1})}}).value()[0].GetInt(0),
            1 + 6 * 3000000000 + 14000000000);
}

}  // namespace
}  // namespace weft
