// ONNX's own node tests, as Debian's libonnx-testdata has them, and the cases of testing/cases/ops
// for what those leave out: all on the interpreter, and a sample on the device. Each of ONNX's
// either matches or is refused.
#include <filesystem>
#include <set>

#include "absl/strings/match.h"
#include "weft/harness/cases.h"
#include "weft/importer/call.h"
#include "weft/importer/onnx_file.h"
#include "weft/ir/interpreter.h"
#include "weft/support/file.h"
#include "weft/tensor/compare.h"
#include "weft/testing/device.h"
#include "weft/testing/onnx_model.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

constexpr const char* kFolder = "/usr/share/libonnx-testdata/data/node";

absl::Status InterpretCase(const std::string& folder) {
  const std::string path = folder + "/model.onnx";
  WEFT_ASSIGN_OR_RETURN(const SharedBytes file, ReadFile(path));
  onnx::Model model;
  if (!model.ParseFromString(std::string(file.view))) return Invalid("cannot parse ", path);
  for (const auto* ports : {&model.graph().input(), &model.graph().output()}) {
    for (const onnx::ValueInfo& port : *ports) {
      if (!port.type().has_tensor_type()) return ImportOnnxFile(path).status();
    }
  }
  WEFT_ASSIGN_OR_RETURN(const std::vector<DataSet> sets, ReadDataSets(folder));
  NamedTensors inputs;
  for (int i = 0; i < model.graph().input_size(); ++i)
    inputs[model.graph().input(i).name()] = sets[0].inputs.at(i);
  WEFT_ASSIGN_OR_RETURN(onnx::OnnxFile parsed, onnx::OnnxFile::Open(path));
  WEFT_ASSIGN_OR_RETURN(const onnx::Imported imported,
                        std::move(parsed).Import({}, onnx::ExamplesOf(inputs)));
  WEFT_ASSIGN_OR_RETURN(const std::vector<HostTensor> outputs,
                        ir::Interpret(imported.graph, inputs));
  for (size_t i = 0; i < outputs.size(); ++i)
    WEFT_RETURN_IF_ERROR(CompareTensors(outputs[i], sets[0].outputs.at(i)).status());
  return absl::OkStatus();
}

// Those whose results are random, or that a release of ONNX which Debian has gets wrong.
bool IsLeftOut(const std::string& name) {
  const auto has = [&](const char* part) { return absl::StrContains(name, part); };
  if (has("test_bernoulli") || (has("test_training_dropout") && !has("zero"))) return true;
  // 1.12 stores these as uint16.
  if (has("BFLOAT16")) return true;
  // 1.17 saturates the casts, wraps the product, and divides by windows that reach past the
  // padding. Later releases do none of that, and `tools/models/run node_tests` runs theirs.
  return has("_to_INT4") || has("_to_UINT4") || (has("test_qlinearmatmul") && has("_int8")) ||
         has("large_count_include_pad_is_1_ceil_mode_is_True");
}

std::set<std::string> Cases() {
  std::set<std::string> cases;
  for (const auto& entry : std::filesystem::directory_iterator(kFolder)) {
    if (!IsLeftOut(entry.path().filename())) cases.insert(entry.path());
  }
  return cases;
}

bool IsRefusal(const absl::Status& status) {
  return absl::IsUnimplemented(status) || absl::StrContains(status.message(), "is not supported");
}

std::set<std::string> OwnCases() {
  std::set<std::string> cases;
  for (const auto& entry : std::filesystem::directory_iterator("testing/cases/ops"))
    cases.insert(entry.path());
  return cases;
}

void AddOps(const onnx::Graph& graph, std::set<std::string>& ops) {
  for (const onnx::Node& node : graph.node()) {
    ops.insert(node.domain().empty() ? node.op_type() : node.domain() + "." + node.op_type());
    for (const onnx::Attribute& attribute : node.attribute()) AddOps(attribute.g(), ops);
  }
}

void AddOpsOfCase(const std::string& folder, std::set<std::string>& ops) {
  onnx::Model model;
  ASSERT_TRUE(model.ParseFromString(std::string(ReadFile(folder + "/model.onnx").value().view)));
  AddOps(model.graph(), ops);
}

TEST(ConformanceTest, EveryOpHasACaseAndNoneGivesAWrongAnswerOnTheInterpreter) {
  int passed = 0;
  std::set<std::string> tested;
  for (const std::string& folder : Cases()) {
    const absl::Status status = InterpretCase(folder);
    EXPECT_TRUE(status.ok() || IsRefusal(status)) << folder << ": " << status;
    passed += status.ok() ? 1 : 0;
    if (status.ok()) AddOpsOfCase(folder, tested);
  }
  EXPECT_GE(passed, 837);
  for (const std::string& folder : OwnCases()) {
    EXPECT_OK(InterpretCase(folder)) << folder;
    AddOpsOfCase(folder, tested);
  }
  std::vector<std::string> untested;
  for (const auto& [op, lowering] : onnx::AllLowerings()) {
    if (!tested.contains(op)) untested.emplace_back(op);
  }
  // random_ops_test has these.
  EXPECT_THAT(untested, testing::UnorderedElementsAre("Bernoulli", "Multinomial", "RandomNormal",
                                                      "RandomNormalLike", "RandomUniform",
                                                      "RandomUniformLike"));
}

TEST(ConformanceTest, OneOwnCaseOfEachOpMatchesOnTheDevice) {
  size_t number = 0;
  for (const std::string& folder : OwnCases()) {
    if (!folder.ends_with("_1")) continue;
    const std::string target = BuiltInProfileNames()[number++ % 4];
    EXPECT_OK(RunCase(folder, TestDevice(), {.compile = {target}}, {.poison = true})) << folder;
  }
  EXPECT_GT(number, 45);
}

TEST(ConformanceTest, ASampleMatchesOnTheDevice) {
  int number = 0;
  for (const std::string& folder : Cases()) {
    if (number++ % 13 != 0 || !InterpretCase(folder).ok()) continue;
    EXPECT_OK(RunCase(folder, TestDevice(), {.compile = {"cpu"}}, {.poison = true})) << folder;
  }
}

}  // namespace
}  // namespace weft
