#include "weft/api/variants.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/str_join.h"
#include "weft/opencl/device_access.h"
#include "weft/runtime/loaded_program.h"
#include "weft/support/path.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/support/system.h"

namespace weft {

absl::StatusOr<HostTensor> OwnedCopy(const AnyTensor& tensor) {
  WEFT_ASSIGN_OR_RETURN(const HostTensor value, ToHost(tensor));
  return HostTensor::FromBytes(value.dtype(), value.dims(),
                               SharedBytes::FromString(std::string(value.bytes())));
}

onnx::Example ExampleOf(const AnyTensor& tensor) {
  return {DimsOf(tensor), [&tensor] { return OwnedCopy(tensor); }};
}

absl::StatusOr<std::shared_ptr<Variants>> Variants::Open(std::shared_ptr<opencl::Device> device,
                                                         Source source, OnnxOptions options) {
  auto variants = std::make_shared<Variants>();
  options.compile = ChooseTarget(options.compile, &device->info());
  variants->device_ = std::move(device);
  variants->source_ = std::move(source);
  variants->options_ = std::move(options);
  WEFT_ASSIGN_OR_RETURN(OnnxCompiler file, variants->Read());
  variants->inputs_ = file.inputs();
  std::erase_if(variants->inputs_, [&](const onnx::DeclaredPort& port) {
    return port.is_state || variants->options_.import.constants.contains(port.name);
  });
  variants->outputs_ = file.outputs();
  variants->has_state_ = std::erase_if(variants->outputs_, [](const onnx::DeclaredPort& port) {
                           return port.is_state;
                         }) > 0;
  WEFT_ASSIGN_OR_RETURN(std::optional<CompiledOnnx> compiled, std::move(file).CompileIfSettled());
  if (compiled) {
    WEFT_RETURN_IF_ERROR(variants->Build(*std::move(compiled)));
    variants->outputs_.clear();
    for (const auto& [name, dtype, shape] : variants->built_[0].second->outputs())
      variants->outputs_.push_back({name, dtype, shape});
  }
  variants->options_.import.on_notice = [](const std::string&) {};  // They have been given.
  // The process may change its folder.
  std::error_code error;
  if (std::string& path = variants->source_.path; !path.empty())
    path = std::filesystem::absolute(ToPath(path), error).string();
  if (std::string& path = variants->options_.load.prebuilt; !path.empty())
    path = std::filesystem::absolute(ToPath(path), error).string();
  return variants;
}

absl::Status Variants::CheckUnchanged(const std::string& path) {
  const sys::FileInfo info = sys::InfoOf(path).value_or(sys::FileInfo());
  const std::pair stamp(info.size, info.written);
  std::error_code error;
  if (stamps_.emplace(std::filesystem::absolute(ToPath(path), error).string(), stamp)
          .first->second == stamp)
    return absl::OkStatus();
  return Invalid(path, ": has changed since the session was made, and these inputs need the model ",
                 "to be built again");
}

absl::StatusOr<OnnxCompiler> Variants::Read() {
  if (!source_.path.empty()) WEFT_RETURN_IF_ERROR(CheckUnchanged(source_.path));
  return OnnxCompiler::Open(source_, options_, opencl::DeviceAccess::CacheOf(*device_));
}

absl::Status Variants::Build(CompiledOnnx compiled) {
  for (const std::string& path : compiled.external_files)
    WEFT_RETURN_IF_ERROR(CheckUnchanged(path));
  const auto build = [&]() -> absl::Status {
    WEFT_ASSIGN_OR_RETURN(auto model, LoadedProgram::Load(device_, std::move(compiled.program),
                                                          nullptr, options_.load));
    built_.emplace_back(std::move(compiled.structure), std::move(model));
    return absl::OkStatus();
  };
  return source_.path.empty() ? build() : Annotate(build(), source_.path);
}

absl::Status Variants::CheckNames(const onnx::Examples& examples) const {
  const auto error = [&](const std::string& name, absl::string_view problem) {
    std::vector<std::string> names;
    for (const onnx::DeclaredPort& port : inputs_) {
      if (!port.has_default) names.push_back(Quote(port.name));
    }
    return Invalid("input ", Quote(name), " is ", problem, "; the model's inputs are [",
                   absl::StrJoin(names, ", "), "]");
  };
  for (const auto& [name, example] : examples) {
    if (std::ranges::count(inputs_, name, &onnx::DeclaredPort::name) == 0)
      return error(name, "unknown");
  }
  for (const onnx::DeclaredPort& port : inputs_) {
    if (!port.has_default && !examples.contains(port.name)) return error(port.name, "missing");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const Model>> Variants::For(const onnx::Examples& examples) {
  WEFT_RETURN_IF_ERROR(CheckNames(examples));
  const std::scoped_lock lock(mutex_);
  for (const auto& [structure, model] : built_) {
    if (structure.Suits(examples)) return model;
  }
  WEFT_ASSIGN_OR_RETURN(OnnxCompiler file, Read());
  WEFT_ASSIGN_OR_RETURN(CompiledOnnx compiled, std::move(file).Compile(examples));
  WEFT_RETURN_IF_ERROR(Build(std::move(compiled)));
  return built_.back().second;
}

}  // namespace weft
