// Fused attention on the device, against the interpreter, which stores every score.
#include <cmath>

#include "weft/ir/composites.h"
#include "weft/testing/device.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using ir::Op;
using ir::Value;

class AttentionTest : public testing::TestWithParam<std::string> {
 protected:
  Value Input(const std::string& name, const ir::Shape& shape, DType dtype = DType::kF32) {
    return builder_.Input(name, {dtype, shape});
  }

  // Also checks that no tensor has a size that grows with queries times keys.
  absl::Status Matches(Value result, const std::vector<Bindings>& shapes) {
    WEFT_RETURN_IF_ERROR(builder_.status());
    builder_.graph().AddOutput("y", result.id());
    const CompileOptions options = {GetParam()};
    WEFT_ASSIGN_OR_RETURN(const Program program, Compile(builder_.graph(), options));
    for (const planner::Buffer& tensor :
         TensorBuffers(program.regions[0].main, StepList::Role::kActivation))
      EXPECT_LT(Evaluate(tensor.size, {{"q", 1 << 15}, {"k", 1 << 15}}).value(), 1 << 28)
          << tensor.name;
    return MatchesInterpreter(builder_.graph(), options, shapes);
  }

  ir::Builder builder_;
  const Expr q_ = Expr::Symbol("q");
  const Expr k_ = Expr::Symbol("k");
};

INSTANTIATE_TEST_SUITE_P(Targets, AttentionTest, testing::ValuesIn(BuiltInProfileNames()),
                         [](const auto& info) { return info.param; });

TEST_P(AttentionTest, MaskedWithOddHeadsAndMergedBatches) {
  const Value query = Input("query", {2, q_, 11});
  const Value scores = Reshape(MatMul(query * 4.0, Input("key", {2, 11, k_})), {1, 2, q_, k_});
  const Value mask = Cast(Input("mask", {k_}, DType::kBool), DType::kF32) * -3.4e38;
  const Value weights = Reshape(ir::Softmax(scores + mask, {-1}), {2, q_, k_});
  EXPECT_OK(Matches(Unary(Op::kTanh, MatMul(weights, Input("value", {2, k_, 7}))),
                    {{{"q", 67}, {"k", 53}},
                     {{"q", 1}, {"k", 70}},
                     {{"q", 2}, {"k", 300}},
                     {{"q", 5}, {"k", 1}},
                     {{"q", 5}, {"k", 0}},
                     {{"q", 2}, {"k", 0}},
                     {{"q", 0}, {"k", 3}}}));
}

TEST_P(AttentionTest, LargeHeads) {
  const Value scores = MatMul(Input("query", {q_, 128}), SwapAxes(Input("key", {k_, 128}), 0, 1));
  EXPECT_OK(Matches(MatMul(ir::Softmax(scores, {-1}), Input("value", {k_, 80})),
                    {{{"q", 5}, {"k", 19}}, {{"q", 1}, {"k", 3}}}));
}

TEST_P(AttentionTest, WideHeads) {
  const Value scores = MatMul(Input("query", {q_, 520}), SwapAxes(Input("key", {k_, 520}), 0, 1));
  EXPECT_OK(Matches(MatMul(ir::Softmax(scores * 0.05, {-1}), Input("value", {k_, 300})),
                    {{{"q", 21}, {"k", 70}}, {{"q", 1}, {"k", 3}}, {{"q", 1}, {"k", 260}}}));
}

// Whole blocks of keys are masked, both before and after those that a query sees.
TEST_P(AttentionTest, SlidingWindow) {
  const Value scores = MatMul(Input("query", {q_, 8}), Input("key", {8, k_}));
  const Value behind =
      AlongAxis(builder_.Iota(q_), 0, 2) + builder_.Dim(k_ - q_) - builder_.Iota(k_);
  const Value mask = Select(LessEqual(Unary(Op::kAbs, behind), builder_.Dim(5)),
                            builder_.Scalar(DType::kF32, 0), builder_.Scalar(DType::kF32, -3.4e38));
  EXPECT_OK(Matches(MatMul(ir::Softmax(scores + mask, {-1}), Input("value", {k_, 8})),
                    {{{"q", 100}, {"k", 130}}, {{"q", 110}, {"k", 70}}, {{"q", 1}, {"k", 8400}}}));
}

TEST_P(AttentionTest, CausalWithGroupedQueriesAndRowsThatSeeNothing) {
  const auto repeated = [&](const char* name) {
    return Reshape(BroadcastTo(Input(name, {2, 1, k_, 8}), {2, 2, k_, 8}), {4, k_, 8});
  };
  const Value query = Input("query", {4, q_, 8});
  const Value scores = MatMul(query, SwapAxes(repeated("key"), 1, 2) * 3.0);
  const Value last = AlongAxis(builder_.Iota(q_), 0, 2) + builder_.Dim(k_ - q_);
  const Value weights = ir::Softmax(
      Select(LessEqual(builder_.Iota(k_), last), scores, builder_.Scalar(DType::kF32, -INFINITY)),
      {-1});
  const Value safe =
      Select(Unary(Op::kNot, Equal(weights, weights)), builder_.Scalar(DType::kF32, 0), weights);
  const Value attended = Reshape(SwapAxes(MatMul(safe, repeated("value")), 0, 1), {q_, 32});
  EXPECT_OK(Matches(ir::Standardize(attended, {-1}, 1e-3), {{{"q", 19}, {"k", 50}},
                                                            {{"q", 110}, {"k", 70}},
                                                            {{"q", 9}, {"k", 4}},
                                                            {{"q", 2}, {"k", 1}}}));
}

}  // namespace
}  // namespace weft
