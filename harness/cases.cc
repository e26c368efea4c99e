#include "weft/harness/cases.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "weft/program/program.h"
#include "weft/runtime/diagnostics.h"
#include "weft/runtime/loaded_program.h"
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

// `fixed` has the inputs that the model is specialised on, by position.
absl::StatusOr<double> RunDataSet(Session& session, const DataSet& data,
                                  const std::map<size_t, HostTensor>& fixed, Tolerance tolerance) {
  const Program& program = ProgramOf(session.model());
  if (data.inputs.size() != program.inputs.size() + fixed.size() ||
      data.outputs.size() != program.outputs.size()) {
    return Invalid("has ", data.inputs.size(), " inputs and ", data.outputs.size(),
                   " outputs, but the model has ", program.inputs.size() + fixed.size(), " and ",
                   program.outputs.size());
  }
  NamedTensors inputs;
  for (size_t i = 0, next = 0; i < data.inputs.size(); ++i) {
    if (!fixed.contains(i)) inputs[program.inputs[next++].name] = data.inputs[i];
  }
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
                                   const OnnxOptions& options, Diagnostics diagnostics) {
  const std::string path = std::filesystem::path(folder) / "model.onnx";
  const absl::StatusOr<std::vector<DataSet>> sets = ReadDataSets(folder);
  // A model that is refused, such as one of strings, is the better reason for unreadable data.
  if (!sets.ok()) WEFT_RETURN_IF_ERROR(ImportOnnxFile(path).status());
  WEFT_RETURN_IF_ERROR(sets.status());

  std::optional<Session> session;
  std::map<size_t, HostTensor> fixed;
  CaseResult result;
  for (const DataSet& set : *sets) {
    const auto differs = [&](const auto& entry) {
      return entry.first >= set.inputs.size() || set.inputs[entry.first] != entry.second;
    };
    if (!session || std::ranges::any_of(fixed, differs)) {
      fixed.clear();
      OnnxOptions specialised = options;
      specialised.import.specialise = [&](const std::string&, size_t position) {
        return position < set.inputs.size() ? std::optional(fixed[position] = set.inputs[position])
                                            : std::nullopt;
      };
      WEFT_ASSIGN_OR_RETURN(auto model, LoadOnnx(device, path, specialised));
      WEFT_ASSIGN_OR_RETURN(session, CreateSession(std::move(model), diagnostics));
    }
    WEFT_ASSIGN_OR_RETURN(const double error,
                          Annotate(RunDataSet(*session, set, fixed,
                                              options.compile.fp16 ? kHalfTolerance : Tolerance()),
                                   set.name));
    result = {result.data_sets + 1, std::max(result.worst_error, error)};
  }
  return result;
}

}  // namespace weft
