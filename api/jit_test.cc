#include "weft/api/jit.h"

#include <atomic>
#include <cmath>
#include <optional>
#include <thread>

#include "weft/harness/cases.h"
#include "weft/program/file.h"
#include "weft/runtime/weight_store.h"
#include "weft/tensor/compare.h"
#include "weft/tensor/random.h"
#include "weft/testing/device.h"
#include "weft/testing/onnx_model.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using testing::ElementsAre;

HostTensor Floats(const std::vector<double>& values) {
  return HostTensor::OfDoubles(DType::kF32, values);
}

std::vector<double> ValuesOf(const Tensor& tensor) { return tensor.Read().value().ToDoubles(); }

TEST(DeviceJitTest, ResultsStayOnTheDeviceAndOutliveLaterCalls) {
  const Tensor weights = Floats({1, 2});
  const auto step = Jit(TestDevice(), [&](const Tensor& cache, const Tensor& x) {
    return std::tuple(Concat({cache, x * weights}, 0), cache, weights);
  });
  std::vector<Tensor> caches = {Floats({})};
  for (int i = 1; i <= 4; ++i) {
    const auto [grown, same, constant] = step(caches.back(), Floats({i * 10.0})).value();
    EXPECT_EQ(ValuesOf(same), ValuesOf(caches.back()));
    EXPECT_THAT(ValuesOf(constant), ElementsAre(1, 2));
    caches.push_back(grown);
  }
  EXPECT_THAT(ValuesOf(caches[1]), ElementsAre(10, 20));
  EXPECT_THAT(ValuesOf(caches[4]), ElementsAre(10, 20, 20, 40, 30, 60, 40, 80));
  const int64_t allocations = TestDevice()->counters().allocations;
  for (int i = 0; i < 20; ++i) EXPECT_OK(step(caches[4], Floats({1})));
  EXPECT_LE(TestDevice()->counters().allocations - allocations, 2);
}

TEST(DeviceJitTest, TheSampleOfTheManual) {
  const auto device = TestDevice();
  const HostTensor q = Floats({0, std::log(3.0)}).Reshaped({1, 2, 1});
  const HostTensor k = Floats({0, 1}).Reshaped({1, 2, 1});
  // NOLINTBEGIN(performance-unnecessary-value-param)
  auto attend =
      weft::Jit(device,
                [](weft::Tensor q, weft::Tensor k) {
                  weft::Tensor scores = MatMul(q, Transpose(k, -1, -2));
                  return q.dim(1) > 512 ? Softmax(scores * 0.5f, -1) : Softmax(scores, -1);
                },
                {.parameters = {{"q"}, {"k"}}});
  // NOLINTEND(performance-unnecessary-value-param)
  absl::StatusOr<weft::Tensor> y = attend(q, k);
  ASSERT_OK(y);
  EXPECT_THAT(ValuesOf(*y), testing::Pointwise(testing::DoubleNear(1e-6), {0.5, 0.5, 0.25, 0.75}));
}

TEST(DeviceJitTest, ThreadsRunAFunctionWithABreak) {
  const auto f = Jit(
      TestDevice(),
      [](const Tensor& x) { return Concat({x, -x}, 0) / ReduceMax(x, {0}).ReadFloat().value(); },
      {.parameters = {{"x", {{0, Mark::Dynamic()}}}}});
  std::atomic<int> right = 0;
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int n = 1; n <= 25; ++n)
          right += ValuesOf(f(Floats(std::vector<double>(n, 1 << n))).value())[n] == -1;
      });
    }
  }
  EXPECT_EQ(right, 100);
  EXPECT_EQ(f.stats().traces, 2);
}

TEST(DeviceJitTest, CallsAnOnnxModel) {
  const std::string folder = "testing/cases/edge/softmax_odd_channels";
  ASSERT_OK_AND_ASSIGN(const Module model, ImportModule(folder + "/model.onnx"));
  const auto f = Jit(TestDevice(), [&](const Tensor& negated) { return model({-negated})[0]; });
  const auto negate = Jit(TestDevice(), [](const Tensor& x) { return -x; });
  ASSERT_OK_AND_ASSIGN(const auto sets, ReadDataSets(folder));
  for (const DataSet& set : sets) {
    ASSERT_OK_AND_ASSIGN(const Tensor y, f(negate(set.inputs[0]).value()));
    EXPECT_OK(CompareTensors(y.Read().value(), set.outputs[0]));
  }
}

TEST(DeviceJitTest, AModelWhoseSizesDependOnDataIsABreak) {
  const OnnxModel onnx =
      OnnxModel().Input("x", DType::kF32, {"n"}).Node("NonZero", {"x"}, "y").Output("y");
  const Module where(std::make_shared<ir::Graph>(ImportOnnx(onnx.bytes()).value()));
  const auto f = Jit(TestDevice(), [&](const Tensor& x) { return Take(x, where({x - 1})[0]) * 2; });
  EXPECT_THAT(ValuesOf(f(Floats({1, 5, 1})).value()), ElementsAre(10));
  EXPECT_THAT(ValuesOf(f(Floats({3, 1, 4})).value()), ElementsAre(6, 8));
  EXPECT_EQ(f.stats().traces, 3);
  EXPECT_THAT(ValuesOf(where({Floats({0, 7, 0, 7})})[0]), ElementsAre(1, 3));
}

TEST(DeviceJitTest, TracesAndFunctionsHoldEqualWeightsOnce) {
  const auto store = WeightStore::Of(TestDevice());
  const Tensor filters = RandomTensor(DType::kF32, {16, 16, 1, 1}, 1).value();
  for (const char* target : {"cpu", "adreno"}) {
    SCOPED_TRACE(target);
    const auto body = [](const Tensor& w) {
      return [w](const Tensor& x) { return Conv(Relu(Conv(x, w)), w); };
    };
    const auto traced = [&](const Tensor& w) {
      return Jit(DeviceBackend(TestDevice(), {.target = target}), body(w));
    };
    const auto check = [&](const auto& f, const Tensor& w, int64_t side) {
      const Tensor x = RandomTensor(DType::kF32, {1, 16, side, 5}, 2).value();
      EXPECT_OK(CompareTensors(f(x).value().Read().value(), body(w)(x).Read().value()));
    };
    std::optional first = traced(filters);
    check(*first, filters, 4);
    const int64_t one = store->device_bytes();
    EXPECT_GE(one, 16 * 16 * 4);
    check(*first, filters, 6);
    const auto second = traced(filters * 1);
    check(second, filters, 4);
    EXPECT_EQ(store->device_bytes(), one);
    first.reset();
    check(second, filters, 4);
    {
      const auto other = traced(-filters);
      check(other, -filters, 4);
      EXPECT_EQ(store->device_bytes(), 2 * one);
    }
    EXPECT_EQ(store->device_bytes(), one);
  }
  EXPECT_EQ(store->device_bytes(), 0);
}

TEST(DeviceJitTest, ASavedTraceChecksItsGuards) {
  const auto f =
      Jit(TestDevice(),
          [](const Tensor& x, const SymInt& n, int k) { return x.dim(0) < 3 ? x * n + k : x; },
          {.parameters = {{"x", {{0, Mark::Dynamic()}}}, {"n", {{0, Mark::Dynamic()}}}, {"k"}}});
  const std::string path = testing::TempDir() + "trace.weft";
  ASSERT_OK(SaveTrace(f.GraphFor(Floats({1}), 2, 5), path));
  ASSERT_OK_AND_ASSIGN(Session session, StartSession(ReadProgram(path).value()));
  const auto run = [&](const std::vector<double>& x, int64_t n, int64_t k) {
    const auto scalar = [](int64_t v) { return HostTensor::OfInts(DType::kI64, {v}).Reshaped({}); };
    return session.Run({{"x", Floats(x)}, {"n", scalar(n)}, {"k", scalar(k)}});
  };
  EXPECT_THAT(run({1, 2}, -3, 5).value()[0].ToDoubles(), ElementsAre(2, -1));
  EXPECT_THAT(run({1, 2, 3}, 2, 5), FailsWith("needs x_0 < 3, but x_0=3"));
  EXPECT_THAT(run({1}, 2, 6), FailsWith("needs k == 5"));
}

}  // namespace
}  // namespace weft
