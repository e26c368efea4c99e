// Runs under the shim, which has the limits of a small GPU.
#include "weft/harness/cases.h"
#include "weft/runtime/loaded_program.h"
#include "weft/testing/device.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(ShimTest, EnforcesItsLimits) {
  opencl::Device& device = *TestDevice();
  EXPECT_EQ(device.info().max_work_group_size, 64);
  EXPECT_THAT(device.Allocate((32 << 20) + 1), FailsWith("CL_INVALID_BUFFER_SIZE"));
  EXPECT_THAT(device.CreateImage({1, 2049}), FailsWith("CL_INVALID_IMAGE_SIZE"));
}

TEST(ShimTest, ATensorThatCannotFitIsNamed) {
  EXPECT_THAT(StartSession(CompileText(R"(
    func(%ids: i64[n, 1]) {
      %table: f32[30522, 384] = const random
      %wide = broadcast(%ids) {shape = [n, 384]}
      %y = gather(%table, %wide) {axes = [-1, 1]}
      return %y
    })",
                                       "adreno")
                               .value()),
              FailsWith("\"table\" takes 46881792 bytes, but the largest allocation is 33554432"));
}

TEST(ShimTest, ADeviceWithoutImagesRunsTheFallback) {
  opencl::DeviceInfo info = TestDevice()->info();
  info.images = false;
  ASSERT_OK_AND_ASSIGN(
      const auto model,
      LoadedProgram::Load(
          opencl::Device::Open(info, {}).value(),
          CompileText("func(%x: f32[n]) { %y = exp(%x) return %y }", "mali").value()));
  EXPECT_EQ(std::ranges::count_if(ProgramOf(*model).regions[0].main.tensors,
                                  &StepList::Tensor::is_texture),
            0);
}

struct Case {
  const char* folder;
  const char* target;
  bool fp16;
  std::optional<bool> textures;
};

// Every model, target, storage and precision is here at least once; tools/matrix has them all.
TEST(ShimTest, CasesMatch) {
  for (const Case& c :
       {Case{"models/bert_dynamo", "adreno", true}, Case{"models/bert_torchscript", "gpu", false},
        Case{"models/decoder_kv_cache", "mali", false}, Case{"models/mobilenet", "mali", true},
        Case{"models/resnet", "adreno", false}, Case{"models/same_operand", "gpu", true, true},
        Case{"models/unet", "adreno", false}, Case{"edge/concat_odd_channels", "cpu", true, true},
        Case{"edge/softmax_odd_channels", "adreno", true},
        Case{"edge/sum_beyond_half", "mali", true},
        Case{"edge/norm_of_constant_row", "mali", true, false},
        Case{"edge/loop_grows_a_tensor", "adreno", false},
        Case{"edge/runtime_reshape", "gpu", false},
        Case{"edge/wider_than_an_image", "adreno", true}}) {
    const OnnxOptions options = {
        .compile = {.target = c.target, .textures = c.textures, .fp16 = c.fp16}};
    EXPECT_OK(
        RunCase(std::string("testing/cases/") + c.folder, TestDevice(), options, {.poison = true}))
        << c.folder;
  }
}

}  // namespace
}  // namespace weft
