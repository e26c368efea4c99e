// ONNX's own node tests, as Debian's libonnx-testdata has them: all on the interpreter, and a
// sample on the device. Each case either matches or is refused.
#include <filesystem>
#include <set>

#include "absl/strings/match.h"
#include "weft/api/cases.h"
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
  WEFT_ASSIGN_OR_RETURN(const SharedBytes file, MapFile(path));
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
  const absl::StatusOr<ir::Graph> graph = ImportOnnxFile(
      path, {.specialise = [&](const std::string& name, int) { return inputs[name]; }});
  WEFT_RETURN_IF_ERROR(graph.status());
  WEFT_ASSIGN_OR_RETURN(const std::vector<HostTensor> outputs, ir::Interpret(*graph, inputs));
  for (size_t i = 0; i < outputs.size(); ++i)
    WEFT_RETURN_IF_ERROR(CompareTensors(outputs[i], sets[0].outputs.at(i)).status());
  return absl::OkStatus();
}

// Those whose results are not random, in order.
std::set<std::string> Cases() {
  std::set<std::string> cases;
  for (const auto& entry : std::filesystem::directory_iterator(kFolder)) {
    const std::string name = entry.path().filename();
    const bool drops =
        name.starts_with("test_training_dropout") && !absl::StrContains(name, "zero");
    if (!drops && !name.starts_with("test_bernoulli")) cases.insert(entry.path());
  }
  return cases;
}

bool IsRefusal(const absl::Status& status) {
  return absl::IsUnimplemented(status) || absl::StrContains(status.message(), "is not supported");
}

TEST(ConformanceTest, NoCaseGivesAWrongAnswerOnTheInterpreter) {
  int passed = 0;
  for (const std::string& folder : Cases()) {
    const absl::Status status = InterpretCase(folder);
    EXPECT_TRUE(status.ok() || IsRefusal(status)) << folder << ": " << status;
    passed += status.ok() ? 1 : 0;
  }
  EXPECT_GE(passed, 837);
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
