// Products with quantised weights on every target, against the interpreter.
#include <cmath>

#include "weft/compiler/pipeline.h"
#include "weft/ir/builder.h"
#include "weft/ir/interpreter.h"
#include "weft/ir/op_kind.h"
#include "weft/runtime/diagnostics.h"
#include "weft/runtime/loaded_program.h"
#include "weft/tensor/compare.h"
#include "weft/tensor/random.h"
#include "weft/testing/device.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using ir::Value;

constexpr int64_t kDepth = 96;
constexpr int64_t kColumns = 70;

struct Form {
  int64_t bits;
  int64_t block;
  DType packed;
  bool transposed;
  bool bytes;
};

Value Random(ir::Builder& builder, DType dtype, const Dims& dims, double low, double high) {
  return builder.Constant(RandomTensor(dtype, dims, builder.graph().size(), low, high).value());
}

// Whole numbers, with 127 in each block of 16, times a power of two: rounding to bytes keeps them.
HostTensor Activations(int64_t rows) {
  HostTensor x = RandomTensor(DType::kF32, {rows, kDepth}, rows, -127, 127).value();
  for (int64_t i = 0; i < x.size(); ++i)
    x.SetDouble(i, std::ldexp(i % 16 == 5 ? 127 : std::round(x.GetDouble(i)), i / kDepth - 9));
  return x;
}

Value Product(Value x, const Form& form) {
  ir::Builder& builder = x.builder();
  const auto dims = [&](int64_t along) {
    return form.transposed ? Dims{kColumns, along} : Dims{along, kColumns};
  };
  Dims packed = dims(kDepth);
  const int64_t length = std::exchange(packed[1], packed[1] * form.bits / 8);
  const double least = form.packed == DType::kI8 ? -128 : 0;
  const Value data = Random(builder, form.packed, packed, least, least + 255);
  const Value scales = Random(builder, DType::kF32, dims(kDepth / form.block), -0.1, 0.1);
  const Value zeros = Random(builder, form.packed, dims(kDepth / form.block), 0, 7);
  const Value weights =
      Dequantise(data, scales, zeros, {form.bits, length, form.transposed ? 1 : 0, form.block});
  return builder.Add({ir::Op::kMatMul,
                      {x.id(), (form.transposed ? SwapAxes(weights, 0, 1) : weights).id()},
                      form.bytes ? ir::Attrs{{"bytes", {ir::kMayRoundToBytes}}} : ir::Attrs()});
}

ir::Graph Products() {
  ir::Builder builder;
  const Value x = builder.Input("x", {DType::kF32, {Expr::Symbol("n"), kDepth}});
  const auto output = [&](Value y) {
    builder.graph().AddOutput(absl::StrCat("y", builder.graph().outputs().size()), y.id());
  };
  output(Product(x, {4, 32, DType::kU8, true, true}));
  output(Product(x, {8, 16, DType::kI8, false, true}));
  output(Product(x, {4, 16, DType::kI8, false, false}));
  const Value left = Cast(Cast(x * 999.0, DType::kU8), DType::kI32) - 77.0;
  const Value right = Cast(Random(builder, DType::kI8, {kDepth, kColumns}, -128, 127), DType::kI32);
  const Value zeros = Random(builder, DType::kI32, {kColumns}, -5, 5);
  output(Cast(MatMul(left, right - zeros), DType::kF32));
  EXPECT_OK(builder.status());
  return builder.graph();
}

class WordsTest : public testing::TestWithParam<CompileOptions> {};

TEST_P(WordsTest, MatchesTheInterpreter) {
  const ir::Graph graph = Products();
  ASSERT_OK_AND_ASSIGN(Program program, Compile(graph, GetParam()));
  for (const char* function : {"dot_nibbles", "dot_bytes"})
    EXPECT_THAT(SourceOf(program), testing::HasSubstr(function));
  ASSERT_OK_AND_ASSIGN(const auto model, LoadedProgram::Load(TestDevice(), std::move(program)));
  ASSERT_OK_AND_ASSIGN(Session session, CreateSession(model, {.poison = true}));
  for (const int rows : {1, 2, 3, 13}) {
    const NamedTensors inputs = {{"x", Activations(rows)}};
    ASSERT_OK_AND_ASSIGN(const auto expected, ir::Interpret(graph, inputs));
    ASSERT_OK_AND_ASSIGN(const auto actual, session.Run(inputs));
    for (size_t i = 0; i < 3; ++i)
      EXPECT_OK(CompareTensors(actual[i], expected[i])) << rows << " " << i;
    EXPECT_EQ(actual[3].ToDoubles(), expected[3].ToDoubles());
  }
  HostTensor spoilt = Activations(1);
  spoilt.SetDouble(40, NAN);
  EXPECT_TRUE(std::isnan(session.Run({{"x", spoilt}}).value()[0].GetDouble(0)));
}

// Its kernels do not call a body that stands apart.
CompileOptions CpuInGroups() {
  return {.target = "cpu", .tuning = "weft-tuning 1 cpu\n*: work_group_size=4\n"};
}

INSTANTIATE_TEST_SUITE_P(All, WordsTest,
                         testing::Values(CompileOptions{"cpu", 4}, CompileOptions{"cpu", 8},
                                         CompileOptions{"cpu", 16}, CpuInGroups(),
                                         CompileOptions{"gpu"}, CompileOptions{"adreno"},
                                         CompileOptions{"mali"}));

TEST(WordsTest, FloatActivationsAreNotRounded) {
  ASSERT_OK_AND_ASSIGN(const Program program, Compile(Products(), {.float_activations = true}));
  EXPECT_THAT(SourceOf(program), testing::Not(testing::HasSubstr("dot_nibbles")));
}

TEST(WordsTest, ATiedTableIsStoredOnce) {
  for (const bool quantised : {true, false}) {
    ir::Builder builder;
    const Value ids = builder.Input("ids", {DType::kI64, {Expr::Symbol("n")}});
    Value table = Random(builder, quantised ? DType::kU8 : DType::kF32, {256, 64}, 0, 99);
    if (quantised) {
      const Value scales = Random(builder, DType::kF32, {256, 2}, 0, 1);
      table = Dequantise(table, scales, builder.Scalar(DType::kU8, 8), {4, 128, 1, 64});
    }
    builder.graph().AddOutput("y", MatMul(Take(table, ids, 0), SwapAxes(table, 0, 1)).id());
    for (const std::string& target : BuiltInProfileNames()) {
      ASSERT_OK_AND_ASSIGN(Program program, Compile(builder.graph(), {target}));
      int64_t bytes = 0;
      for (const StepList::Tensor& tensor : program.regions[0].main.tensors)
        bytes += std::ssize(tensor.data.view);
      EXPECT_EQ(bytes, quantised ? 256 * (64 + 8) : 256 * 64 * 4) << target;
      ASSERT_OK_AND_ASSIGN(const auto model, LoadedProgram::Load(TestDevice(), std::move(program)));
      const NamedTensors inputs = {{"ids", HostTensor::OfInts(DType::kI64, {3, 255, 70})}};
      EXPECT_OK(CompareTensors(Session::Create(model)->Run(inputs).value()[0],
                               ir::Interpret(builder.graph(), inputs).value()[0]));
    }
  }
}

}  // namespace
}  // namespace weft
