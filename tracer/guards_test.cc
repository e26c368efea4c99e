// When a function is traced again, and what it says about that.
#include <atomic>
#include <thread>

#include "weft/ir/graph.h"
#include "weft/testing/status_matchers.h"
#include "weft/tracer/jit.h"
#include "weft/tracer/test_tensors.h"

namespace weft {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

auto Total(JitOptions options = {}) {
  return Jit(
      InterpreterBackend(),
      [](const Tensor& x) { return ReduceSum(Reshape(x * 2, {x.dim(0) * x.dim(1)}), {0}); },
      std::move(options));
}

// The number of traces after each call of Total, whose values it checks.
Dims TraceCounts(const std::vector<Dims>& shapes, JitOptions options = {}) {
  const auto total = Total(std::move(options));
  Dims counts;
  for (const Dims& shape : shapes) {
    const int64_t n = shape[0] * shape[1];
    EXPECT_THAT(ValuesOf(total(Counting(shape))), ElementsAre(n * (n - 1)));
    counts.push_back(total.stats().traces);
  }
  return counts;
}

JitOptions Marked(int axis, Mark mark) { return {.parameters = {{"x", {{axis, mark}}}}}; }

TEST(GuardsTest, ADimBecomesASymbolAtItsSecondValue) {
  EXPECT_THAT(TraceCounts({{1, 2}, {2, 2}, {3, 2}, {4, 2}, {5, 2}}), ElementsAre(1, 2, 2, 2, 2));
  EXPECT_THAT(TraceCounts({{5, 6}, {4, 6}, {3, 6}}), ElementsAre(1, 2, 2));
}

TEST(GuardsTest, ASymbolCoversZeroAndOne) {
  EXPECT_THAT(TraceCounts({{5, 6}, {4, 6}, {1, 6}, {0, 6}}), ElementsAre(1, 2, 2, 2));
}

TEST(GuardsTest, AMarkedDimIsASymbolAtOnceAndOthersStayStatic) {
  EXPECT_THAT(TraceCounts({{5, 6}, {4, 6}, {3, 6}}, Marked(0, Mark::Dynamic())),
              ElementsAre(1, 1, 1));
  EXPECT_THAT(TraceCounts({{5, 6}, {4, 6}, {3, 7}}, Marked(0, Mark::Dynamic())),
              ElementsAre(1, 1, 2));
}

TEST(GuardsTest, AStaticDimIsNeverPromoted) {
  EXPECT_THAT(TraceCounts({{2, 1}, {2, 2}, {2, 3}, {2, 2}}, Marked(-1, Mark::Static())),
              ElementsAre(1, 2, 3, 3));
}

TEST(GuardsTest, AMarkedRangeIsEnforcedAndNeedsNoOtherGuard) {
  const auto f = Jit(
      InterpreterBackend(), [](const Tensor& x) { return x.dim(0) > 8 ? -x : x; },
      Marked(0, Mark::Dynamic(1, 8)));
  EXPECT_OK(f(Counting({8})));
  EXPECT_THAT(f(Counting({9})), FailsWith("x.dim(0) is above its marked bound of 8"));
  EXPECT_THAT(f(Counting({0})), FailsWith("below"));
  EXPECT_OK(f(Counting({1})));
  EXPECT_EQ(f.stats().traces, 1);
  EXPECT_THAT(Total(Marked(2, Mark::Static()))(Counting({1, 1})), FailsWith("axis 2"));
}

TEST(GuardsTest, AnIntegerInArithmeticAndInAReshapeBecomesASymbol) {
  const auto f = Jit(InterpreterBackend(), [](const Tensor& x, const SymInt& n) {
    return Reshape(x + (2 * n - 1), {n, -1});
  });
  Dims counts;
  for (int n = 1; n <= 5; ++n) {
    const auto y = f(Counting({60}), n);
    EXPECT_THAT(DimsOf(y), ElementsAre(n, 60 / n));
    EXPECT_EQ(ValuesOf(y)[7], 7 + 2 * n - 1);
    counts.push_back(f.stats().traces);
  }
  EXPECT_THAT(counts, ElementsAre(1, 2, 2, 2, 2));
  EXPECT_THAT(f(Counting({60}), 7), FailsWith("cannot reshape"));
}

TEST(GuardsTest, AStrideIsGuardedOnItsValue) {
  const auto f = Jit(InterpreterBackend(), [](const Tensor& x, const SymInt& stride) {
    return Conv(x, Full({1, 1, 2}, 1.0), {.stride = stride});
  });
  for (int stride = 1; stride <= 4; ++stride) {
    const std::vector<double> y = ValuesOf(f(Counting({1, 1, 9}), stride));
    EXPECT_EQ(y.size(), 7 / stride + 1);
    EXPECT_EQ(y[1], 2 * stride + 1);
    EXPECT_EQ(f.stats().traces, stride);
  }
}

TEST(GuardsTest, ABranchRecordsTheRelation) {
  const auto f = Jit(InterpreterBackend(),
                     [](const Tensor& x, const SymInt& n) { return n < 4 ? x + n : x - n; },
                     {.parameters = {{"x"}, {"n"}}});
  Dims counts;
  for (int n = 0; n <= 5; ++n) {
    EXPECT_THAT(ValuesOf(f(Counting({1}), n)), ElementsAre(n < 4 ? n : -n));
    counts.push_back(f.stats().traces);
  }
  EXPECT_THAT(counts, ElementsAre(1, 2, 2, 2, 3, 3));
  EXPECT_EQ(f.stats().last_reason, "n < 4 no longer holds: n is 4");
}

TEST(GuardsTest, TheLeastRecentlyUsedTraceGoes) {
  JitOptions options = Marked(0, Mark::Static());
  options.capacity = 2;
  EXPECT_THAT(TraceCounts({{1, 1}, {2, 1}, {1, 1}, {3, 1}, {1, 1}, {2, 1}, {1, 1}}, options),
              ElementsAre(1, 2, 2, 3, 3, 4, 4));
}

TEST(GuardsTest, ABroadcastDependsOnWhichDimIsOne) {
  const JitOptions::Parameter any = {"", {{0, Mark::Dynamic()}}};
  const auto add = Jit(InterpreterBackend(), [](const Tensor& a, const Tensor& b) { return a + b; },
                       {.parameters = {any, any}});
  EXPECT_THAT(ValuesOf(add(Counting({2}), Counting({2}))), ElementsAre(0, 2));
  EXPECT_THAT(ValuesOf(add(Counting({1}), Counting({1}))), ElementsAre(0));
  EXPECT_EQ(add.stats().traces, 1);
  EXPECT_THAT(ValuesOf(add(Counting({3}), Counting({1}))), ElementsAre(0, 1, 2));
  EXPECT_THAT(ValuesOf(add(Counting({0}), Counting({1}))), ElementsAre());
  EXPECT_EQ(add.stats().traces, 2);
}

TEST(GuardsTest, OneTensorPassedTwiceIsTwoInputs) {
  const auto subtract =
      Jit(InterpreterBackend(), [](const Tensor& a, const Tensor& b) { return a - b; });
  const Tensor x = Counting({2});
  EXPECT_THAT(ValuesOf(subtract(x, x)), ElementsAre(0, 0));
  EXPECT_THAT(ValuesOf(subtract(x, HostTensor::OfDoubles(DType::kF32, {5, 5}))),
              ElementsAre(-5, -4));
  // Nor is an argument mistaken for a capture.
  const auto captures = Jit(InterpreterBackend(), [x](const Tensor& a) { return a - x; });
  EXPECT_THAT(ValuesOf(captures(x)), ElementsAre(0, 0));
  EXPECT_THAT(ValuesOf(captures(HostTensor::OfDoubles(DType::kF32, {5, 5}))), ElementsAre(5, 4));
}

TEST(GuardsTest, AnEarlierTraceKeepsItsDescription) {
  const auto total = Total();
  const auto first = total.GraphFor(Counting({5, 6})).value();
  EXPECT_OK(total(Counting({4, 6})));
  EXPECT_EQ(first->inputs()[0].declared.shape, ir::ToShape({5, 6}));
}

TEST(GuardsTest, ExplainsEachTrace) {
  std::vector<std::string> reasons;
  const auto f = Jit(InterpreterBackend(),
                     [](const Tensor& q, float scale) { return q.dim(1) > 512 ? q : q * scale; },
                     {.parameters = {{"q"}, {"scale"}},
                      .on_trace = [&](const std::string& reason) { reasons.push_back(reason); }});
  for (const int64_t length : {128, 131, 7, 600}) EXPECT_OK(f(Counting({1, length}), 1));
  EXPECT_OK(f(Counting({1, 600}), 2));
  EXPECT_OK(f(Counting({1, 1, 1}), 2));
  EXPECT_THAT(reasons,
              ElementsAre("the first call", "q.dim(1): was 128, now 131; now dynamic",
                          "q.dim(1) <= 512 no longer holds: q.dim(1) is 600",
                          HasSubstr("scale: was 1, now 2"), HasSubstr("q (float32, rank 3)")));
}

TEST(GuardsTest, ThreadsShareTraces) {
  const auto total = Total(Marked(0, Mark::Dynamic()));
  std::atomic<int> right = 0;
  {
    std::vector<std::jthread> threads(8);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int n = 0; n < 50; ++n) right += ValuesOf(total(Counting({n, 1})))[0] == n * (n - 1);
      });
    }
  }
  EXPECT_EQ(right, 400);
  EXPECT_EQ(total.stats().traces, 1);
}

}  // namespace
}  // namespace weft
