// What a process that runs for long, on many threads, relies on.
#include <malloc.h>

#include <random>
#include <thread>

#include "weft/ir/interpreter.h"
#include "weft/ir/text.h"
#include "weft/runtime/loaded_program.h"
#include "weft/testing/device.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

constexpr const char* kModel = R"(
  func(%x: f32[1, 3, h, w]) {
    %k1: f32[8, 3, 3, 3] = const random
    %k2: f32[2, 8, 1, 1] = const random
    %a = conv(%x, %k1) {strides = [1, 1], dilations = [1, 1], low = [1, 1], high = [1, 1], groups = 1}
    %b = conv(%a, %k2) {strides = [1, 1], dilations = [1, 1], low = [0, 0], high = [0, 0], groups = 1}
    return %b
  })";

class ServiceTest : public testing::TestWithParam<const char*> {
 protected:
  const ir::Graph graph_ = ir::ParseGraph(kModel).value();
  const std::shared_ptr<const Model> model_ =
      LoadedProgram::Load(TestDevice(), Compile(graph_, {GetParam()}).value()).value();
};

INSTANTIATE_TEST_SUITE_P(Targets, ServiceTest, testing::Values("cpu", "adreno"),
                         [](const auto& info) { return info.param; });

int64_t HeapBytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<int64_t>(heap.uordblks + heap.hblkhd);
}

TEST_P(ServiceTest, MemoryStaysFlatOverTenThousandShapes) {
  Session session = Session::Create(model_).value();
  std::mt19937 random(1);
  const auto run = [&](int count) {
    for (int i = 0; i < count; ++i) {
      const Bindings dims = {{"h", 1 + random() % 12}, {"w", 1 + random() % 100}};
      ASSERT_OK(session.Run(RandomInputs(graph_, dims).value()));
    }
  };
  ASSERT_OK(session.Run(RandomInputs(graph_, {{"h", 12}, {"w", 100}}).value()));
  const MemoryUse device = session.memory();
  const int64_t allocations = TestDevice()->counters().allocations;
  run(100);
  const int64_t host = HeapBytes();
  run(10000);
  EXPECT_EQ(session.memory(), device);
  EXPECT_EQ(TestDevice()->counters().allocations, allocations);
  EXPECT_LT(HeapBytes() - host, 160000);  // The least that a leak in each run would take.
}

TEST_P(ServiceTest, EightThreadsShareOneModel) {
  const int64_t allocations = TestDevice()->counters().allocations;

  std::vector<std::thread> threads;
  for (int thread = 0; thread < 8; ++thread) {
    threads.emplace_back([&, thread] {
      ASSERT_OK_AND_ASSIGN(Session session, Session::Create(model_));
      for (int run = 0; run < 40; ++run) {
        const NamedTensors inputs =
            RandomInputs(graph_, {{"h", 1 + thread}, {"w", 40 - run}}).value();
        ASSERT_OK_AND_ASSIGN(const auto outputs, session.Run(inputs));
        EXPECT_OK(CompareTensors(outputs[0], ir::Interpret(graph_, inputs).value()[0]));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();

  // A session has a status, ports, and an arena or its images: no weights.
  const int64_t activations =
      std::max<int64_t>(std::ssize(ProgramOf(*model_).regions[0].main.images), 1);
  EXPECT_EQ(TestDevice()->counters().allocations - allocations, 8 * (2 + activations));
}

}  // namespace
}  // namespace weft
