#include "weft/importer/importer.h"

#include <filesystem>

#include "weft/importer/onnx_file.h"
#include "weft/ir/interpreter.h"
#include "weft/ir/passes/passes.h"
#include "weft/support/file.h"
#include "weft/symbolic/text.h"
#include "weft/testing/onnx_model.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using testing::ElementsAre;
constexpr DType kF32 = DType::kF32;

std::string OutputType(const OnnxModel& model, const ImportOptions& options = {}) {
  absl::StatusOr<ir::Graph> graph = ImportOnnx(model.bytes(), options);
  if (graph.ok()) graph = ir::Simplify(*graph);
  return graph.ok() ? ToString((*graph)[graph->outputs()[0].node].type) : graph.status().ToString();
}

// The model's output for x = 0, 1, 2, ...
absl::StatusOr<std::vector<double>> OnRamp(const OnnxModel& model, const Dims& dims,
                                           const ImportOptions& options = {}) {
  WEFT_ASSIGN_OR_RETURN(const ir::Graph graph, ImportOnnx(model.bytes(), options));
  HostTensor x = *HostTensor::Zeros(kF32, dims);
  for (int64_t i = 0; i < x.size(); ++i) x.SetInt(i, i);
  WEFT_ASSIGN_OR_RETURN(const auto outputs, ir::Interpret(graph, {{"x", x}}));
  return outputs[0].ToDoubles();
}

OnnxModel Relu(const std::vector<std::string>& dims) {
  return OnnxModel().Input("x", kF32, dims).Node("Relu", {"x"}, "y").Output("y");
}

TEST(ImporterTest, DimsWithoutANameBecomeSymbols) {
  EXPECT_EQ(OutputType(Relu({"", "-1", "?", "x_0", "3"})), "f32[x_0_, x_1, x_2, x_0, 3]");
}

TEST(ImporterTest, ListsAllUnsupportedOpsAtOnce) {
  OnnxModel model = Relu({"n"})
                        .Node("StringConcat", {"x"}, "a")
                        .Node("StringConcat", {"x"}, "b")
                        .Node("Relu", {"x"}, "c");
  model.proto().mutable_graph()->mutable_node(3)->set_domain("com.example");
  EXPECT_THAT(ImportOnnx(model.bytes()),
              FailsWith("unsupported ops: StringConcat (2 nodes), com.example.Relu (1 node)"));
}

TEST(ImporterTest, NamesWhatIsWrongWithAModel) {
  EXPECT_THAT(ImportOnnx(""), FailsWith("empty"));
  EXPECT_THAT(ImportOnnx("<html>"), FailsWith("not an ONNX model"));
  EXPECT_THAT(ImportOnnx(OnnxModel(6).Input("x", kF32, {}).Output("x").bytes()),
              FailsWith("opset 6 is older than 7"));
  EXPECT_THAT(ImportOnnx(Relu({"n"}).Node("Relu", {"z"}, "w").bytes()),
              FailsWith("node \"w\" (Relu): \"z\" is not an input"));
  EXPECT_THAT(ImportOnnx(Relu({"n"}).Node("Relu", {"x"}, "w", {{"leak", 0.5F}}).bytes()),
              FailsWith("attribute \"leak\" is not supported"));
  EXPECT_THAT(
      ImportOnnx(
          Relu({"n", "3"}).Input("m", kF32, {"4", "2"}).Node("MatMul", {"x", "m"}, "w").bytes()),
      FailsWith("node \"w\" (MatMul): inner dims differ: [n, 3] and [4, 2]"));
}

TEST(ImporterTest, RefusesEveryTruncation) {
  const std::string bytes = Relu({"n"}).Ints("unused", {1, 2}).bytes();
  for (size_t size = 2; size < bytes.size(); ++size)
    EXPECT_THAT(ImportOnnx(bytes.substr(0, size)), FailsWith("truncated"));
}

TEST(ImporterTest, RefusesFloatsAsAListOfSizes) {
  for (const char* op : {"Reshape", "Expand", "Tile"}) {
    const OnnxModel model = OnnxModel()
                                .Input("x", DType::kF32, {"n", "m"})
                                .Input("sizes", DType::kF32, {"2"})
                                .Node(op, {"x", "sizes"}, "y")
                                .Output("y");
    EXPECT_THAT(ImportOnnx(model.bytes()), FailsWith("input 1 must hold integers")) << op;
  }
}

TEST(ImporterTest, BoundsAreCheckedAndOneValueIsStatic) {
  const ImportOptions options = {.bounds = {{"n", {1, 4}}, {"m", {2, 2}}}};
  EXPECT_EQ(OutputType(Relu({"n", "m"}), options), "f32[n, 2]");
  EXPECT_THAT(OnRamp(Relu({"n", "m"}), {5, 2}, options),
              FailsWith("input \"x\": dim 0 (\"n\") is above the bound 4"));
  EXPECT_THAT(ImportOnnx(Relu({"n"}).bytes(), options),
              FailsWith("a bound is given for \"m\", but the model's dims are [n]"));
}

TEST(ImporterTest, AShapeThatIsAnInputCanBeFixed) {
  const OnnxModel model = OnnxModel()
                              .Input("x", kF32, {"n", "6"})
                              .Input("s", DType::kI64, {"3"})
                              .Node("Reshape", {"x", "s"}, "y")
                              .Output("y");
  EXPECT_TRUE(ImportOnnx(model.bytes())->has_control());
  EXPECT_EQ(OutputType(model, {.constants = {{"s", HostTensor::OfInts(DType::kI64, {0, -1, 2})}}}),
            "f32[n, 3, 2]");
}

TEST(ImporterTest, OnlyAnInputThatDecidesStructureIsSpecialised) {
  const OnnxModel model = OnnxModel()
                              .Input("x", kF32, {"n", "6"})
                              .Input("times", DType::kI64, {"2"})
                              .Input("axes", DType::kI64, {"1"})
                              .Node("Tile", {"x", "times"}, "tiled")
                              .Node("Unsqueeze", {"tiled", "axes"}, "y")
                              .Output("y");
  const HostTensor zero = HostTensor::OfInts(DType::kI64, {0});
  const HostTensor times = HostTensor::OfInts(DType::kI64, {2, 3});
  ASSERT_OK_AND_ASSIGN(onnx::OnnxFile file, onnx::OnnxFile::Parse(model.bytes()));
  ASSERT_OK_AND_ASSIGN(
      const onnx::Imported imported,
      std::move(file).Import({}, onnx::ExamplesOf({{"times", times}, {"axes", zero}})));
  EXPECT_EQ(ToString(imported.graph[imported.graph.outputs()[0].node].type),
            "f32[1, n*value_0, 6*value_1]");
  EXPECT_THAT(imported.structure.fixed, testing::ElementsAre(testing::Key("axes")));
}

TEST(ImporterTest, RefusesACycle) {
  const OnnxModel model = OnnxModel().Node("Neg", {"b"}, "a").Node("Neg", {"a"}, "b").Output("b");
  EXPECT_THAT(ImportOnnx(model.bytes()), FailsWith("is computed from itself"));
}

TEST(ImporterTest, GivesANoticeForAnOpsetThatItDoesNotKnow) {
  std::vector<std::string> notices;
  const ImportOptions options = {.on_notice = [&](auto& text) { notices.push_back(text); }};
  for (const int opset : {24, 99})
    EXPECT_OK(ImportOnnx(OnnxModel(opset).Input("x", kF32, {"n"}).Output("x").bytes(), options));
  EXPECT_THAT(notices, testing::ElementsAre(testing::HasSubstr("opset 99 is newer")));
}

TEST(ImporterTest, InlinesFunctionsWithTheirAttributes) {
  OnnxModel model = OnnxModel()
                        .Input("x", kF32, {"n", "2"})
                        .Node("Twice", {"x"}, "tall")
                        .Node("Twice", {"tall"}, "y", {{"along", 1}})
                        .Output("y");
  onnx::Function& function = *model.proto().add_functions();
  function.set_name("Twice");
  function.add_input("a");
  function.add_output("b");
  onnx::Node& concat = *function.add_node() =
      OnnxModel().Node("Concat", {"a", "a"}, "b", {{"axis", 0}}).proto().graph().node(0);
  *function.add_attribute_proto() = concat.attribute(0);
  function.mutable_attribute_proto(0)->set_name("along");
  concat.mutable_attribute(0)->set_ref_attr_name("along");
  EXPECT_EQ(OutputType(model), "f32[2*n, 4]");
  concat.set_op_type("Twice");
  concat.mutable_input()->RemoveLast();
  EXPECT_THAT(ImportOnnx(model.bytes()), FailsWith("functions call each other more than 64 deep"));
}

TEST(ImporterTest, AComputedZeroInAReshapeIsNotMisread) {
  // At m = 0 the new shape's first dim would mean "copy n".
  const OnnxModel model = OnnxModel()
                              .Input("x", kF32, {"n", "m"})
                              .Ints("swap", {1, 0})
                              .Node("Shape", {"x"}, "s")
                              .Node("Gather", {"s", "swap"}, "t")
                              .Node("Reshape", {"x", "t"}, "y")
                              .Output("y");
  EXPECT_EQ(OutputType(model), "f32[m, n]");
  EXPECT_THAT(OnRamp(model, {2, 0}), FailsWith("must be at least 1"));
}

TEST(ImporterTest, SlicesClampAtEveryLength) {
  for (const int64_t step : {-2, -1, 1, 3}) {
    for (const int64_t start : {-4, -1, 0, 2}) {
      for (const int64_t end : Dims{kInt64Min, -2, 0, 3, kInt64Max}) {
        const OnnxModel model = OnnxModel()
                                    .Input("x", kF32, {"n"})
                                    .Ints("s", {start})
                                    .Ints("e", {end})
                                    .Ints("a", {0})
                                    .Ints("t", {step})
                                    .Node("Slice", {"x", "s", "e", "a", "t"}, "y")
                                    .Output("y");
        for (int64_t n = 1; n < 7; ++n) {
          std::vector<double> expected;
          const int64_t last = step > 0 ? n : n - 1;
          const int64_t stop =
              std::clamp<int64_t>(end < 0 ? end + n : end, step > 0 ? 0 : -1, last);
          for (int64_t i = std::clamp<int64_t>(start < 0 ? start + n : start, 0, last);
               step > 0 ? i < stop : i > stop; i += step)
            expected.push_back(i);
          ASSERT_EQ(OnRamp(model, {n}).value(), expected)
              << start << ":" << end << ":" << step << " of " << n;
        }
        ASSERT_THAT(OnRamp(model, {0}).value(), testing::IsEmpty());
      }
    }
  }
}

TEST(ImporterTest, SamePaddingFollowsTheSize) {
  const OnnxModel model =
      OnnxModel()
          .Input("x", kF32, {"1", "1", "n"})
          .Node("MaxPool", {"x"}, "y",
                {{"kernel_shape", Dims{3}}, {"strides", Dims{2}}, {"auto_pad", "SAME_UPPER"}})
          .Output("y");
  EXPECT_EQ(OutputType(model), "f32[1, 1, (n + 1)//2]");
  EXPECT_THAT(OnRamp(model, {1, 1, 5}).value(), ElementsAre(1, 3, 4));
  EXPECT_THAT(OnRamp(model, {1, 1, 6}).value(), ElementsAre(2, 4, 5));
}

TEST(ImporterTest, OldSoftmaxSpansTheTrailingAxes) {
  const auto first = [](int opset) {
    return OnRamp(OnnxModel(opset)
                      .Input("x", kF32, {"1", "1", "n"})
                      .Node("Softmax", {"x"}, "y", {{"axis", 1}})
                      .Output("y"),
                  {1, 1, 2})
        .value()[0];
  };
  EXPECT_NEAR(first(11), 0.268941, 1e-6);
  EXPECT_EQ(first(13), 1);
}

TEST(ImporterTest, ExternalDataStaysWithinItsFileAndFolder) {
  const std::string folder = testing::TempDir() + "external";
  std::filesystem::create_directories(folder + "/data");
  ASSERT_OK(WriteFileAtomically(folder + "/data/w.bin",
                                {"skip", HostTensor::OfDoubles(kF32, {1.5, 2}).bytes()}));
  // As in a Hugging Face cache.
  const std::string blobs = testing::TempDir() + "blobs";
  std::filesystem::create_directories(blobs);
  std::filesystem::create_symlink("../blobs/model", folder + "/model.onnx");
  std::filesystem::create_symlink("../blobs/weights", folder + "/linked.bin");
  std::filesystem::create_symlink("../blobs-private", folder + "/escape.bin");
  std::filesystem::create_symlink("..", folder + "/up");
  for (const std::string& path : {blobs + "/weights", blobs + "-private"})
    std::filesystem::copy_file(folder + "/data/w.bin", path);
  const auto import = [&](const std::string& location, const std::string& offset) {
    OnnxModel model = OnnxModel().Initializer("w", *HostTensor::Zeros(kF32, {2})).Output("w");
    onnx::Tensor& tensor = *model.proto().mutable_graph()->mutable_initializer(0);
    tensor.clear_raw_data();
    tensor.set_data_location(1);
    for (const auto& [key, value] :
         {std::pair("location", location), std::pair("offset", offset)}) {
      onnx::Tensor::Entry& entry = *tensor.add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    }
    EXPECT_OK(WriteFileAtomically(blobs + "/model", {model.bytes()}));
    return ImportOnnxFile(folder + "/model.onnx");
  };
  ASSERT_OK_AND_ASSIGN(const ir::Graph graph, import("data/w.bin", "4"));
  EXPECT_THAT(graph[graph.outputs()[0].node].value.ToDoubles(), ElementsAre(1.5, 2));
  EXPECT_OK(import("linked.bin", "4"));
  for (const char* location : {"escape.bin", "up/blobs-private", "data"})
    EXPECT_THAT(import(location, "4"), FailsWith("not a file within the model's folder"));
  EXPECT_THAT(import("data/w.bin", "5"), FailsWith("is truncated"));
  EXPECT_THAT(import("missing.bin", "0"), FailsWith("missing.bin: cannot open"));
  EXPECT_THAT(import("data/../../external/data/w.bin", "4"),
              FailsWith("not within the model's folder"));
  EXPECT_THAT(import(folder + "/data/w.bin", "4"), FailsWith("not within the model's folder"));
}

TEST(ImporterTest, FunctionsThatMultiplyAreRefusedBeforeTheyAreInlined) {
  OnnxModel model = OnnxModel().Input("x", kF32, {"n"}).Node("F0", {"x"}, "y").Output("y");
  constexpr int kDepth = 40;
  for (int depth = 0; depth <= kDepth; ++depth) {
    const std::string next = depth < kDepth ? absl::StrCat("F", depth + 1) : "Neg";
    OnnxModel body =
        OnnxModel().Node(next, {"a"}, "t").Node(next, {"t"}, "b").Node("Constant", {}, "c");
    onnx::Attribute& floats = *body.proto().mutable_graph()->mutable_node(2)->add_attribute();
    floats.set_name("value_floats");
    floats.mutable_floats()->Resize(20000, 1);
    onnx::Function& function = *model.proto().add_functions();
    function.set_name(absl::StrCat("F", depth));
    function.add_input("a");
    function.add_output("b");
    *function.mutable_node() = body.proto().graph().node();
  }
  EXPECT_THAT(ImportOnnx(model.bytes()), FailsWith("more than 1000000 nodes"));
}

TEST(ImporterTest, AFileOverTheFormatsLimitIsNotCalledDamaged) {
  const std::string path = testing::TempDir() + "huge.onnx";
  ASSERT_OK(WriteFileAtomically(path, {Relu({"n"}).bytes()}));
  std::filesystem::resize_file(path, int64_t{1} << 31);
  EXPECT_THAT(ImportOnnxFile(path), FailsWith("at most 2 GiB"));
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace weft
