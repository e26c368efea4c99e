#include "weft/api/cases.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/strings/match.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/tensor/compare.h"

namespace weft {
namespace {

absl::StatusOr<std::vector<HostTensor>> ReadNumbered(const std::string& prefix) {
  std::vector<HostTensor> tensors;
  while (true) {
    const std::string path = absl::StrCat(prefix, tensors.size(), ".pb");
    if (std::error_code ignored; !std::filesystem::exists(path, ignored)) return tensors;
    WEFT_ASSIGN_OR_RETURN(tensors.emplace_back(), ReadTensorFile(path));
  }
}

absl::StatusOr<double> RunDataSet(Session& session, const DataSet& data, Tolerance tolerance) {
  const Program& program = session.model().program();
  if (data.inputs.size() != program.inputs.size() ||
      data.outputs.size() != program.outputs.size()) {
    return Invalid("has ", data.inputs.size(), " inputs and ", data.outputs.size(),
                   " outputs, but the model has ", program.inputs.size(), " and ",
                   program.outputs.size());
  }
  NamedTensors inputs;
  for (size_t i = 0; i < data.inputs.size(); ++i) inputs[program.inputs[i].name] = data.inputs[i];
  WEFT_ASSIGN_OR_RETURN(const std::vector<HostTensor> outputs, session.Run(inputs));
  double worst = 0;
  for (size_t i = 0; i < outputs.size(); ++i) {
    WEFT_ASSIGN_OR_RETURN(const double error,
                          Annotate(CompareTensors(outputs[i], data.outputs[i], tolerance),
                                   "output ", Quote(program.outputs[i].name)));
    worst = std::max(worst, error);
  }
  return worst;
}

}  // namespace

absl::StatusOr<std::vector<DataSet>> ReadDataSets(const std::string& folder) {
  std::vector<DataSet> sets;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    DataSet set = {entry->path().filename()};
    if (!absl::StartsWith(set.name, "test_data_set_")) continue;
    WEFT_ASSIGN_OR_RETURN(set.inputs, ReadNumbered(entry->path() / "input_"));
    WEFT_ASSIGN_OR_RETURN(set.outputs, ReadNumbered(entry->path() / "output_"));
    sets.push_back(std::move(set));
  }
  if (error) return Invalid(folder, ": cannot list: ", error.message());
  if (sets.empty()) return Invalid(folder, ": has no test_data_set_* folder");
  std::ranges::sort(sets, {},
                    [](const DataSet& set) { return std::pair(set.name.size(), set.name); });
  return sets;
}

absl::StatusOr<CaseResult> RunCase(const std::string& folder,
                                   const std::shared_ptr<opencl::Device>& device,
                                   const OnnxOptions& options, SessionOptions session_options) {
  WEFT_ASSIGN_OR_RETURN(Program program,
                        CompileOnnxFile(std::filesystem::path(folder) / "model.onnx", options));
  WEFT_ASSIGN_OR_RETURN(const std::vector<DataSet> sets, ReadDataSets(folder));
  WEFT_ASSIGN_OR_RETURN(std::shared_ptr<const Model> model,
                        Model::Load(device, std::move(program)));
  WEFT_ASSIGN_OR_RETURN(Session session, Session::Create(std::move(model), session_options));
  CaseResult result;
  for (const DataSet& set : sets) {
    WEFT_ASSIGN_OR_RETURN(
        const double error,
        Annotate(RunDataSet(session, set, options.compile.fp16 ? kHalfTolerance : Tolerance()),
                 set.name));
    result = {result.data_sets + 1, std::max(result.worst_error, error)};
  }
  return result;
}

}  // namespace weft
