#include "weft/api/compile.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "weft/api/onnx_compiler.h"
#include "weft/api/onnx_program.h"
#include "weft/opencl/device_access.h"
#include "weft/program/file.h"
#include "weft/runtime/loaded_program.h"
#include "weft/support/file.h"
#include "weft/support/status.h"

namespace weft {
namespace {

// The one place where a device's name matters.
const char* TargetFor(const opencl::DeviceInfo& device) {
  const std::string names = absl::AsciiStrToLower(device.name + " " + device.version);
  // Some of Qualcomm's drivers give only the maker's name, and Mesa's gives "FD740".
  const bool is_freedreno = absl::StartsWith(names, "fd") && absl::ascii_isdigit(names[2]);
  if (absl::StrContains(names, "adreno") || absl::StartsWith(names, "qualcomm") || is_freedreno)
    return "adreno";
  // PowerVR likes textures as Mali does.
  for (const char* family : {"mali", "immortalis", "powervr"}) {
    if (absl::StrContains(names, family)) return "mali";
  }
  return "gpu";
}

absl::StatusOr<Program> CompileFor(const opencl::DeviceInfo* device,
                                   const opencl::CacheOptions& cache, const std::string& path,
                                   OnnxOptions options) {
  options.compile = ChooseTarget(options.compile, device);
  WEFT_ASSIGN_OR_RETURN(OnnxCompiler compiler,
                        OnnxCompiler::Open({path}, std::move(options), cache));
  WEFT_ASSIGN_OR_RETURN(CompiledOnnx compiled, std::move(compiler).Compile({}));
  return std::move(compiled.program);
}

}  // namespace

CompileOptions ChooseTarget(CompileOptions options, const opencl::DeviceInfo* device) {
  if (options.target != "auto") return options;
  const absl::StatusOr<opencl::DeviceInfo> info =
      device != nullptr ? *device : opencl::FindDevice("");
  if (!info.ok()) {
    options.target = "gpu";
  } else if (info->type == opencl::DeviceInfo::Type::kCpu) {
    options.target = "cpu";
    options.cpu_lanes = static_cast<int>(info->float_lanes);
  } else {
    options.target = TargetFor(*info);
    options.compute_units = info->compute_units;
    options.max_work_group_size = info->max_work_group_size;
    options.local_memory = info->local_memory;
    options.max_image_side = std::min(info->max_image_height, info->max_image_width);
  }
  return options;
}

absl::StatusOr<Program> CompileOnnxFile(const std::string& path, const OnnxOptions& options) {
  return CompileFor(nullptr, {}, path, options);
}

absl::Status CompileOnnx(const std::string& path, const std::string& output,
                         const OnnxOptions& options) {
  const InputGuard guard;
  WEFT_ASSIGN_OR_RETURN(const Program program, CompileOnnxFile(path, options));
  return WriteProgram(program, output);
}

absl::StatusOr<std::shared_ptr<const Model>> LoadOnnx(const std::shared_ptr<opencl::Device>& device,
                                                      const std::string& path,
                                                      const OnnxOptions& options) {
  WEFT_ASSIGN_OR_RETURN(
      Program program,
      CompileFor(&device->info(), opencl::DeviceAccess::CacheOf(*device), path, options));
  return Annotate(LoadedProgram::Load(device, std::move(program), nullptr, options.load), path);
}

}  // namespace weft
