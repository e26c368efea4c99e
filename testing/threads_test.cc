// The public interfaces from several threads, cancelled and forked. Run it with --config=tsan too.
#include <sys/wait.h>
#include <unistd.h>

#include <barrier>
#include <thread>

#include "weft/api/jit.h"
#include "weft/ir/control.h"
#include "weft/testing/device.h"
#include "weft/testing/status_matchers.h"
#include "weft/weft.h"

namespace weft {
namespace {

using std::chrono::milliseconds;
using testing::ElementsAre;

void Together(int count, const std::function<void(int)>& work) {
  std::barrier start(count);
  std::vector<std::jthread> threads;
  for (int i = 0; i < count; ++i) {
    threads.emplace_back([&, i] {
      start.arrive_and_wait();
      work(i);
    });
  }
}

// Adds 1 to x, `trips` times.
std::string Counter() {
  ir::Builder builder;
  const ir::Value trips = builder.Input("trips", {DType::kI64, {1}});
  const ir::Value x = builder.Input("x", {DType::kF32, {1}});
  const auto trip = [](ir::Builder&, const Expr&, const std::vector<ir::Value>& sum) {
    return ir::Trip{1, {sum[0] + 1.0}};
  };
  builder.graph().AddOutput("y", While(builder, ReadValues(trips)[0], {x}, trip)[0].id());
  return CompileToBytes(builder.graph(), {"cpu"}).value();
}

NamedTensors Trips(int64_t count) {
  return {{"trips", HostTensor::OfInts(DType::kI64, {count})},
          {"x", HostTensor::OfInts(DType::kF32, {0})}};
}

std::shared_ptr<const Model> CounterModel() {
  static const auto* const kModel = new auto(Model::LoadBytes(TestDevice(), Counter()).value());
  return *kModel;
}

// This comes first, while the driver has not been used.
TEST(ThreadsTest, SeveralOpenTheFirstDeviceAndLoadAtOnce) {
  const std::string bytes = Counter();
  Together(4, [&](int i) {
    ASSERT_OK_AND_ASSIGN(const auto device,
                         opencl::Device::Open("", {testing::TempDir() + "cache"}));
    ASSERT_OK_AND_ASSIGN(Session session, Session::Create(Model::LoadBytes(device, bytes).value()));
    EXPECT_THAT(session.Run(Trips(i)).value()[0].ToDoubles(), ElementsAre(i));
  });
}

TEST(ThreadsTest, SeveralShareAModelAndATracedFunction) {
  const auto twice = Jit(TestDevice(), [](const Tensor& x) { return x + x; });
  Together(4, [&](int i) {
    Session session = Session::Create(CounterModel()).value();
    for (int n = 1; n < 20; ++n) {
      EXPECT_THAT(session.Start(Trips(n + i)).value().Wait().value()[0].ToDoubles(),
                  ElementsAre(n + i));
      EXPECT_EQ(
          twice(HostTensor::OfInts(DType::kF32, Dims(n, i))).value().Read().value().ToDoubles(),
          std::vector<double>(n, 2 * i));
    }
  });
}

TEST(CancelTest, AnEndlessRunEndsAndLeavesTheSessionUsable) {
  Session session = Session::Create(CounterModel()).value();
  ASSERT_OK_AND_ASSIGN(const auto run, session.Start(Trips(kInt64Max)));
  EXPECT_FALSE(run.WaitFor(milliseconds(50)));
  EXPECT_THAT(session.Run(Trips(1)), FailsWith("has a run that has not ended"));
  Together(3, [&](int i) {
    if (i == 0) run.Cancel();
    EXPECT_TRUE(absl::IsCancelled(run.Wait().status()));
  });
  EXPECT_THAT(session.Run(Trips(3)).value()[0].ToDoubles(), ElementsAre(3));
}

TEST(CancelTest, ARunOutlivesItsSessionAndIsCancelledWhenDropped) {
  const auto orphan = Session::Create(CounterModel()).value().Start(Trips(50));
  EXPECT_THAT(orphan.value().Wait().value()[0].ToDoubles(), ElementsAre(50));
  Session session = Session::Create(CounterModel()).value();
  EXPECT_OK(session.Start(Trips(kInt64Max)));
  EXPECT_THAT(session.Run(Trips(2)).value()[0].ToDoubles(), ElementsAre(2));
}

TEST(CancelTest, WorksInC) {
  const std::string bytes = Counter();
  weft_device* device = nullptr;
  weft_model* model = nullptr;
  weft_session* session = nullptr;
  ASSERT_EQ(weft_device_open("", "", &device), nullptr);
  ASSERT_EQ(weft_model_load_memory(device, bytes.data(), bytes.size(), &model), nullptr);
  ASSERT_EQ(weft_session_create(model, &session), nullptr);
  const int64_t one = 1;
  int64_t trips = INT64_MAX;
  float x = 0;
  std::array<weft_tensor*, 2> inputs = {};
  ASSERT_EQ(weft_tensor_over_memory(WEFT_INT64, &one, 1, &trips, sizeof(trips), inputs.data()),
            nullptr);
  ASSERT_EQ(weft_tensor_over_memory(WEFT_FLOAT32, &one, 1, &x, sizeof(x), &inputs[1]), nullptr);

  weft_run* run = nullptr;
  weft_tensor* y = nullptr;
  ASSERT_EQ(weft_session_start(session, inputs.data(), 2, &run), nullptr);
  EXPECT_EQ(weft_run_wait_for(run, 20), 0);
  std::thread(weft_run_cancel, run).join();
  weft_error* error = weft_run_wait(run, &y, 1);
  ASSERT_NE(error, nullptr);
  EXPECT_EQ(weft_error_get_kind(error), WEFT_ERROR_CANCELLED);
  weft_error_free(error);
  weft_run_free(run);

  trips = 5;
  ASSERT_EQ(weft_session_start_on_device(session, inputs.data(), 2, &run), nullptr);
  ASSERT_EQ(weft_run_wait(run, &y, 1), nullptr);
  ASSERT_EQ(weft_tensor_read(y, &x, sizeof(x)), nullptr);
  EXPECT_EQ(x, 5);
  weft_run_free(run);
  for (weft_tensor* tensor : {inputs[0], inputs[1], y}) weft_tensor_free(tensor);
  weft_session_free(session);
  weft_model_free(model);
  weft_device_free(device);
}

TEST(ForkTest, TheChildFailsAtOnceAndTheParentGoesOn) {
  std::optional session = Session::Create(CounterModel()).value();
  ASSERT_OK(session->Run(Trips(1)));
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const auto names_it = testing::Matches(FailsWith("fork before Weft's first use"));
    const bool told = names_it(session->Run(Trips(1)).status()) &&
                      names_it(Session::Create(CounterModel()).status()) &&
                      names_it(opencl::Device::Open("").status());
    session.reset();
    _exit(told ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_OK(session->Run(Trips(1)));
}

}  // namespace
}  // namespace weft
