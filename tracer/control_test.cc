// If and While: what they keep in one trace, and what they refuse.
#include "weft/tracer/control.h"

#include "weft/ir/text.h"
#include "weft/testing/status_matchers.h"
#include "weft/tracer/jit.h"
#include "weft/tracer/test_tensors.h"

namespace weft {
namespace {

using testing::AllOf;
using testing::ElementsAre;

Tensor Integer(int64_t value) { return HostTensor::OfInts(DType::kI64, {value}).Reshaped({}); }

JitOptions Dynamic() { return {.parameters = {{"x", {{0, Mark::Dynamic()}}}}}; }

template <typename Body>
absl::Status ErrorOf(Body body) {
  return Jit(InterpreterBackend(), body)(Counting({3})).status();
}

TEST(ControlTest, ALoopOnDataIsOneTrace) {
  const auto collatz = [](const Tensor& start) {
    return While(
               1000, std::pair(start, Reshape(start, {1})),
               [](const auto& state) { return state.first > 1; },
               [](const SymInt&, const auto& state) {
                 const Tensor& n = state.first;
                 const Tensor next = If(n % 2, [&] { return 3 * n + 1; }, [&] { return n / 2; });
                 return std::pair(next, Concat({state.second, Reshape(next, {1})}, 0));
               })
        .second;
  };
  const auto traced = Jit(InterpreterBackend(), collatz, {.strict = true});
  for (const int64_t start : {1, 6, 27}) {
    std::vector<double> path = {static_cast<double>(start)};
    for (int64_t n = start; n > 1; path.push_back(n)) n = n % 2 != 0 ? 3 * n + 1 : n / 2;
    EXPECT_EQ(ValuesOf(traced(Integer(start))), path);
    EXPECT_EQ(ValuesOf(collatz(Integer(start))), path);
  }
  EXPECT_EQ(traced.stats().traces, 1);
}

TEST(ControlTest, AComparisonWithinABodyGuardsTheTrace) {
  const auto f = Jit(
      InterpreterBackend(),
      [](const Tensor& x, const Tensor& flag) {
        return If(flag, [&] { return x.dim(0) > 2 ? x * 10 : x + 1; }, [&] { return x; });
      },
      Dynamic());
  EXPECT_THAT(ValuesOf(f(Counting({2}), Integer(0))), ElementsAre(0, 1));
  EXPECT_THAT(ValuesOf(f(Counting({1}), Integer(1))), ElementsAre(1));
  EXPECT_EQ(f.stats().traces, 1);
  EXPECT_THAT(ValuesOf(f(Counting({3}), Integer(1))), ElementsAre(0, 10, 20));
  EXPECT_EQ(f.stats().last_reason, "x.dim(0) <= 2 no longer holds: x.dim(0) is 3");
}

TEST(ControlTest, WhatABranchNeedsIsCheckedOnlyIfItRuns) {
  const auto f = Jit(
      InterpreterBackend(),
      [](const Tensor& x) {
        return If(
            x.dim(0) % 2, [&] { return x; }, [&] { return ReduceSum(Reshape(x, {2, -1}), {0}); });
      },
      Dynamic());
  EXPECT_THAT(ValuesOf(f(Counting({3}))), ElementsAre(0, 1, 2));
  EXPECT_THAT(ValuesOf(f(Counting({4}))), ElementsAre(2, 4));
  EXPECT_EQ(f.stats().traces, 1);
}

TEST(ControlTest, AnArgumentsDimKeepsItsValueWhenALateDimMustEqualIt) {
  for (const bool swapped : {false, true}) {
    const auto f = Jit(
        InterpreterBackend(),
        [&](const Tensor& x, const Tensor& n) {
          const Tensor ones = While(
              9, Full({0}, 1), [&](const Tensor& y) { return n > y.dim(0); },
              [](const SymInt&, const Tensor& y) { return Pad(y, 0, 0, 1, 1); });
          const Tensor sum = swapped ? MatMul(ones, x) : MatMul(x, ones);
          return x.dim(0) > 3 ? -sum : sum;
        },
        Dynamic());
    EXPECT_THAT(ValuesOf(f(Counting({3}), Integer(3))), ElementsAre(3));
    EXPECT_THAT(ValuesOf(f(Counting({4}), Integer(4))), ElementsAre(-6));
    EXPECT_THAT(f(Counting({4}), Integer(2)), FailsWith("inner dims differ"));
  }
}

TEST(ControlTest, ABreakGivesLateSizesTheirValuesAndReusesThePieces) {
  const auto f = Jit(InterpreterBackend(), [](const Tensor& n) {
    const Tensor grown = While(
        100, Arange(1), [&](const Tensor& y) { return n > y.dim(0); },
        [](const SymInt&, const Tensor& y) { return Concat({y, y}, 0); });
    const SymInt length = grown.dim(0);
    EXPECT_OK(grown.Read());
    return length > 0 ? Full({1}, length) : Full({1}, -1);
  });
  EXPECT_THAT(ValuesOf(f(Integer(3))), ElementsAre(4));
  EXPECT_THAT(ValuesOf(f(Integer(9))), ElementsAre(16));
  EXPECT_EQ(f.stats().traces, 2);
}

TEST(ControlTest, ACaptureThatHasChangedWithinABodyIsAnError) {
  int64_t step = 2;
  const auto f = Jit(InterpreterBackend(), [&](const Tensor& x) {
    return While(2, x, [&](const SymInt& trip, const Tensor& y) { return y + trip * step; });
  });
  EXPECT_THAT(ValuesOf(f(Counting({1}))), ElementsAre(2));
  EXPECT_THAT(ValuesOf(f(Counting({2}))), ElementsAre(2, 3));
  step = 3;
  EXPECT_THAT(f(Counting({1, 1})), FailsWith("captures"));
}

TEST(ControlTest, BodiesCallTracedFunctions) {
  const auto twice = Jit(InterpreterBackend(), [](const Tensor& x) { return x * 2; });
  const auto body = [&](const Tensor& x) {
    return While(3, x, [&](const SymInt&, const Tensor& y) { return twice(y); });
  };
  EXPECT_THAT(ValuesOf(Jit(InterpreterBackend(), body)(Counting({2}))), ElementsAre(0, 8));
  EXPECT_THAT(ValuesOf(body(Counting({2}))), ElementsAre(0, 8));
}

TEST(ControlTest, ABodyCallsAModuleWithAGrowingInput) {
  const Module repeat(std::make_shared<ir::Graph>(ir::ParseGraph(R"(
    func(%x: f32[n]) {
      require n <= 4 "too long"
      %y = concat(%x, %x) {axis = [0]}
      return %y
    })")
                                                      .value()));
  const auto f = Jit(InterpreterBackend(), [&](const Tensor& x, const SymInt& trips) {
    return While(trips, x, [&](const SymInt&, const Tensor& y) { return repeat({y})[0]; });
  });
  EXPECT_THAT(ValuesOf(f(Counting({2}), 1)), ElementsAre(0, 1, 0, 1));
  EXPECT_THAT(DimsOf(f(Counting({2}), 2)), ElementsAre(8));
  EXPECT_THAT(f(Counting({2}), 3), FailsWith("too long"));
}

TEST(ControlTest, MisuseIsAnErrorInATraceAndOutside) {
  const auto expect = [](auto body, const char* problem) {
    const auto matcher = AllOf(FailsWith("control_test.cc:"), FailsWith(problem));
    EXPECT_THAT(ErrorOf(body), matcher);
    EXPECT_THAT(body(Counting({3})).Read(), matcher);
  };
  const auto choose = [](const Operand& condition, const Tensor& x) {
    return If(condition, [&] { return std::vector{x, x}; }, [&] { return std::vector{x, -x}; })[1];
  };
  expect([&](const Tensor& x) { return choose(x > 0, x); }, "must have one element");
  expect([&](const Tensor& x) { return choose(Take(x, 0), x); }, "float32, not a bool");
  expect([&](const Tensor& x) { return choose(Take(x, 0, 7), x); }, "axis 7");
  const auto looping = [](auto step) {
    return [=](const Tensor& x) {
      return While(2, std::vector{x},
                   [&](const SymInt&, const std::vector<Tensor>& s) { return step(s[0]); })[0];
    };
  };
  expect(looping([](const Tensor& y) { return std::vector{y, y}; }), "but the body gives 2");
  expect(looping([](const Tensor& y) { return std::vector{y > 0}; }), "to bool of rank 1");
  expect(looping([](const Tensor& y) { return std::vector{MatMul(y, Counting({2}))}; }),
         "MatMul: inner dims differ");
}

TEST(ControlTest, WhatOnlyCppCouldDoIsAnErrorInATrace) {
  const auto in_loop = [](auto step) {
    return ErrorOf([&](const Tensor& x) { return While(x.dim(0), x, step); });
  };
  EXPECT_THAT(in_loop([](const SymInt& trip, const Tensor& y) { return y + trip.value(); }),
              FailsWith("known only as the trace runs"));
  EXPECT_THAT(in_loop([](SymInt trip, const Tensor& y) {
                while (trip >= 1) trip = trip - 1;
                return y;
              }),
              FailsWith("choose with If or Where"));
  EXPECT_THAT(in_loop([](const SymInt&, const Tensor& y) { return y.Read().ok() ? y : -y; }),
              FailsWith("cannot break within"));
  EXPECT_THAT(in_loop([](const SymInt& trip, const Tensor& y) { return y + 6 / trip; }),
              FailsWith("not positive"));
  EXPECT_THAT(in_loop([](const SymInt& trip, const Tensor& y) {
                return Cast(Cast(y, DType::kI8) + trip * 100, DType::kF32);
              }),
              FailsWith("beyond int8"));
  Tensor tensor;
  SymInt number;
  const auto leak = [&](const Tensor& x) {
    return While(2, x, [&](const SymInt& trip, const Tensor& y) {
      number = trip;
      return tensor = -y;
    });
  };
  EXPECT_THAT(ErrorOf([&](const Tensor& x) { return leak(x), tensor; }),
              FailsWith("tensor has left the body"));
  EXPECT_THAT(ErrorOf([&](const Tensor& x) { return leak(x), x + number; }),
              FailsWith("integer has left the body"));
  EXPECT_THAT(Arange(number).Read(), FailsWith("has left its traced function"));
  EXPECT_THAT(ErrorOf([](const Tensor& x) {
                return If(Take(x, 0) > 0, [&] { return x; }, [&] { return x > 0; });
              }),
              FailsWith("in one branch"));
  EXPECT_THAT(ErrorOf([](const Tensor& x) {
                return If(
                    Take(x, 0) > 0, [&] { return std::vector{x}; },
                    [&] { return std::vector{x, x}; });
              }),
              FailsWith("number of results"));
}

}  // namespace
}  // namespace weft
