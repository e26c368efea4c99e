// Branches, loops and sizes from data, on the device and through a file, against known values.
#include "weft/ir/control.h"

#include "weft/importer/importer.h"
#include "weft/ir/body.h"
#include "weft/ir/interpreter.h"
#include "weft/ir/text.h"
#include "weft/program/file.h"
#include "weft/runtime/diagnostics.h"
#include "weft/runtime/loaded_program.h"
#include "weft/tensor/random.h"
#include "weft/testing/device.h"
#include "weft/testing/onnx_model.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using ir::Op;
using ir::Value;
using testing::ElementsAre;
using Values = std::vector<Value>;

HostTensor Floats(const std::vector<double>& values) {
  return HostTensor::OfDoubles(DType::kF32, values);
}
HostTensor Ints(const Dims& values) { return HostTensor::OfInts(DType::kI64, values); }

class ControlTest : public testing::Test {
 protected:
  // By way of its text and of a .weft file.
  void Start(const ir::Graph& graph) {
    ASSERT_OK_AND_ASSIGN(graph_, ir::ParseGraph(ToString(graph)));
    ASSERT_OK_AND_ASSIGN(const Program program, Compile(graph, {"cpu"}));
    const std::string path = testing::TempDir() + "control.weft";
    ASSERT_OK(WriteProgram(program, path));
    ASSERT_OK_AND_ASSIGN(session_, StartSession(ReadProgram(path).value()));
  }
  void Start(const Values& outputs) {
    ASSERT_OK(builder_.status());
    for (size_t i = 0; i < outputs.size(); ++i)
      builder_.graph().AddOutput(absl::StrCat("y", i), outputs[i].id());
    Start(builder_.graph());
  }

  // The interpreter must agree exactly.
  std::vector<HostTensor> Run(const NamedTensors& inputs) {
    const absl::StatusOr<std::vector<HostTensor>> outputs = session_->Run(inputs);
    EXPECT_OK(outputs);
    EXPECT_TRUE(outputs.ok() && *outputs == ir::Interpret(graph_, inputs).value());
    return outputs.value_or(std::vector<HostTensor>(graph_.outputs().size()));
  }

  ir::Builder builder_;
  const Expr n_ = Expr::Symbol("n");
  const Value x_ = builder_.Input("x", {DType::kF32, {n_}});
  ir::Graph graph_;
  std::optional<Session> session_;
};

TEST_F(ControlTest, BranchesGiveDifferentShapes) {
  const Value twice = x_ * 2.0;
  const Expr positive = ReadValues(Less(0.0, Reduce(Op::kReduceSum, twice, {0})))[0];
  const Values y = If(
      builder_, positive,
      [&](ir::Builder& body) { return Values{ir::Concat({Use(body, twice), Use(body, x_)}, 0)}; },
      [&](ir::Builder& body) { return Values{body.Full({1}, DType::kF32, 7)}; });
  ASSERT_NO_FATAL_FAILURE(Start({y[0] + 1.0, twice}));
  EXPECT_THAT(Run({{"x", Floats({1, 2})}})[0].ToDoubles(), ElementsAre(3, 5, 2, 3));
  EXPECT_THAT(Run({{"x", Floats({-1})}})[0].ToDoubles(), ElementsAre(8));
  EXPECT_THAT(Run({{"x", Floats({})}})[1].ToDoubles(), ElementsAre());
}

TEST_F(ControlTest, WhatABranchRequiresHoldsOnlyWhenItIsTaken) {
  const Values y = If(
      builder_, Mod(n_, 2),
      [&](ir::Builder& body) { return Values{Flatten(Reshape(Use(body, x_), {3, 1}))}; },
      [&](ir::Builder& body) { return Values{-Use(body, x_)}; });
  ASSERT_NO_FATAL_FAILURE(Start({y[0] + x_}));
  EXPECT_THAT(Run({{"x", Floats({1, 2, 3})}})[0].ToDoubles(), ElementsAre(2, 4, 6));
  EXPECT_THAT(Run({{"x", Floats({1, 2})}})[0].ToDoubles(), ElementsAre(0, 0));
  EXPECT_THAT(session_->Run({{"x", Floats({1})}}), FailsWith("cannot reshape"));
}

TEST_F(ControlTest, LoopsNestGrowStackAndMayMakeNoTrip) {
  const Values y = While(builder_, n_, {SliceAxis(x_, 0, 0, 0)},
                         [&](ir::Builder& body, const Expr& trip, const Values& grown) {
                           const Value item = SliceAxis(Use(body, x_), 0, trip, 1);
                           const Values doubled = While(
                               body, trip, {item}, [](ir::Builder&, const Expr&, const Values& v) {
                                 return ir::Trip{1, {v[0] * 2.0}, {v[0]}};
                               });
                           const Value joined = ir::Concat({grown[0], Flatten(doubled[1])}, 0);
                           return ir::Trip{ReadValues(Less(0.0, item))[0], {joined}, {doubled[0]}};
                         });
  ASSERT_NO_FATAL_FAILURE(Start(y));
  const std::vector<HostTensor> stopped = Run({{"x", Floats({1, 3, 5, -1, 9})}});
  EXPECT_THAT(stopped[0].ToDoubles(), ElementsAre(3, 5, 10, -1, -2, -4));
  EXPECT_THAT(stopped[1].ToDoubles(), ElementsAre(1, 6, 20, -8));
  EXPECT_THAT(Run({{"x", Floats({})}})[1].dims(), ElementsAre(0, 1));
}

TEST_F(ControlTest, AStackedResultMustKeepItsShape) {
  ASSERT_NO_FATAL_FAILURE(
      Start(While(builder_, n_, {}, [&](ir::Builder& body, const Expr& trip, const Values&) {
        return ir::Trip{1, {}, {body.Iota(trip + 1)}};
      })));
  EXPECT_THAT(session_->Run({{"x", Floats({1, 2})}}), FailsWith("changes its shape"));
  EXPECT_THAT(Run({{"x", Floats({1})}})[0].dims(), ElementsAre(1, 1));
}

TEST_F(ControlTest, ALongLoopAllocatesLittleAndHoldsSharedWeightsOnce) {
  const Value weights = builder_.Constant(RandomTensor(DType::kF32, {4096}, 1).value());
  const Value start = weights * Reduce(Op::kReduceSum, x_, {0});
  ASSERT_NO_FATAL_FAILURE(
      Start(While(builder_, 1000, {start}, [&](ir::Builder& body, const Expr&, const Values& v) {
        return ir::Trip{1, {Maximum(-v[0], Use(body, weights))}};
      })));
  const int64_t allocations = TestDevice()->counters().allocations;
  Run({{"x", Floats({2})}});
  EXPECT_LE(TestDevice()->counters().allocations - allocations, 6);
  const LoadedProgram& model = LoadedProgram::Of(session_->model());
  EXPECT_EQ(model.main(0).weights().value()->bytes() + model.main(1).weights().value()->bytes(),
            4 * 4096);
}

TEST_F(ControlTest, AnInputIsComparedWithConstantsOnTheHost) {
  const Value rate = builder_.Input("rate", {DType::kI64, {1}});
  Values flags;
  for (const Value test : {Equal(rate, 16000.0), Less(rate, -3.0), LessEqual(7.0, rate),
                           Not(Cast(rate, DType::kBool)) | (Less(0.0, rate) & Less(rate, 8.0))})
    flags.push_back(builder_.DimList(ReadValues(test)));
  ASSERT_NO_FATAL_FAILURE(Start({ir::Concat(flags, 0)}));
  for (const int64_t value : Dims{INT64_MIN, -4, -3, 0, 6, 7, 8, 15999, 16000, 16001, INT64_MAX}) {
    Run({{"x", Floats({})}, {"rate", Ints({value})}});
    EXPECT_EQ(LastRun(*session_).kernel_launches, 1);
  }
}

TEST_F(ControlTest, ACostlyConstantIsComputedAtLoad) {
  const Value range = Cast(builder_.Iota(300), DType::kF32);
  const Value table = Unsqueeze(range, 1) - Unsqueeze(range, 0);
  const Value sums = Reduce(Op::kReduceSum, Unary(Op::kAbs, table), {1});
  ASSERT_NO_FATAL_FAILURE(Start({MatMul(Unsqueeze(x_, 0), table) + Flatten(sums)}));
  const HostTensor x = Floats(std::vector<double>(300, 2));
  EXPECT_EQ(Run({{"x", x}})[0].GetDouble(0), 3 * 299 * 150);
  EXPECT_EQ(LastRun(*session_).kernel_launches, 1);
  EXPECT_EQ(session_->memory().arena_bytes, 0);
}

TEST_F(ControlTest, AConstantThatCannotBeComputedFailsOnlyTheRunsThatNeedIt) {
  const Values y = If(
      builder_, Mod(n_, 2),
      [&](ir::Builder& body) {
        const Value past_the_end = Take(Cast(body.Iota(100), DType::kF32), body.Iota(101), 0);
        return Values{Use(body, x_) + Reduce(Op::kReduceSum, past_the_end, {0})};
      },
      [&](ir::Builder& body) { return Values{-Use(body, x_)}; });
  ASSERT_NO_FATAL_FAILURE(Start(y));
  EXPECT_THAT(session_->Run({{"x", Floats({1})}}), FailsWith("out of range"));
  EXPECT_THAT(Run({{"x", Floats({1, 2})}})[0].ToDoubles(), ElementsAre(-1, -2));
}

TEST_F(ControlTest, OneCompileTakesAnyShapeOperand) {
  const OnnxModel model = OnnxModel()
                              .Input("x", DType::kF32, {"n"})
                              .Input("shape", DType::kI64, {"2"})
                              .Node("Reshape", {"x", "shape"}, "matrix")
                              .Node("NonZero", {"matrix"}, "y")
                              .Output("y");
  ASSERT_NO_FATAL_FAILURE(Start(ImportOnnx(model.bytes()).value()));
  const auto run = [&](const std::vector<double>& x, const Dims& shape) {
    return Run({{"x", Floats(x)}, {"shape", Ints(shape)}})[0];
  };
  EXPECT_THAT(run({0, 1, 0, 2}, {-1, 2}).ToDoubles(), ElementsAre(0, 1, 1, 1));
  EXPECT_THAT(run({0, 1, 0, 2}, {0, 1}).ToDoubles(), ElementsAre(1, 3, 0, 0));
  EXPECT_THAT(run({0, 0}, {1, -1}).dims(), ElementsAre(2, 0));
  EXPECT_THAT(session_->Run({{"x", Floats({1})}, {"shape", Ints({2, 2})}}),
              FailsWith("node \"matrix\" (Reshape): cannot reshape"));
  EXPECT_THAT(session_->Run({{"x", Floats({1})}, {"shape", Ints({-1, -1})}}),
              FailsWith("more than one -1"));
}

}  // namespace
}  // namespace weft
