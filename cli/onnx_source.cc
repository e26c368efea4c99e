#include "weft/cli/onnx_source.h"

#include "absl/strings/match.h"
#include "weft/api/onnx_compiler.h"
#include "weft/cli/arguments.h"
#include "weft/cli/progress.h"
#include "weft/compiler/pipeline.h"
#include "weft/planner/strategy_names.h"
#include "weft/program/file.h"
#include "weft/program/preamble.h"
#include "weft/support/file.h"
#include "weft/support/status.h"
#include "weft/symbolic/text.h"

namespace weft::cli {

bool IsCompiledModel(const std::string& path) {
  return LooksLikeProgram(StartOfFile(path, format::kMagic.size())) ||
         absl::EndsWith(path, ".weft");
}

void OnnxSource::AddFlags(std::vector<Flag>& flags) {
  std::vector<std::string> targets = BuiltInProfileNames();
  targets.insert(targets.begin(), "auto");
  std::vector<std::string> strategies;
  for (const auto& [name, strategy] : planner::kStrategies) strategies.emplace_back(name);
  flags.insert(
      flags.end(),
      {
          {"--target", "", "Device profile; the default, auto, is the local device's, else gpu",
           &target_, false, targets},
          {"--precision",
           "",
           "Storage of float weights and activations; the default is fp32",
           &precision_,
           false,
           {"fp32", "fp16"}},
          {"--keep-fp32", "PATTERN", "Nodes that fp16 leaves alone: a glob, or part of a name",
           &keep_fp32_},
          {"--storage",
           "",
           "Overrides the profile's preference",
           &storage_,
           false,
           {"auto", "buffer", "texture"}},
          {"--bound", "NAME=LO:HI|NAME=N", "Range or value of a dim, checked at run time",
           &bounds_},
          {"--const", "NAME=FILE", "Fixes an input's value", &constants_},
          {"--rank", "NAME=N", "Rank of an input that declares none", &ranks_},
          {"--split-dim", "NAME", "A dim whose uses may differ in size", &split_dims_},
          {"--assume", "CONDITION",
           "On dims, checked at run time; settles a rank that depends on them", &assumptions_},
          {"--state", "auto|IN=OUT", "An input and an output that the session keeps on the device",
           &state_},
          {"--last-position", "OUTPUT", "Computes only the last index of its axis 1",
           &last_position_},
          {"--argmax", "OUTPUT", "Gives the position of its greatest element along the last axis",
           &argmax_},
          {"--activations",
           "",
           "The default, auto, rounds them to bytes where MatMulNBits allows it",
           &activations_,
           false,
           {"auto", "float"}},
          {"--planner", "", "Memory strategy; the default is arena", &planner_, false, strategies},
          {"--tuning", "FILE", "What `weft tune` has written", &tuning_},
      });
}

absl::StatusOr<OnnxOptions> OnnxSource::Options(const opencl::DeviceInfo* device) const {
  OnnxOptions options;
  WEFT_ASSIGN_OR_RETURN(options.import.bounds, ParseBounds(bounds_));
  WEFT_ASSIGN_OR_RETURN(const auto files, ParseNamedFiles("--const", constants_, {}));
  for (const auto& [name, path] : files) {
    WEFT_ASSIGN_OR_RETURN(options.import.constants[name], ReadTensor(path));
  }
  WEFT_ASSIGN_OR_RETURN(options.import.ranks, ParseRanks(ranks_));
  options.import.split_dims = {split_dims_.begin(), split_dims_.end()};
  for (const std::string& text : assumptions_) {
    const absl::StatusOr<Condition> condition = ParseCondition(text);
    if (!condition.ok())
      return UsageError(absl::StrCat("--assume: ", condition.status().message()));
    options.import.assumptions.push_back(*condition);
  }
  options.compile = ChooseTarget({target_.empty() ? "auto" : target_}, device);
  for (const auto& [name, strategy] : planner::kStrategies) {
    if (planner_ == name) options.compile.planner = strategy;
  }
  options.compile.fp16 = precision_ == "fp16";
  options.compile.keep_fp32 = keep_fp32_;
  std::vector<std::string> pairs = state_;
  options.compile.auto_state = std::erase(pairs, "auto") > 0;
  WEFT_ASSIGN_OR_RETURN(options.compile.state, ParseNamedFiles("--state", pairs, {}));
  options.compile.last_position = last_position_;
  options.compile.argmax = argmax_;
  options.compile.float_activations = activations_ == "float";
  if (!storage_.empty() && storage_ != "auto") options.compile.textures = storage_ == "texture";
  if (!tuning_.empty()) {
    WEFT_ASSIGN_OR_RETURN(const SharedBytes text, ReadFile(tuning_));
    WEFT_RETURN_IF_ERROR(Annotate(ParseTuning(text.view).status(), tuning_));
    options.compile.tuning = std::string(text.view);
  }
  return options;
}

absl::StatusOr<Program> OnnxSource::Open(const std::string& path, const opencl::DeviceInfo* device,
                                         std::vector<std::string>* inputs) const {
  if (IsCompiledModel(path)) {
    if ((target_ + precision_ + storage_ + planner_ + tuning_ + activations_).empty() &&
        state_.empty() && last_position_.empty() && argmax_.empty() && keep_fp32_.empty() &&
        bounds_.empty() && constants_.empty() && ranks_.empty() && split_dims_.empty() &&
        assumptions_.empty())
      return ReadProgram(path);
    return UsageError(path + " is already compiled, so compile flags cannot apply to it");
  }
  WEFT_ASSIGN_OR_RETURN(const OnnxOptions options, Options(device));
  const Progress progress("Compiling");
  // Only a model that is to run is worth its place in the cache.
  const auto cache =
      device != nullptr ? opencl::CacheOptions::FromEnvironment() : opencl::CacheOptions();
  WEFT_ASSIGN_OR_RETURN(OnnxCompiler file, OnnxCompiler::Open({path}, options, cache));
  std::vector<std::string> none;
  std::vector<std::string>& flags = inputs != nullptr ? *inputs : none;
  std::vector<std::string> names;
  for (const onnx::DeclaredPort& port : file.inputs()) names.push_back(port.name);
  WEFT_ASSIGN_OR_RETURN(const auto files, ParseNamedFiles("--input", flags, names));
  NamedTensors given;
  for (const auto& [name, tensor_path] : files) {
    WEFT_ASSIGN_OR_RETURN(given[name], ReadTensor(tensor_path));
  }
  WEFT_ASSIGN_OR_RETURN(CompiledOnnx compiled, std::move(file).Compile(onnx::ExamplesOf(given)));
  for (const auto& [name, value] : compiled.structure.fixed)
    std::erase(flags, name + "=" + files.at(name));
  return std::move(compiled.program);
}

absl::StatusOr<HostTensor> OnnxSource::ReadTensor(const std::string& path) const {
  return ReadTensorFile(path);
}

}  // namespace weft::cli
