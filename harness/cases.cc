#include "weft/harness/cases.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "absl/strings/match.h"
#include "weft/api/variants.h"
#include "weft/program/program.h"
#include "weft/runtime/diagnostics.h"
#include "weft/runtime/loaded_program.h"
#include "weft/support/path.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/tensor/compare.h"

namespace weft {
namespace {

absl::StatusOr<std::vector<HostTensor>> ReadNumbered(const std::string& prefix) {
  std::vector<HostTensor> tensors;
  while (true) {
    const std::string path = absl::StrCat(prefix, tensors.size(), ".pb");
    if (std::error_code ignored; !std::filesystem::exists(ToPath(path), ignored)) return tensors;
    WEFT_ASSIGN_OR_RETURN(tensors.emplace_back(), ReadTensorFile(path));
  }
}

absl::StatusOr<NamedTensors> NameInputs(const Variants& variants, const DataSet& data) {
  std::vector<onnx::DeclaredPort> ports = variants.inputs();
  if (ports.size() != data.inputs.size())
    std::erase_if(ports, [](const onnx::DeclaredPort& port) { return port.has_default; });
  if (data.inputs.size() != ports.size() || data.outputs.size() != variants.outputs().size()) {
    return Invalid("has ", data.inputs.size(), " inputs and ", data.outputs.size(),
                   " outputs, but the model has ", ports.size(), " and ",
                   variants.outputs().size());
  }
  NamedTensors inputs;
  for (size_t i = 0; i < ports.size(); ++i) inputs[ports[i].name] = data.inputs[i];
  return inputs;
}

absl::StatusOr<double> RunDataSet(Variants& variants, std::map<const Model*, Session>& sessions,
                                  const DataSet& data, Diagnostics diagnostics,
                                  Tolerance tolerance) {
  WEFT_ASSIGN_OR_RETURN(const NamedTensors inputs, NameInputs(variants, data));
  WEFT_ASSIGN_OR_RETURN(const auto model, variants.For(onnx::ExamplesOf(inputs)));
  if (!sessions.contains(model.get())) {
    WEFT_ASSIGN_OR_RETURN(Session session, CreateSession(model, diagnostics));
    sessions.emplace(model.get(), std::move(session));
  }
  const Program& program = ProgramOf(*model);
  std::vector<AnyTensor> ordered;
  for (const Port& port : model->inputs()) ordered.emplace_back(inputs.at(port.name));
  WEFT_ASSIGN_OR_RETURN(const std::vector<HostTensor> outputs,
                        sessions.at(model.get()).RunToHost(ordered));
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
  for (std::filesystem::directory_iterator entry(ToPath(folder), error), end;
       !error && entry != end; entry.increment(error)) {
    DataSet set = {entry->path().filename().string()};
    if (!absl::StartsWith(set.name, "test_data_set_")) continue;
    WEFT_ASSIGN_OR_RETURN(set.inputs, ReadNumbered((entry->path() / "input_").string()));
    WEFT_ASSIGN_OR_RETURN(set.outputs, ReadNumbered((entry->path() / "output_").string()));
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
                                   const OnnxOptions& options, Diagnostics diagnostics) {
  const std::string path = (ToPath(folder) / "model.onnx").string();
  const absl::StatusOr<std::vector<DataSet>> sets = ReadDataSets(folder);
  // A model that is refused, such as one of strings, is the better reason for unreadable data.
  if (!sets.ok()) WEFT_RETURN_IF_ERROR(ImportOnnxFile(path).status());
  WEFT_RETURN_IF_ERROR(sets.status());

  WEFT_ASSIGN_OR_RETURN(const auto variants, Variants::Open(device, {path}, options));
  std::map<const Model*, Session> sessions;
  CaseResult result;
  for (const DataSet& set : *sets) {
    WEFT_ASSIGN_OR_RETURN(const double error,
                          Annotate(RunDataSet(*variants, sessions, set, diagnostics,
                                              options.compile.fp16 ? kHalfTolerance : Tolerance()),
                                   set.name));
    result = {result.data_sets + 1, std::max(result.worst_error, error)};
  }
  return result;
}

}  // namespace weft
