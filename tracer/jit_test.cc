// Signatures, graph breaks and errors.
#include "weft/tracer/jit.h"

#include "weft/ir/text.h"
#include "weft/testing/status_matchers.h"
#include "weft/tracer/test_tensors.h"

namespace weft {
namespace {

using testing::AllOf;
using testing::ElementsAre;

TEST(JitTest, TakesListsAndNumbersAndReturnsSeveralTensors) {
  const auto f =
      Jit(InterpreterBackend(), [](const std::vector<Tensor>& parts, const SymShape& shape,
                                   const std::vector<double>& scales, int axis) {
        const Tensor joined = Concat(parts, axis);
        return std::tuple(Reshape(joined * scales[0], shape), joined + scales[1]);
      });
  ASSERT_OK_AND_ASSIGN(const auto both, f({Counting({1}), Counting({3})}, {2, 2}, {2, 0.5}, 0));
  EXPECT_THAT(DimsOf(std::get<0>(both)), ElementsAre(2, 2));
  EXPECT_THAT(ValuesOf(std::get<0>(both)), ElementsAre(0, 0, 2, 4));
  EXPECT_THAT(ValuesOf(std::get<1>(both)), ElementsAre(0.5, 0.5, 1.5, 2.5));
  EXPECT_THAT(ValuesOf(std::get<0>(f({Counting({2})}, {2}, {3, 0}, 0).value())), ElementsAre(0, 3));
}

TEST(JitTest, AHitDoesNotRunTheBodyAndCallsAreInlined) {
  int runs = 0;
  const auto inner =
      Jit(InterpreterBackend(), [&](const Tensor& x) { return ++runs, x * x.dim(0); });
  const auto outer = Jit(InterpreterBackend(), [&](const Tensor& x) -> absl::StatusOr<Tensor> {
    WEFT_ASSIGN_OR_RETURN(const Tensor y, inner(x));
    return y + 1;
  });
  for (const int n : {2, 2, 3, 4}) EXPECT_EQ(ValuesOf(outer(Counting({n})))[1], n + 1);
  EXPECT_EQ(runs, 2);
  EXPECT_EQ(outer.stats().hits, 2);
  EXPECT_EQ(inner.stats().traces, 0);
}

TEST(JitTest, ABreakRunsTheBodyEachTimeAndReusesThePieces) {
  int runs = 0;
  const Tensor weight = HostTensor::OfDoubles(DType::kF32, {10});
  const auto f = Jit(InterpreterBackend(), [&](const Tensor& x) {
    ++runs;
    const Tensor twice = Concat({x, x}, 0);
    const double most = ReduceMax(x, {0}).ReadFloat().value();
    const SymInt at = ArgMax(x, 0).ReadInt().value();
    return Slice(twice, 0, at, at + 2) * weight + most;
  });
  for (int n = 2; n < 9; ++n)
    EXPECT_THAT(ValuesOf(f(Counting({n}))), ElementsAre(11 * (n - 1), n - 1));
  EXPECT_EQ(runs, 7);
  EXPECT_EQ(f.stats().breaks, 14);
  EXPECT_EQ(f.stats().traces, 6);  // Three pieces, static and then dynamic.
}

TEST(JitTest, StrictModeRefusesABreakEvenIfTheBodyIgnoresIt) {
  const auto body = [](const Tensor& x) { return x * x.ReadFloat().value_or(0); };
  EXPECT_THAT(Jit(InterpreterBackend(), body, {.strict = true})(Counting({1})),
              AllOf(FailsWith("jit_test.cc:"), FailsWith("breaks the graph")));
  EXPECT_THAT(Jit(InterpreterBackend(), body).GraphFor(Counting({1})),
              FailsWith("breaks the graph"));
}

TEST(JitTest, AShapeErrorNamesTheOpTheShapesAndTheLine) {
  const std::string line = absl::StrCat("jit_test.cc:", __LINE__ + 2, ": ");
  const auto body = [](const Tensor& a, const Tensor& b, const Tensor& c) {
    return Softmax(MatMul(a, b) + c, -1);
  };
  const auto f = Jit(InterpreterBackend(), body);
  // At first the dims are static, and later they are symbols.
  for (const int64_t k : {3, 4, 5}) {
    EXPECT_THAT(f(Counting({2, k}), Counting({k + 1, 2}), Counting({2})),
                AllOf(FailsWith(line + "MatMul: inner dims differ"),
                      FailsWith(absl::StrCat("float32[2, ", k, "] and float32[", k + 1, ", 2]"))));
    EXPECT_THAT(f(Counting({2, k}), Counting({k, 2}), Counting({k})),
                AllOf(FailsWith(line + "+: "),
                      FailsWith(absl::StrCat("float32[2, 2] and float32[", k, "]"))));
    EXPECT_THAT(DimsOf(f(Counting({2, k}), Counting({k, 2}), Counting({2}))), ElementsAre(2, 2));
  }
}

template <typename Body>
absl::StatusOr<Tensor> Once(Body body, Dims dims = {2, 3}) {
  return Jit(InterpreterBackend(), body)(Counting(std::move(dims)));
}

TEST(JitTest, MisuseIsAnError) {
  EXPECT_THAT(Once([](const Tensor& x) { return x * x.dim(2); }),
              FailsWith("axis 2 is out of range"));
  EXPECT_THAT(Once([](const Tensor& x) { return x * (1 / (x.dim(0) - 2)); }),
              FailsWith("divides by zero"));
  EXPECT_THAT(Once([](const Tensor& x) { return Cast(x, DType::kI32) * 0.5; }),
              FailsWith("0.5 is not a value of int32"));
  EXPECT_THAT(Once([](const Tensor& x) { return Take(x, 5); }), FailsWith("out of range"));
  Tensor leaked;
  EXPECT_OK(Once([&](const Tensor& x) { return leaked = -x; }));
  EXPECT_THAT(leaked.Read(), FailsWith("has left the traced function"));
  EXPECT_THAT(Once([&](const Tensor& x) { return x + leaked; }), FailsWith("has left"));
}

TEST(JitTest, OutsideAFunctionOpsRunAtOnce) {
  const Tensor x = Counting({2, 100});
  const Tensor sums = MatMul(x, Full({x.dim(1)}, 2));
  EXPECT_THAT(ValuesOf(sums), ElementsAre(9900, 29900));
  EXPECT_EQ(ArgMax(sums, 0).ReadInt().value().value(), 1);
  // What they give can be captured, and passed.
  const auto f = Jit(InterpreterBackend(), [&](const Tensor& y) { return y + sums; });
  EXPECT_THAT(ValuesOf(f(-sums + 1)), ElementsAre(1, 1));
}

TEST(JitTest, OutsideAFunctionTheFirstErrorStaysWithTheTensor) {
  const Tensor x = Counting({2, 3});
  const std::string line = absl::StrCat("jit_test.cc:", __LINE__ + 1, ": MatMul: inner dims");
  const Tensor bad = MatMul(x, x);
  EXPECT_THAT(bad.Read(), FailsWith(line));
  EXPECT_EQ(Relu(bad + x).Read().status(), bad.Read().status());
  EXPECT_EQ(Jit(InterpreterBackend(), [](const Tensor& y) { return y; })(bad).status(),
            bad.Read().status());
  EXPECT_THAT(Take(x, 2).Read(), FailsWith("out of range"));
  EXPECT_THAT(Arange(x.dim(2)).Read(), FailsWith("Arange: an integer"));
  EXPECT_THAT(Arange(x.dim(2) + 1).Read(), FailsWith("a dim that its tensor lacks"));
  EXPECT_OK((x + 1).Read());
}

TEST(JitTest, IntegersDivideAsInCpp) {
  const auto f = Jit(InterpreterBackend(), [](const SymInt& a, const SymInt& b) {
    return Concat({Full({1}, a / b, DType::kI64), Full({1}, a % b, DType::kI64)}, 0);
  });
  for (const int64_t a : {int64_t{7}, int64_t{-7}, int64_t{0}, int64_t{1} << 40}) {
    for (const int64_t b : {2, -2, 3}) EXPECT_THAT(ValuesOf(f(a, b)), ElementsAre(a / b, a % b));
  }
}

TEST(JitTest, FunctionsFollowNumPy) {
  const auto values = [](auto body, const Dims& dims = {2, 3}) {
    return ValuesOf(Once(body, dims));
  };
  EXPECT_THAT(values([](const Tensor& x) { return Slice(x, -1, -3, 100, 2); }),
              ElementsAre(0, 2, 3, 5));
  EXPECT_THAT(values([](const Tensor& x) { return Flip(Permute(x, {-1, 0}), 0); }),
              ElementsAre(2, 5, 1, 4, 0, 3));
  EXPECT_THAT(values([](const Tensor& x) { return Pad(Take(x, -1), 0, 1, 0, 9); }),
              ElementsAre(9, 3, 4, 5));
  EXPECT_THAT(values([](const Tensor& x) { return Where((x > 1) & (x <= 3), x, -1); }),
              ElementsAre(-1, -1, 2, 3, -1, -1));
  EXPECT_THAT(values([](const Tensor& x) { return CumSum(ReduceMean(x, {0}), 0); }),
              ElementsAre(1.5, 4, 7.5));
  EXPECT_THAT(values([](const Tensor& x) { return Arange(x.dim(1)) % 2; }), ElementsAre(0, 1, 0));
  EXPECT_THAT(values([](const Tensor& x) { return MaxPool(x, 2, {.stride = 2}); }, {1, 1, 4}),
              ElementsAre(1, 3));
  EXPECT_THAT(values([](const Tensor& x) { return AveragePool(x, 2, {.stride = 2, .padding = 1}); },
                     {1, 1, 4}),
              ElementsAre(0, 1.5, 1.5));
}

TEST(JitTest, AModuleBecomesPartOfTheTrace) {
  // Its symbol has the name that the tracer gives to another dim.
  const Module model(std::make_shared<ir::Graph>(ir::ParseGraph(R"(
    func(%x: f32[arg0_0, 2]) {
      require arg0_0 <= 6 "too long"
      %y = reshape(%x) {shape = [2 * arg0_0]}
      return %y
    })")
                                                     .value()));
  const auto f =
      Jit(InterpreterBackend(), [&](const Tensor& x) { return model({Concat({x, x}, 0)})[0]; });
  for (const int n : {1, 2, 3}) EXPECT_THAT(DimsOf(f(Counting({n, 2}))), ElementsAre(4 * n));
  EXPECT_EQ(f.stats().traces, 2);
  EXPECT_THAT(f(Counting({4, 2})), FailsWith("too long"));
  EXPECT_THAT(DimsOf(model({Counting({3, 2})})[0]), ElementsAre(6));
  EXPECT_THAT(f(Counting({1, 3})), FailsWith("dim 1 does not suit"));
}

TEST(JitTest, ANumberBeyondItsTensorsDtypeIsAnError) {
  const Tensor bytes = HostTensor::OfInts(DType::kI8, {100});
  const auto least = Jit(InterpreterBackend(),
                         [](const Tensor& x, const SymInt& most) { return Minimum(x, most); });
  for (const int most : {5, 6, 127})
    EXPECT_THAT(ValuesOf(least(bytes, most)), ElementsAre(std::min(most, 100)));
  EXPECT_THAT(least(bytes, 500), FailsWith("500 is not a value of int8"));
}

TEST(JitTest, FullKeepsADoubleWhole) {
  const auto tenth =
      Jit(InterpreterBackend(), [](const Tensor& x) { return Full(x.shape(), 0.1, DType::kF64); });
  EXPECT_THAT(ValuesOf(tenth(Counting({1}))), ElementsAre(0.1));
}

TEST(JitTest, ACaptureThatHasChangedIsAnError) {
  double scale = 2;
  const auto f = Jit(InterpreterBackend(), [&](const Tensor& x) { return x * scale; });
  EXPECT_THAT(ValuesOf(f(Counting({2}))), ElementsAre(0, 2));
  scale = 3;
  EXPECT_THAT(f(Counting({3})), FailsWith("captures"));
}

}  // namespace
}  // namespace weft
