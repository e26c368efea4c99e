#include "weft/harness/cases.h"

#include <filesystem>
#include <random>

#include "weft/api/onnx_program.h"
#include "weft/planner/strategy_names.h"
#include "weft/program/memory_report.h"
#include "weft/support/file.h"
#include "weft/tensor/random.h"
#include "weft/testing/device.h"
#include "weft/testing/onnx_model.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

OnnxOptions For(const std::string& target) { return {.compile = {target}}; }

class CaseTest : public testing::TestWithParam<std::string> {};

TEST_P(CaseTest, MatchesOnnxRuntime) {
  OnnxOptions options = For("cpu");
  for (const auto& [strategy_name, strategy] : planner::kStrategies) {
    options.compile.planner = strategy;
    EXPECT_OK(RunCase("testing/cases/" + GetParam(), TestDevice(), options, {.poison = true}))
        << strategy_name;
  }
}

std::vector<CaseTest::ParamType> Cases() {
  std::vector<CaseTest::ParamType> cases;
  for (const char* name : {"bert_dynamo", "bert_torchscript", "decoder_kv_cache", "mobilenet",
                           "resnet", "same_operand", "unet"}) {
    cases.emplace_back(std::string("models/") + name);
  }
  for (const char* name :
       {"argmax_int64", "concat_odd_channels", "empty_matmul", "external_data",
        "norm_of_constant_row", "output_also_consumed", "slice_to_int_max", "softmax_odd_channels",
        "sum_beyond_half", "wider_than_an_image", "loop_grows_a_tensor", "runtime_reshape"}) {
    cases.emplace_back(std::string("edge/") + name);
  }
  return cases;
}

INSTANTIATE_TEST_SUITE_P(All, CaseTest, testing::ValuesIn(Cases()), [](const auto& info) {
  return info.param.substr(info.param.find('/') + 1);
});

TEST(RunCaseTest, AWrongOutputFails) {
  const std::string folder = testing::TempDir() + "wrong";
  std::filesystem::create_directories(folder + "/test_data_set_0");
  const std::string source = "testing/cases/edge/slice_to_int_max/";
  std::filesystem::copy_file(source + "model.onnx", folder + "/model.onnx");
  for (const char* name : {"input_0.pb", "output_0.pb"}) {
    std::filesystem::copy_file(source + "test_data_set_0/input_0.pb",
                               folder + "/test_data_set_0/" + name);
  }
  EXPECT_THAT(RunCase(folder, TestDevice(), For("cpu")),
              FailsWith("test_data_set_0: output \"y\": "));
}

TEST(ArenaTest, IsWithinThreePercentOfTheLeastAtUnseenShapes) {
  std::mt19937 random(1);
  for (const std::string name :
       {"bert_dynamo", "decoder_kv_cache", "mobilenet", "resnet", "unet"}) {
    ASSERT_OK_AND_ASSIGN(
        const Program program,
        CompileOnnxFile("testing/cases/models/" + name + "/model.onnx", For("cpu")));
    for (int trial = 0; trial < 200; ++trial) {
      Bindings dims;
      for (const std::string& dim : DimNames(program)) {
        const Range range =
            dim == "batch" ? Range{1, 4} : Range{8, name == "bert_dynamo" ? 128 : 640};
        dims[dim] = range.min + static_cast<int64_t>(random() % (range.max - range.min + 1));
      }
      ASSERT_OK_AND_ASSIGN(const MemoryReport report, ReportMemory(program, dims));
      ASSERT_LE(report.arena_bytes, 1.03 * report.peak_live_bytes)
          << name << " at " << ToString(dims);
    }
  }
}

TEST(TexturesTest, HoldMostActivationsWhateverTheChannelCounts) {
  for (const std::string name : {"mobilenet", "resnet", "unet"}) {
    ASSERT_OK_AND_ASSIGN(
        const Program program,
        CompileOnnxFile("testing/cases/models/" + name + "/model.onnx", For("adreno")));
    const double all = TensorBuffers(program.regions[0].main, StepList::Role::kActivation).size();
    EXPECT_LE(ArenaBuffers(program.regions[0].main).size() / all, name == "unet" ? 0.5 : 0.1)
        << name;
  }
}

TEST(TexturesTest, TwoConvolutionsBesideAGatherShareOneCopy) {
  const OnnxModel model = OnnxModel()
                              .Input("x", DType::kF32, {"1", "6", "h", "w"})
                              .Ints("at", {4, 0})
                              .Initializer("w", RandomTensor(DType::kF32, {6, 6, 1, 1}, 1).value())
                              .Initializer("v", RandomTensor(DType::kF32, {3, 6, 1, 1}, 2).value())
                              .Node("Conv", {"x", "w"}, "a")
                              .Node("Conv", {"a", "w"}, "b")
                              .Node("Conv", {"a", "v"}, "c")
                              .Node("Gather", {"a", "at"}, "d", {{"axis", 1}})
                              .Output("b")
                              .Output("c")
                              .Output("d");
  ASSERT_OK_AND_ASSIGN(const ir::Graph graph, ImportOnnx(model.bytes()));
  EXPECT_EQ(std::ranges::count(Compile(graph, For("adreno").compile)->regions[0].main.steps, true,
                               &StepList::Step::is_copy),
            1);
  EXPECT_OK(MatchesInterpreter(graph, For("adreno").compile, {{{"h", 5}, {"w", 7}}}));
}

size_t Kernels(const std::string& name, bool erase_dim_names) {
  onnx::Model model;
  EXPECT_TRUE(model.ParseFromString(
      std::string(ReadFile("testing/cases/models/" + name + "/model.onnx").value().view)));
  for (onnx::ValueInfo& input : *model.mutable_graph()->mutable_input()) {
    for (auto& dim : *input.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim()) {
      if (erase_dim_names) dim.clear_dim_param();
    }
  }
  return Compile(ImportOnnx(model.SerializeAsString()).value(), For("cpu").compile)
      .value()
      .regions[0]
      .main.steps.size();
}

TEST(KernelCountTest, DependsOnNeitherTheExporterNorTheNamesOfDims) {
  const size_t kernels = Kernels("bert_dynamo", false);
  EXPECT_EQ(Kernels("bert_dynamo", true), kernels);
  EXPECT_EQ(Kernels("bert_torchscript", false), kernels);
  EXPECT_EQ(Kernels("bert_torchscript", true), kernels);
}

}  // namespace
}  // namespace weft
