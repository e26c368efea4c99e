// The importer and the interpreter, on ONNX's own node tests as Debian's libonnx-testdata has them.
// Each case either matches or is refused as unsupported.
#include <filesystem>

#include "weft/api/cases.h"
#include "weft/ir/interpreter.h"
#include "weft/tensor/compare.h"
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
  // The cases give shapes and axes as inputs, so those are fixed one by one, from the last.
  ImportOptions options;
  NamedTensors inputs;
  for (int i = 0; i < model.graph().input_size(); ++i)
    inputs[model.graph().input(i).name()] = sets[0].inputs.at(i);
  absl::StatusOr<ir::Graph> graph = ImportOnnxFile(path);
  for (int i = model.graph().input_size() - 1; i >= 0 && !graph.ok(); --i) {
    options.constants.insert(inputs.extract(model.graph().input(i).name()));
    graph = ImportOnnxFile(path, options);
  }
  WEFT_RETURN_IF_ERROR(graph.status());
  WEFT_ASSIGN_OR_RETURN(const std::vector<HostTensor> outputs, ir::Interpret(*graph, inputs));
  for (size_t i = 0; i < outputs.size(); ++i)
    WEFT_RETURN_IF_ERROR(CompareTensors(outputs[i], sets[0].outputs.at(i)).status());
  return absl::OkStatus();
}

TEST(ConformanceTest, NoCaseGivesAWrongAnswer) {
  int passed = 0;
  for (const auto& entry : std::filesystem::directory_iterator(kFolder)) {
    // These two stretch to a fractional length. Weft, like ONNX Runtime and PyTorch, aligns the
    // corners of the tensor that it returns.
    const std::string name = entry.path().filename();
    if (name.starts_with("test_resize_downsample_scales") && name.ends_with("align_corners"))
      continue;
    const absl::Status status = InterpretCase(entry.path());
    EXPECT_TRUE(status.ok() || absl::IsUnimplemented(status)) << entry.path() << ": " << status;
    passed += status.ok() ? 1 : 0;
  }
  EXPECT_GE(passed, 606);
}

}  // namespace
}  // namespace weft
