#include "weft/ir/interpreter.h"
#include "weft/ir/text.h"
#include "weft/testing/device.h"
#include "weft/testing/status_matchers.h"

namespace weft::compiler {
namespace {

// With so many pixels, the input fits no image of 64 x 64 texels.
const Bindings kSmall = {{"w", 3}};
const Bindings kLarge = {{"w", 150}};

class FallbackTest : public testing::TestWithParam<bool> {
 protected:
  void ExpectRight(Session& session, const Bindings& dims) const {
    const NamedTensors inputs = RandomInputs(graph_, dims).value();
    ASSERT_OK_AND_ASSIGN(const auto outputs, session.Run(inputs));
    EXPECT_OK(CompareTensors(outputs[0], ir::Interpret(graph_, inputs).value()[0],
                             GetParam() ? kHalfTolerance : Tolerance()));
  }

  const ir::Graph graph_ = ir::ParseGraph(R"(
    func(%x: f32[1, 64, 2, w]) {
      %k: f32[62, 64, 1, 1] = const random
      %y = conv(%x, %k) {strides = [1, 1], dilations = [1, 1], low = [0, 0], high = [0, 0], groups = 1}
      return %y
    })")
                               .value();
  const CompileOptions options_ = {.target = "mali", .fp16 = GetParam(), .max_image_side = 64};
  opencl::DeviceInfo info_ = TestDevice()->info();
};

INSTANTIATE_TEST_SUITE_P(Halves, FallbackTest, testing::Bool());

TEST_P(FallbackTest, HasNoWeightsOfItsOwn) {
  const auto [main, fallback] = Compile(graph_, options_).value().regions[0];
  const auto weight = [](const StepList& list) {
    return *std::ranges::find(list.tensors, "k", &StepList::Tensor::name);
  };
  ASSERT_TRUE(weight(main).is_texture());
  EXPECT_TRUE(weight(fallback.value()).data.view.data() == weight(main).data.view.data());
}

TEST_P(FallbackTest, IsBuiltOnceAndOnlyWhenATensorOutgrowsAnImage) {
  info_.max_image_height = info_.max_image_width = 64;
  const auto device = opencl::Device::Open(info_, {}).value();
  ASSERT_OK_AND_ASSIGN(Session session, StartSession(Compile(graph_, options_).value(), device));
  const int64_t loaded = device->counters().source_builds;
  ExpectRight(session, kSmall);
  const opencl::Device::Counters before = device->counters();
  EXPECT_EQ(before.source_builds, loaded);
  ExpectRight(session, kLarge);
  const opencl::Device::Counters reached = device->counters();
  EXPECT_GT(reached.source_builds, loaded);
  EXPECT_EQ(reached.images, before.images);
  ExpectRight(session, {{"w", 151}});
  EXPECT_EQ(device->counters().source_builds, reached.source_builds);
}

TEST_P(FallbackTest, ReadsTheSameBytesFromBuffersOnADeviceWithoutImages) {
  info_.images = false;
  const auto device = opencl::Device::Open(info_, {}).value();
  ASSERT_OK_AND_ASSIGN(Session session, StartSession(Compile(graph_, options_).value(), device));
  ExpectRight(session, kSmall);
  EXPECT_EQ(device->counters().images, 0);
}

}  // namespace
}  // namespace weft::compiler
