// The commands as a user runs them: each is a process of its own.
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "weft/support/file.h"
#include "weft/tensor/npy.h"
#include "weft/tensor/random.h"
#include "weft/testing/onnx_model.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;

struct Outcome {
  int code;
  std::string out;
  std::string err;
};

void PrintTo(const Outcome& o, std::ostream* os) {
  *os << "exit " << o.code << "\n" << o.out << o.err;
}
MATCHER(Succeeds, "") { return arg.code == 0; }
MATCHER_P2(Exits, code, cause, "") {
  return arg.code == code && arg.out.empty() && arg.err.find(cause) != std::string::npos;
}

class CliTest : public testing::Test {
 protected:
  void SetUp() override {
    fs::create_directories(folder_);
    fs::create_directory_symlink(fs::absolute("testing/cases"), folder_ / "cases");
    const OnnxModel model = OnnxModel()
                                .Input("a", DType::kF32, {"n", "2"})
                                .Input("b=c", DType::kF32, {"n", "2"})
                                .Node("Add", {"a", "b=c"}, "sum/é")
                                .Node("Identity", {"a"}, "sum__")
                                .Output("sum/é")
                                .Output("sum__");
    ASSERT_OK(WriteFileAtomically(folder_ / "add.onnx", {model.bytes()}));
    Save("one.npy", DType::kF32, {1, 2});
  }

  void Save(const std::string& name, DType dtype, const Dims& dims) {
    HostTensor tensor = HostTensor::Zeros(dtype, dims).value();
    for (int64_t i = 0; i < tensor.size(); ++i) tensor.SetInt(i, i + 1);
    ASSERT_OK(WriteNpy(folder_ / name, tensor));
  }
  std::string Text(const std::string& name) const {
    return std::string(ReadFile(folder_ / name).value().view);
  }

  // As `bazel run` starts it: elsewhere, and told where the user is.
  Outcome Run(const std::string& program, const std::string& arguments,
              const std::string& environment = "") const {
    const std::string here = folder_;
    // NOLINTNEXTLINE(bugprone-command-processor)
    const int status = std::system(absl::StrCat("BUILD_WORKING_DIRECTORY=", here,
                                                " WEFT_CACHE_DIR=cache POCL_CACHE_DIR=", here,
                                                "/pocl ", environment, " ", program, " ", arguments,
                                                " >", here, "/out 2>", here, "/err")
                                       .c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, Text("out"), Text("err")};
  }
  Outcome Weft(const std::string& arguments, const std::string& environment = "") const {
    return Run("cli/weft", arguments, environment);
  }

  fs::path folder_ =
      testing::TempDir() + testing::UnitTest::GetInstance()->current_test_info()->name();
};

TEST_F(CliTest, CompilesAndRunsWithRelativePaths) {
  ASSERT_THAT(Run("cli/compile", "add.onnx -o add.weft"), Succeeds());
  Save("größe 3=x.npy", DType::kF32, {3, 2});
  const Outcome run =
      Run("cli/run",
          "add.weft --input 'a=größe 3=x.npy' --input 'b=c=größe 3=x.npy' --output-dir new/dir");
  ASSERT_THAT(run, Succeeds());
  EXPECT_EQ(run.out, "sum/é float32 [3, 2]\nsum__ float32 [3, 2]\n");
  EXPECT_THAT(ReadNpy(folder_ / "new/dir/sum___1.npy")->ToDoubles(),
              ElementsAre(2, 4, 6, 8, 10, 12));
  EXPECT_THAT(ReadNpy(folder_ / "new/dir/sum__.npy")->ToDoubles(), ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST_F(CliTest, APrebuiltFileStandsInForABuild) {
  ASSERT_THAT(Weft("compile add.onnx -o add.weft"), Succeeds());
  ASSERT_THAT(Weft("prebuild add.weft -o add.kernels"), Succeeds());
  // Each driver has one entry, however often it is built for.
  const Outcome again = Weft("prebuild add.onnx -o add.kernels --device 0 --device 0");
  EXPECT_EQ(std::ranges::count(again.out, '\n'), 1) << again.err;
  const auto builds = [&](const std::string& file, const std::string& notice) {
    const Outcome bench =
        Weft("bench add.weft --shape n=2 --json --prebuilt " + file, "WEFT_CACHE_DIR=/dev/null/no");
    EXPECT_THAT(bench.err, HasSubstr(notice));
    return json::parse(bench.out)["built_from_source"].get<bool>();
  };
  EXPECT_FALSE(builds("add.kernels", ""));
  EXPECT_TRUE(builds("one.npy", "note: one.npy: the file is damaged, or"));
  EXPECT_THAT(Weft("prebuild add.weft -o one.npy"), Exits(1, "remove it"));
  EXPECT_THAT(Weft("prebuild add.weft -o add.weft"), Exits(1, "one of the inputs"));
}

TEST_F(CliTest, TunesOverARangeAndCompilesWithTheResult) {
  const Outcome tune = Weft("tune add.onnx --shape n=1:100 -o add.tuning");
  ASSERT_THAT(tune, Succeeds());
  EXPECT_THAT(tune.out, HasSubstr("untuned time at [n=10]"));
  EXPECT_THAT(tune.err, HasSubstr("trial 2 of"));
  EXPECT_THAT(Weft("compile add.onnx --tuning add.tuning -o add.weft"), Succeeds());
  EXPECT_THAT(Weft("compile add.onnx --tuning add.onnx -o add.weft"),
              Exits(1, "add.onnx: not a tuning file"));
  EXPECT_THAT(Weft("tune add.onnx -o add.tuning"), Exits(1, "dim \"n\" has no value"));
}

TEST_F(CliTest, RunSpecialisesOnAxesAndCompileAsksForThem) {
  const OnnxModel model = OnnxModel()
                              .Input("x", DType::kF32, {"n", "2"})
                              .Input("axes", DType::kI64, {"1"})
                              .Node("ReduceSum", {"x", "axes"}, "y")
                              .Output("y");
  ASSERT_OK(WriteFileAtomically(folder_ / "sum.onnx", {model.bytes()}));
  Save("axes.npy", DType::kI64, {1});
  EXPECT_EQ(Weft("run sum.onnx --input x=one.npy --input axes=axes.npy --output-dir .").out,
            "y float32 [1, 1]\n");
  EXPECT_THAT(Weft("compile sum.onnx -o sum.weft"), Exits(1, "give --const axes=FILE"));
  EXPECT_THAT(Weft("compile sum.onnx -o sum.weft --const axes=axes.npy"), Succeeds());
  EXPECT_THAT(Weft("bench sum.weft --input x=one.npy").out, HasSubstr("n=1: first"));
}

TEST_F(CliTest, InspectsAModelWithALoop) {
  const Outcome inspect = Weft("inspect cases/edge/loop_grows_a_tensor/model.onnx --json");
  ASSERT_THAT(inspect, Succeeds());
  EXPECT_GE(json::parse(inspect.out)["kernels"], 1);
}

TEST_F(CliTest, CompilingTwiceGivesTheSameBytes) {
  ASSERT_THAT(Weft("compile cases/models/unet/model.onnx -o 1.weft"), Succeeds());
  ASSERT_THAT(Weft("compile cases/models/unet/model.onnx -o 2.weft"), Succeeds());
  EXPECT_TRUE(Text("1.weft") == Text("2.weft"));
}

TEST_F(CliTest, BadModelsAreNamedAndLeaveTheOutputAlone) {
  ASSERT_OK(WriteFileAtomically(folder_ / "cut.onnx", {Text("add.onnx").substr(0, 40)}));
  ASSERT_OK(WriteFileAtomically(folder_ / "old.weft", {"old"}));
  EXPECT_THAT(Weft("compile missing.onnx -o old.weft"),
              Exits(1, "missing.onnx: cannot open: No such file"));
  EXPECT_THAT(Weft("compile cut.onnx -o old.weft"),
              Exits(1, "cut.onnx: not a whole ONNX model: the file is truncated"));
  EXPECT_THAT(Weft("compile one.npy -o old.weft"), Exits(1, "one.npy: not an ONNX model"));
  EXPECT_THAT(Weft("compile add.onnx -o ./add.onnx"), Exits(1, "would be overwritten"));
  EXPECT_THAT(Weft("inspect old.weft"), Exits(1, "old.weft: not a .weft file"));
  EXPECT_EQ(Text("old.weft"), "old");
}

TEST_F(CliTest, BadInputsAreNamed) {
  Save("two.npy", DType::kF32, {2, 2});
  Save("flat.npy", DType::kF32, {2});
  Save("whole.npy", DType::kI64, {1, 2});
  const std::string run = "run add.onnx --output-dir o --input b=c=one.npy --input ";
  EXPECT_THAT(Weft(run + "z=one.npy"), Exits(1, "input \"z\" is unknown"));
  EXPECT_THAT(Weft(run + "a=whole.npy"), Exits(1, "input \"a\": has dtype int64"));
  EXPECT_THAT(Weft(run + "a=flat.npy"), Exits(1, "input \"a\": has rank 1"));
  ASSERT_THAT(Weft("compile add.onnx -o add.weft"), Succeeds());
  EXPECT_THAT(
      Weft("run add.weft --output-dir o --input b=c=one.npy --input a=two.npy"),
      Exits(1, "is 1, but it is 2 in input \"a\"; if they may differ, compile with --split-dim n"));
  EXPECT_THAT(Weft(run + "a=one.npy --bound n=2:4"), Exits(1, "below the bound 2"));
  EXPECT_THAT(Weft("bench add.onnx --shape m=1"),
              Exits(1, "dim \"m\" is unknown; the model's dims are [n]"));
  EXPECT_FALSE(fs::exists(folder_ / "o"));
}

TEST_F(CliTest, InputsOfAnotherWidthAreConvertedWithANotice) {
  const OnnxModel model = OnnxModel()
                              .Input("x", DType::kF32, {"n"})
                              .Input("at", DType::kI64, {"1"})
                              .Node("Gather", {"x", "at"}, "../y")
                              .Output("../y");
  ASSERT_OK(WriteFileAtomically(folder_ / "pick.onnx", {model.bytes()}));
  Save("x.npy", DType::kF64, {2});
  Save("at.npy", DType::kI32, {1});
  const std::string run = "run pick.onnx --output-dir o --input at=at.npy --input x=x.npy";
  const Outcome outcome = Weft(run);
  EXPECT_THAT(outcome.err, HasSubstr("input \"x\" is converted from float64 to float32"));
  EXPECT_THAT(outcome.err, HasSubstr("input \"at\" is converted from int32 to int64"));
  EXPECT_THAT(ReadNpy(folder_ / "o/.._y.npy")->ToDoubles(), ElementsAre(2));
  Save("x.npy", DType::kF32, {1});
  EXPECT_THAT(Weft(run), Exits(1, "node \"../y\" (Gather): an index is out of range"));
  ASSERT_OK(WriteNpy(folder_ / "x.npy", HostTensor::OfDoubles(DType::kF64, {1, 1e300})));
  EXPECT_THAT(Weft(run), Exits(1, "element 1 does not fit the model's float32"));
}

TEST_F(CliTest, AFullDiskLeavesTheOldOutputAndNothingElse) {
  fs::create_directory(folder_ / "full");
  ASSERT_OK(WriteFileAtomically(folder_ / "full/old.weft", {"old"}));
  EXPECT_THAT(Weft("compile add.onnx --target cpu -o full/old.weft", "prlimit --fsize=1000"),
              Exits(1, "full/old.weft: cannot write"));
  EXPECT_EQ(Text("full/old.weft"), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder_ / "full"), {}), 1);
}

TEST_F(CliTest, TheReferenceCheckNamesTheNodeThatADriverMiscompiles) {
  OnnxModel model = OnnxModel().Input("t0", DType::kF32, {"n", "n"});
  int last = 0;
  for (const char* op : {"Exp", "Softmax", "Transpose", "Sin", "Relu", "Softmax", "Log"}) {
    model.Node(op, {absl::StrCat("t", last)}, absl::StrCat("t", last + 1));
    ++last;
  }
  ASSERT_OK(WriteFileAtomically(folder_ / "m.onnx", {model.Output("t7").bytes()}));
  const std::string check = "check --reference m.onnx --shape n=3 --shape n=1";
  const std::string shim =
      "WEFT_CACHE_DIR=/dev/null WEFT_OPENCL_LIBRARY=" + fs::absolute("testing/libshim.so").string();
  EXPECT_THAT(Weft(check, shim).out, testing::EndsWith("\n2 passed, 0 failed\n"));
  const Outcome wrong = Weft(check, shim + " WEFT_SHIM_MISCOMPILE='sin(=cos('");
  EXPECT_EQ(wrong.code, 1);
  EXPECT_THAT(wrong.out, HasSubstr("FAIL  n=3: the first to differ is node \"t4\" (Sin)"));
  EXPECT_THAT(Weft("check"), Exits(2, "either CASE_DIR"));
}

TEST_F(CliTest, TheReferenceCheckNamesTheNodeThatOverflowsAHalf) {
  // Each layer doubles what it is given and has weights like a trained one's, so that only a run
  // shows the overflow.
  std::vector<double> weights(4096, 0.125);
  OnnxModel model =
      OnnxModel()
          .Input("t0", DType::kF32, {"n", "64"})
          .Initializer("w", HostTensor::OfDoubles(DType::kF32, weights).Reshaped({64, 64}));
  for (int i = 0; i < 9; ++i)
    model.Node("MatMul", {absl::StrCat("t", i), "w"}, absl::StrCat("t", i + 1));
  ASSERT_OK(WriteFileAtomically(folder_ / "m.onnx", {model.Output("t9").bytes()}));
  const Outcome check = Weft("check --reference m.onnx --shape n=16 --precision fp16");
  EXPECT_THAT(check.out, HasSubstr("the first to differ is node \"t7\" (MatMul)"));
  EXPECT_THAT(check.out, HasSubstr("it overflows a half; try --keep-fp32 \"t7\""));
}

TEST_F(CliTest, NoOutputReplacesAnInput) {
  fs::copy("testing/cases/edge/external_data", folder_ / "m", fs::copy_options::recursive);
  fs::create_symlink("add.onnx", folder_ / "link.html");
  Save("sum__.npy", DType::kF32, {1, 2});
  for (const auto& [command, input] : std::vector<std::pair<std::string, std::string>>{
           {"compile m/model.onnx -o m/weights.bin", "m/weights.bin"},
           {"tune add.onnx --shape n=1 -o ./add.onnx", "add.onnx"},
           {"inspect add.onnx --shape n=1 --html link.html", "add.onnx"},
           {"run add.onnx --input a=sum__.npy --input b=c=one.npy --output-dir .", "sum__.npy"}}) {
    const std::string before = Text(input);
    const Outcome outcome = Weft(command);
    EXPECT_EQ(outcome.code, 1) << command;
    EXPECT_THAT(outcome.err, HasSubstr("is one of the inputs")) << command;
    EXPECT_EQ(Text(input), before) << command;
  }
}

TEST_F(CliTest, AScriptThatHasChangedFolderWritesThere) {
  fs::create_directory(folder_ / "inner");
  const std::string script =
      absl::StrCat("env -C ", (folder_ / "inner").string(), " ", fs::absolute("cli/weft").string());
  ASSERT_THAT(Run(script, "compile ../add.onnx -o add.weft"), Succeeds());
  EXPECT_TRUE(fs::exists(folder_ / "inner/add.weft"));
  EXPECT_FALSE(fs::exists(folder_ / "add.weft"));
}

TEST_F(CliTest, EscapeCodesInNamesDoNotReachTheTerminal) {
  const std::string name = "a\x1b[2J\xc2\x9b";
  const OnnxModel model =
      OnnxModel().Input("x", DType::kF32, {name, "2"}).Node("Neg", {"x"}, name).Output(name);
  ASSERT_OK(WriteFileAtomically(folder_ / "m.onnx", {model.bytes()}));
  ASSERT_OK(
      WriteFileAtomically(folder_ / "bad.onnx", {OnnxModel(model).Node(name, {"x"}, "z").bytes()}));
  for (const char* command : {"inspect m.onnx", "inspect m.onnx --json",
                              "run m.onnx --input x=one.npy --output-dir o", "inspect bad.onnx"}) {
    const Outcome outcome = Weft(command);
    const std::string all = outcome.out + outcome.err;
    EXPECT_THAT(all, HasSubstr("[2J")) << command;
    EXPECT_EQ(all.find_first_of("\x1b\x9b"), std::string::npos) << command;
  }
}

TEST_F(CliTest, PlanWritesInPlaceOnlyIfNothingIsLost) {
  const std::string table = "id,lower,upper,size,offset,note\na,0,2,8,4,x\nb,1,3,4,,y\n";
  ASSERT_OK(WriteFileAtomically(folder_ / "b.csv", {table}));
  ASSERT_THAT(Weft("plan b.csv -o b.csv"), Succeeds());
  EXPECT_EQ(Text("b.csv"), "id,lower,upper,size,note,offset\na,0,2,8,x,4\nb,1,3,4,y,0\n");
  ASSERT_OK(WriteFileAtomically(folder_ / "b.csv", {"A title\n", table}));
  EXPECT_THAT(Weft("plan b.csv -o b.csv"), Exits(1, "is one of the inputs"));
}

TEST_F(CliTest, WrongUsageExitsWithTwo) {
  EXPECT_THAT(Weft(""), Exits(2, "Usage"));
  EXPECT_THAT(Weft("frobnicate"), Exits(2, "frobnicate"));
  EXPECT_THAT(Weft("compile add.onnx"), Exits(2, "--output"));
  EXPECT_THAT(Weft("compile add.onnx -o x.weft --target toaster"), Exits(2, "toaster"));
  EXPECT_THAT(Weft("compile add.onnx -o x.weft --bound n=4:2"), Exits(2, "LO <= HI"));
  EXPECT_THAT(Weft("bench add.onnx --shape n=many"), Exits(2, "--shape"));
  EXPECT_THAT(Weft("inspect x.weft --target cpu"), Exits(2, "already compiled"));
}

TEST_F(CliTest, OptionsMayComeBeforeTheModel) {
  EXPECT_THAT(Weft("inspect --bound n=1:4 add.onnx --shape n=2"), Succeeds());
}

TEST_F(CliTest, WithoutOpenClOnlyCompileAndInspectWork) {
  for (const char* environment : {"WEFT_OPENCL_LIBRARY=libNothing.so", "OCL_ICD_VENDORS=cases"}) {
    EXPECT_THAT(Weft("devices", environment), Exits(1, "OpenCL"));
    ASSERT_THAT(Weft("compile add.onnx -o add.weft", environment), Succeeds());
    EXPECT_EQ(json::parse(Weft("inspect add.weft --json", environment).out)["target"], "gpu");
    EXPECT_THAT(
        Weft("run add.weft --input a=one.npy --input b=c=one.npy --output-dir o", environment),
        Exits(1, "OpenCL"));
  }
}

TEST_F(CliTest, CheckCountsCases) {
  const Outcome check = Weft("check cases/edge/external_data nowhere");
  EXPECT_EQ(check.code, 1);
  EXPECT_THAT(check.out, testing::EndsWith("\n1 passed, 1 failed\n"));
  EXPECT_THAT(check.err, HasSubstr("nowhere/model.onnx: cannot open"));
}

TEST_F(CliTest, InspectGivesSizesAsExpressionsOrBytes) {
  const std::string inspect = "inspect cases/models/same_operand/model.onnx --json";
  const json symbolic = json::parse(Weft(inspect).out);
  EXPECT_EQ(symbolic["copies"], 0);
  EXPECT_EQ(symbolic["kernels"], 8);  // Two products have two more steps, for long sums.
  EXPECT_EQ(symbolic["tensors"][0]["size"], "4*batch*k*n");
  EXPECT_FALSE(symbolic.contains("arena_bytes"));
  EXPECT_EQ(json::parse(Weft(inspect + " --shape batch=2,n=3,k=5").out)["tensors"][0]["bytes"],
            120);
  EXPECT_THAT(Weft("inspect add.onnx --ir").out, HasSubstr("= add("));
  EXPECT_THAT(Weft("inspect add.onnx --kernels").out, HasSubstr("__kernel"));
}

TEST_F(CliTest, InspectGivesTheStepsAndImagesOfAShape) {
  const json report =
      json::parse(Weft("inspect cases/edge/softmax_odd_channels/model.onnx --json --target adreno "
                       "--shape n=1,h=1080,w=1920")
                      .out);
  ASSERT_FALSE(report["steps"].empty());
  for (const json& step : report["steps"]) EXPECT_GE(step["work_items"], 1080 * 1920 / 8);
  int images = 0;
  for (const json& tensor : report["tensors"]) {
    if (!tensor.contains("image")) continue;
    ++images;
    for (const json& side : tensor["image"]) EXPECT_LE(side, 8192);
  }
  EXPECT_GE(images, 1);
}

TEST_F(CliTest, NewShapesAndNewProcessesBuildNothing) {
  const auto driver_files = [&] {
    std::error_code absent;  // Only PoCL keeps any.
    return std::count_if(fs::recursive_directory_iterator(folder_ / "pocl", absent), {},
                         [](const fs::path& path) { return path.extension() == ".so"; });
  };
  const std::string bench =
      "bench cases/edge/softmax_odd_channels/model.onnx --json --runs 1 --shape n=1,h=2,w=2";
  EXPECT_EQ(json::parse(Weft(bench).out)["built_from_source"], true);
  const auto before = driver_files();
  const json second = json::parse(
      Weft(bench + " --shape n=1,h=1,w=1 --shape n=3,h=17,w=5 --shape n=8,h=1500,w=1500 --profile")
          .out);
  EXPECT_EQ(second["built_from_source"], false);
  EXPECT_EQ(driver_files(), before);
  ASSERT_EQ(second["shapes"].size(), 4);
  for (const json& shape : second["shapes"]) {
    EXPECT_EQ(shape["kernel_builds"], 0);
    EXPECT_EQ(shape["kernel_launches"], shape["profile"].size());
  }
}

TEST_F(CliTest, TheProfileNamesEachStepByTheModelsNodes) {
  const std::string odd = "node \"x\" (Add), \x1b*/é";
  OnnxModel model;
  model.Input("x", DType::kF32, {"2", "1", "8"});
  for (const std::string name : {"q", "k", "v"}) {
    model.Initializer("w" + name, RandomTensor(DType::kF32, {8, 8}, name[0]).value())
        .Node("MatMul", {"x", "w" + name}, name);
  }
  model.Initializer("w", RandomTensor(DType::kF32, {1, 8, 8}, 1).value())
      .Node("Mul", {"q", "k"}, odd)
      .Node("Add", {odd, "v"}, "sum")
      .Node("RNN", {"sum", "w", "w"}, "layer")
      .Output("layer");
  ASSERT_OK(WriteFileAtomically(folder_ / "named.onnx", {model.bytes()}));
  ASSERT_THAT(Weft("compile named.onnx -o named.weft"), Succeeds());
  const json report = json::parse(Weft("bench named.weft --runs 1 --profile --json").out);
  std::vector<std::vector<std::string>> steps;
  for (const json& step : report["shapes"][0]["profile"]) {
    steps.emplace_back();
    for (const json& node : step["nodes"])
      steps.back().push_back(node["op"].get<std::string>() + " " + node["name"].get<std::string>());
  }
  ASSERT_GE(steps.size(), 4);
  EXPECT_THAT(steps[0], ElementsAre("MatMul q", "MatMul k", "MatMul v"));
  EXPECT_THAT(steps[1], ElementsAre("Add sum", "Mul " + odd));
  EXPECT_THAT(std::vector(steps.begin() + 2, steps.end()), testing::Each(ElementsAre("RNN layer")));
  EXPECT_THAT(Weft("bench named.weft --runs 1 --profile").out,
              testing::AllOf(HasSubstr("q (MatMul), k (MatMul)"), testing::Not(HasSubstr("\x1b"))));
  EXPECT_THAT(Weft("inspect named.weft --kernels").out, testing::Not(HasSubstr("layer")));
}

TEST_F(CliTest, PlanWritesItsBestPlacementEvenAboveTheCapacity) {
  ASSERT_OK(
      WriteFileAtomically(folder_ / "b.csv", {"id,lower,upper,size\na,0,2,8\nb,1,3,4\nc,2,4,8\n"}));
  const std::string placed = "id,lower,upper,size,offset\na,0,2,8,0\nb,1,3,4,8\nc,2,4,8,0\n";
  EXPECT_EQ(Weft("plan b.csv --capacity 12").out, placed);
  const Outcome tight = Weft("plan b.csv --capacity 11 -o placed.csv");
  EXPECT_EQ(tight.code, 1);
  EXPECT_THAT(tight.err, HasSubstr("takes 12 bytes, above the capacity of 11"));
  EXPECT_EQ(Text("placed.csv"), placed);
  EXPECT_THAT(Weft("plan b.csv --capacity lots"), Exits(2, "--capacity"));
}

TEST_F(CliTest, PlanDrawsItsPlacement) {
  ASSERT_OK(WriteFileAtomically(folder_ / "b.csv", {"id,lower,upper,size\na,0,2,8\nb,1,3,4\n"}));
  ASSERT_THAT(Weft("plan b.csv --html b.html"), Succeeds());
  EXPECT_THAT(Text("b.html"), HasSubstr(R"("within":[0,8])"));
  EXPECT_THAT(Weft("plan b.csv --html b.csv"), Exits(1, "is one of the inputs"));
  EXPECT_THAT(Weft("plan b.csv --html new -o ./new"), Exits(2, "the same file"));
}

TEST_F(CliTest, ThePlanPageHasTheImagesThatRunAndThenTheFallback) {
  const OnnxModel model = OnnxModel()
                              .Input("x", DType::kF32, {"n", "n"})
                              .Node("MatMul", {"x", "x"}, "square")
                              .Node("MatMul", {"square", "x"}, "y")
                              .Output("y");
  ASSERT_OK(WriteFileAtomically(folder_ / "m.onnx", {model.bytes()}));
  ASSERT_THAT(Weft("inspect m.onnx --target adreno --html plan.html"), Succeeds());
  const std::string page = Text("plan.html");
  const size_t begin = page.find("{\"title\"");
  const json scenes = json::parse(page.substr(begin, page.find("</script>") - begin))["scenes"];
  const json listed = json::parse(Weft("inspect m.onnx --target adreno --json").out)["tensors"];
  const auto textures =
      std::ranges::count_if(listed, [](const json& t) { return t["scope"] != "buffer"; });
  ASSERT_GT(textures, 0);
  ASSERT_EQ(scenes.size(), 2);
  EXPECT_EQ(scenes[0]["images"].size(), textures);
  EXPECT_EQ(scenes[0]["when"].size(), textures);
  EXPECT_EQ(scenes[1]["images"].size(), 0);
}

TEST_F(CliTest, NamesStayTextInThePlanPage) {
  const std::string name = "</script><img src=x>";
  const OnnxModel model = OnnxModel()
                              .Input("x", DType::kF32, {name, name})
                              .Node("Exp", {"x"}, name)
                              .Node("MatMul", {name, name}, "y")
                              .Output("y");
  ASSERT_OK(WriteFileAtomically(folder_ / "m.onnx", {model.bytes()}));
  ASSERT_THAT(Weft("inspect m.onnx --html plan.html"), Succeeds());
  EXPECT_THAT(Text("plan.html"), HasSubstr("\\u003c/script>\\u003cimg src=x>"));
  EXPECT_THAT(Text("plan.html"), testing::Not(HasSubstr("<img")));
  EXPECT_THAT(Weft("inspect m.onnx --kernels").out, testing::Not(HasSubstr("script")));
  EXPECT_EQ(json::parse(Weft("inspect m.onnx --json").out)["dims"][0], name);
}

TEST_F(CliTest, TheDemoRuns) {
  EXPECT_THAT(Run("examples/demo", "", "WEFT_CACHE_DIR=" + (folder_ / "cache").string()).out,
              HasSubstr("Every result matches"));
}

}  // namespace
}  // namespace weft
