// The schedules of several launches, against the interpreter. Each graph is compiled once, and run
// at sizes on both sides of where its variants, runs and parts change.
#include <cmath>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "weft/ir/builder.h"
#include "weft/ir/composites.h"
#include "weft/ir/text.h"
#include "weft/symbolic/evaluator.h"
#include "weft/symbolic/text.h"
#include "weft/testing/device.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using ir::Op;
using ir::Value;

// Each row of `sizes` has a value for each of `names`.
std::vector<Bindings> Shapes(const std::vector<std::string>& names,
                             const std::vector<Dims>& sizes) {
  std::vector<Bindings> shapes;
  for (const Dims& row : sizes) {
    Bindings& dims = shapes.emplace_back();
    for (size_t i = 0; i < names.size(); ++i) dims[names[i]] = row[i];
  }
  return shapes;
}

class LongRowsTest : public testing::TestWithParam<std::string> {
 protected:
  static absl::Status Matches(const std::string& text, const std::vector<Bindings>& shapes) {
    WEFT_ASSIGN_OR_RETURN(const ir::Graph graph, ir::ParseGraph(text));
    return MatchesInterpreter(graph, {GetParam()}, shapes);
  }
};

INSTANTIATE_TEST_SUITE_P(Targets, LongRowsTest, testing::Values("cpu", "gpu"),
                         [](const auto& info) { return info.param; });

constexpr const char* kTopK = R"(
  func(%x: f32[b, n], %sized: f32[k]) {
    %scale: f32[1, 1] = const [200]
    %scales = broadcast(%scale) {shape = [b, n]}
    %scaled = mul(%x, %scales)
    %tied = round(%scaled)
    %best = sort(%tied) {count = k, descending = 1}
    return %best
  })";

TEST_P(LongRowsTest, TopK) {
  EXPECT_OK(Matches(kTopK, Shapes({"b", "n", "k"}, {{1, 1, 1},
                                                    {2, 5, 0},
                                                    {0, 70, 3},
                                                    {3, 17, 17},
                                                    {2, 64, 4},
                                                    {2, 65, 5},
                                                    {1, 129, 100},
                                                    {1, 258, 3},
                                                    {2, 300, 300},
                                                    {1, 700, 16},
                                                    {1, 700, 50}})));
}

TEST_P(LongRowsTest, TopKOfVeryLongRows) {
  EXPECT_OK(
      Matches(kTopK, Shapes({"b", "n", "k"}, {{1, 524291, 7}, {2, 9001, 9001}, {1, 20000, 4500}})));
}

TEST_P(LongRowsTest, KeysKeepTheOrderOfEveryKindOfNumber) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  ir::Builder builder;
  const Value picks = builder.Input("picks", {DType::kI64, {2, 23}});
  int outputs = 0;
  const auto add = [&](const HostTensor& seven) {
    if (seven.dtype() == DType::kF64 && !TestDevice()->info().fp64) return;
    const Value order = Sort(Take(builder.Constant(seven), picks, 0), 1, 23, outputs % 2 == 0);
    builder.graph().AddOutput(absl::StrCat("order", outputs++), order.id());
  };
  for (const DType dtype : {DType::kF32, DType::kF32, DType::kF16, DType::kF64})
    add(HostTensor::OfDoubles(dtype, {NAN, -0.0, 0.0, -kInfinity, kInfinity, -NAN, -2.5}));
  add(HostTensor::OfInts(DType::kI8, {-128, 127, 0, -1, 1, 5, -7}));
  add(HostTensor::OfInts(DType::kI32, {INT32_MIN, INT32_MAX, 0, -1, 1, 5, -7}));
  add(HostTensor::OfInts(DType::kU32, {1U << 31, UINT32_MAX, 0, INT32_MAX, 1, 5, 7}));
  for (const DType dtype : {DType::kI64, DType::kU64})
    add(HostTensor::OfInts(dtype,
                           {INT64_MIN, INT64_MAX, 0, -1, 1, int64_t{1} << 32, INT64_MAX - 1}));
  ASSERT_OK(builder.status());
  EXPECT_OK(MatchesInterpreter(builder.graph(), {GetParam()}, {{}}));
}

TEST_P(LongRowsTest, TuplesSortAsInADictionary) {
  EXPECT_OK(
      Matches(R"(
    func(%x: i64[b, n, w]) {
      %order = sort(%x) {count = n, descending = 0, tuples = 1}
      return %order
    })",
              Shapes({"b", "n", "w"}, {{2, 75, 2}, {1, 130, 4}, {1, 9, 1}, {1, 9, 0}, {1, 1, 3}})));
}

constexpr const char* kScans = R"(
  func(%x: f32[a, n, c], %mask: bool[a, n], %sized: f32[k]) {
    %sums = cumsum(%x) {axis = 1}
    %trues = sort(%mask) {count = k, descending = 1}
    %falses = sort(%mask) {count = n, descending = 0}
    return %sums, %trues, %falses
  })";

TEST_P(LongRowsTest, ScansAndPartitions) {
  EXPECT_OK(Matches(kScans,
                    Shapes({"a", "n", "c", "k"},
                           {{2, 0, 1, 0}, {3, 37, 5, 30}, {2, 1025, 5, 100}, {1, 5200, 1, 4000}})));
}

TEST_P(LongRowsTest, ScansAndPartitionsOfVeryLongRows) {
  EXPECT_OK(Matches(kScans,
                    Shapes({"a", "n", "c", "k"}, {{1, 600011, 1, 250000}, {2, 50000, 9, 40000}})));
}

// A sampler counts the sums below a draw, so one that fell would pick a token of no probability.
TEST_P(LongRowsTest, SumsOfAVeryLongRowOfPositiveFloatsNeverFall) {
  EXPECT_OK(Matches(R"(
    func(%x: f32[n]) {
      %scale: f32[1] = const [30]
      %scales = broadcast(%scale) {shape = [n]}
      %logits = mul(%x, %scales)
      %weights = exp(%logits)
      %sums = cumsum(%weights) {axis = 0}
      %earlier = slice(%sums) {starts = [0], steps = [1], shape = [n - 1]}
      %later = slice(%sums) {starts = [1], steps = [1], shape = [n - 1]}
      %falls = lt(%later, %earlier)
      return %falls
    })",
                    {{{"n", 300000}}}));
}

// Coordinates and scores are whole numbers, so there are ties, and empty boxes.
TEST_P(LongRowsTest, Suppression) {
  EXPECT_OK(Matches(R"(
    func(%at: i32[b, n, 2], %size: u8[b, n, 2], %x: i32[b, c, n], %sized: f32[k]) {
      %low: f32[b, n, 2] = cast(%at)
      %sides: f32[b, n, 2] = cast(%size)
      %high = add(%low, %sides)
      %boxes = concat(%low, %high) {axis = 2}
      %scores: f32[b, c, n] = cast(%x)
      %half: f32[] = const [0.5]
      %least: f32[] = const [-1]
      %some = suppress(%boxes, %scores, %half, %least) {count = k}
      %logs = log(%scores)
      %none: f32[] = const [0]
      %apart = suppress(%boxes, %logs, %none) {count = k}
      return %some, %apart
    })",
                    Shapes({"b", "c", "n", "k"}, {{2, 2, 70, 70},
                                                  {1, 1, 200, 200},
                                                  {1, 2, 130, 5},
                                                  {1, 1, 1, 1},
                                                  {1, 2, 9, 0},
                                                  {1, 2, 0, 0}})));
}

constexpr const char* kTransforms = R"(
  func(%x: f32[b, n, p], %sized: f32[k, m]) {
    %y = fourier(%x) {length = m, bins = k, inverse = 1}
    return %y
  })";

TEST_P(LongRowsTest, FourierOfAnyLength) {
  std::vector<Dims> sizes = {
      {2, 0, 1, 5, 5}, {0, 4, 1, 4, 4}, {2, 50, 2, 128, 3}, {1, 3, 2, 97, 60}};
  for (const int64_t n : {1, 2, 3, 4, 7, 8, 16, 20, 32, 33, 64, 100, 256})
    sizes.push_back({2, n, 1 + n % 3 % 2, n, n});
  EXPECT_OK(Matches(kTransforms, Shapes({"b", "n", "p", "m", "k"}, sizes)));
}

// Few bins keep the interpreter quick, but each depends on every pass.
TEST_P(LongRowsTest, FourierOfAVeryLongRow) {
  EXPECT_OK(Matches(kTransforms, Shapes({"b", "n", "p", "m", "k"}, {{1, 2048, 2, 2048, 2048},
                                                                    {1, 65536, 2, 65536, 99},
                                                                    {1, 100003, 1, 100003, 99}})));
}

TEST_P(LongRowsTest, TheBinsOfARealSignalThatMirrorThemselvesAreExactlyReal) {
  const ir::Graph graph = ir::ParseGraph(R"(
    func(%x: f32[2, n, 1]) {
      %y = fourier(%x) {length = n, bins = n // 2 + 1, inverse = 0}
      %bits: i32[2, n // 2 + 1, 2] = bitcast(%y)
      %first = slice(%bits) {starts = [0, 0, 1], steps = [1, 1, 1], shape = [2, 1, 1]}
      %last = slice(%bits) {starts = [0, n // 2, 1], steps = [1, 1, 1], shape = [2, 1, 1]}
      return %y, %first, %last
    })")
                              .value();
  EXPECT_OK(MatchesInterpreter(graph, {GetParam()}, {{{"n", 20}}, {{"n", 64}}, {{"n", 150}}}));
}

TEST(FourierTest, TakesHalvesAndDoubles) {
  ir::Builder builder;
  for (const DType dtype : {DType::kF16, DType::kF64}) {
    if (dtype == DType::kF64 && !TestDevice()->info().fp64) continue;
    const std::string name(ShortName(dtype));
    const Value y = builder.Add({.op = Op::kFourier,
                                 .operands = {builder.Input(name, {dtype, {45, 2}}).id()},
                                 .attrs = {{"length", {45}}, {"bins", {45}}, {"inverse", {0}}}});
    builder.graph().AddOutput("of_" + name, y.id());
  }
  EXPECT_OK(MatchesInterpreter(builder.graph(), {"cpu", 16}, {{}}));
}

TEST(SplitRowsTest, MatchesWithTextures) {
  ir::Builder builder;
  const Expr n = Expr::Symbol("n");
  const Value x = builder.Input("x", {DType::kF32, {1, 5, n, 3}});
  const Value y = Pool(Op::kWindowMax, x, {1, 1}, {{1, 1}, {1, 1}, {0, 0}, {0, 0}});
  const Value shares = Softmax(y, {2, 3});
  builder.graph().AddOutput(
      "shares", Pool(Op::kWindowSum, shares, {1, 2}, {{1, 1}, {1, 1}, {0, 0}, {0, 0}}).id());
  builder.graph().AddOutput("sum", Reduce(Op::kReduceSum, x * x, {0, 1, 2, 3}).id());
  builder.graph().AddOutput("best", ArgExtreme(Op::kReduceMax, Flatten(x), 0, false).id());
  ASSERT_OK(builder.status());
  EXPECT_OK(
      MatchesInterpreter(builder.graph(), {"mali"}, {{{"n", 3}}, {{"n", 171}}, {{"n", 9001}}}));
}

// The steps with at least as many operations as the input has elements are those that read it all.
TEST(SpreadTest, NoGpuGivesTenThousandElementsToOneWorkItem) {
  const auto fourier = [](Value x) {
    const Value signal = Unsqueeze(Flatten(x), 1);
    return x.builder().Add(
        {.op = Op::kFourier,
         .operands = {signal.id()},
         .attrs = {{"length", {signal.dim(0)}}, {"bins", {signal.dim(0)}}, {"inverse", {0}}}});
  };
  const auto suppress = [](Value x) {
    const Value scores = Reshape(x, {1, 1, Product(x.shape())});
    const Value boxes = BroadcastTo(Unsqueeze(Flatten(x), 1), {1, scores.dim(2), 4});
    return x.builder().Add(
        {.op = Op::kSuppress,
         .operands = {boxes.id(), scores.id(), x.builder().Scalar(x.dtype(), 0).id()},
         .attrs = {{"count", {100}}}});
  };
  const std::vector<std::function<Value(Value)>> ops = {
      [](Value x) { return Reduce(Op::kReduceSum, x, {0, 1}); },
      [](Value x) { return Reduce(Op::kReduceProd, x, {0}); },
      [](Value x) { return Softmax(x, {0, 1}); },
      [](Value x) { return ArgExtreme(Op::kReduceMax, Flatten(x), 0, false); },
      [](Value x) { return Accumulate(Op::kCumSum, x, 0); },
      [](Value x) { return Accumulate(Op::kCumProd, Flatten(x), 0); },
      [](Value x) { return Sort(Flatten(x), 0, 1, true); },
      [](Value x) { return Sort(Flatten(x), 0, 50, true); },
      [](Value x) { return Sort(Flatten(x), 0, Product(x.shape()), false); },
      [](Value x) { return Sort(Less(0.0, Flatten(x)), 0, 100, true); },
      fourier,
      suppress};
  constexpr int64_t kElements = 10000;
  for (const char* target : {"gpu", "adreno", "mali"}) {
    for (const Expr& n : {Expr(kElements / 4), Expr::Symbol("n")}) {
      for (size_t op = 0; op < ops.size(); ++op) {
        ir::Builder builder;
        builder.graph().AddOutput("y", ops[op](builder.Input("x", {DType::kF32, {n, 4}})).id());
        ASSERT_OK(builder.status());
        ASSERT_OK_AND_ASSIGN(const Program program, Compile(builder.graph(), {target}));
        int long_steps = 0;
        for (const StepList::Step& step : program.regions[0].main.steps) {
          const Dims values =
              Evaluator({step.work_items, step.flops}).Evaluate({{"n", kElements / 4}}).value();
          if (values[0] == 0 || values[1] < kElements / 2) continue;
          ++long_steps;
          EXPECT_GE(values[0], 32) << "op " << op << " under " << target << " at " << ToString(n);
        }
        EXPECT_GT(long_steps, 0) << "op " << op;
      }
    }
  }
}

}  // namespace
}  // namespace weft
