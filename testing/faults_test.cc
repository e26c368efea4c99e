// Fails each OpenCL call of a load and a run in turn, through the shim.
#include <functional>
#include <utility>

#include "weft/ir/interpreter.h"
#include "weft/ir/text.h"
#include "weft/runtime/diagnostics.h"
#include "weft/testing/device.h"
#include "weft/testing/shim.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

struct Subject {
  const char* name;
  const char* target;
  const char* text;
  std::vector<Bindings> shapes;
};

// Textures; then the fallback, with an input that is large enough to be mapped.
const Subject kTextures = {"Textures",
                           "mali",
                           R"(
  func(%x: f32[1, 1, 1, w]) {
    %k: f32[2, 1, 1, 1] = const [2, 3]
    %y = conv(%x, %k) {strides = [1, 1], dilations = [1, 1], low = [0, 0], high = [0, 0], groups = 1}
    return %y
  })",
                           {{{"w", 5}}, {{"w", 70001}}}};

// A wait in the middle, tensors between regions, and a kernel that reports faults.
const Subject kRegions = {"Regions",
                          "cpu",
                          R"(
  func(%ids: i64[n]) {
    %table: i64[4] = const [1, 0, 2, 1]
    %picked = gather(%table, %ids) {axes = [-1]}
    %sum = reduce_sum(%picked) {axes = [0]}
    %r = read(%sum) binds [count]
    require 0 <= count "negative"
    %y = broadcast(%sum) {shape = [count]}
    return %y
  })",
                          {{{"n", 6}}}};

class FaultTest : public testing::TestWithParam<std::tuple<const Subject*, bool>> {
 protected:
  void SetUp() override {
    TestDevice();
    const ir::Graph graph = ir::ParseGraph(subject_.text).value();
    bytes_ = CompileToBytes(graph, {subject_.target}).value();
    for (const Bindings& dims : subject_.shapes) {
      inputs_.push_back(RandomInputs(graph, dims).value());
      expected_.push_back(ir::Interpret(graph, inputs_.back()).value()[0]);
    }
    shim_.loses_device = lose_;
  }

  absl::StatusOr<std::shared_ptr<const Model>> Load() const {
    WEFT_ASSIGN_OR_RETURN(const auto device,
                          opencl::Device::Open("", {testing::TempDir() + "cache"}));
    return Model::LoadBytes(device, bytes_);
  }

  // A wrong answer fails the test, whatever has gone before.
  absl::Status Run(Session& session) const {
    for (size_t i = 0; i < inputs_.size(); ++i) {
      WEFT_ASSIGN_OR_RETURN(const auto outputs, session.Run(inputs_[i]));
      EXPECT_OK(CompareTensors(outputs[0], expected_[i]));
    }
    WEFT_ASSIGN_OR_RETURN(const auto resident, session.RunOnDevice({inputs_[0].begin()->second}));
    WEFT_ASSIGN_OR_RETURN(const HostTensor output, resident[0].Read());
    EXPECT_OK(CompareTensors(output, expected_[0]));
    return absl::OkStatus();
  }

  // Calls `attempt` with each call failing, until one makes fewer calls than that. Returns how many
  // attempts gave an error.
  int ForEachCall(const std::function<absl::Status()>& attempt) {
    int errors = 0;
    for (int64_t call = 0; !HasFailure(); ++call) {
      SCOPED_TRACE(call);
      const int64_t held = shim_.held;
      const int64_t failing = shim_.failing_call = shim_.calls + call;
      errors += attempt().ok() ? 0 : 1;
      shim_.failing_call = INT64_MAX;
      EXPECT_EQ(shim_.held, held);
      if (shim_.calls <= failing) break;
    }
    return errors;
  }

  // Its calls are not counted.
  void WithoutFaults(const std::function<void()>& action) {
    const int64_t calls = shim_.calls;
    const int64_t failing = std::exchange(shim_.failing_call, INT64_MAX);
    action();
    shim_.calls = calls;
    shim_.failing_call = failing;
  }

  const Subject& subject_ = *std::get<0>(GetParam());
  const bool lose_ = std::get<1>(GetParam());
  ShimState& shim_ = ShimState::Get();
  std::string bytes_;
  std::vector<NamedTensors> inputs_;
  std::vector<HostTensor> expected_;
};

INSTANTIATE_TEST_SUITE_P(All, FaultTest,
                         testing::Combine(testing::Values(&kTextures, &kRegions), testing::Bool()),
                         [](const auto& info) {
                           return std::string(std::get<0>(info.param)->name) +
                                  (std::get<1>(info.param) ? "Lost" : "Once");
                         });

TEST_P(FaultTest, ALoadFailsOrGivesAModelThatWorks) {
  const int errors = ForEachCall([&]() -> absl::Status {
    WEFT_ASSIGN_OR_RETURN(const auto model, Load());
    WithoutFaults([&] {
      Session session = Session::Create(model).value();
      EXPECT_OK(Run(session));
    });
    return absl::OkStatus();
  });
  EXPECT_GT(errors, 30);
}

TEST_P(FaultTest, ASessionWorksAgainOrSaysThatTheDeviceIsLost) {
  ASSERT_OK_AND_ASSIGN(const auto model, Load());
  Session first = Session::Create(model).value();
  ASSERT_OK(Run(first));  // The model now has all its weights on the device.
  int lost = 0;
  const int errors = ForEachCall([&]() -> absl::Status {
    WEFT_ASSIGN_OR_RETURN(Session session, CreateSession(model, {.profile = true}));
    absl::Status status = Run(session);
    if (status.ok()) return status;
    if (lose_) {
      EXPECT_THAT(Run(session), FailsWith("the device is lost"));
      ++lost;
    } else {
      EXPECT_OK(Run(session));
    }
    return status;
  });
  EXPECT_GT(errors, 20);
  EXPECT_EQ(lost > 0, lose_);
}

}  // namespace
}  // namespace weft
