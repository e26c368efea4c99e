#include "weft/api/compile.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "weft/support/status.h"

namespace weft {
namespace {

// The one place where a device's name matters.
const char* TargetFor(const opencl::DeviceInfo& device) {
  const std::string names = absl::AsciiStrToLower(device.name + " " + device.version);
  if (absl::StrContains(names, "adreno")) return "adreno";
  // PowerVR likes textures as Mali does.
  for (const char* family : {"mali", "immortalis", "powervr"}) {
    if (absl::StrContains(names, family)) return "mali";
  }
  return "gpu";
}

}  // namespace

absl::StatusOr<Profile> ChooseProfile(const std::string& target, const opencl::DeviceInfo* device) {
  if (target != "auto") return BuiltInProfile(target);
  if (device == nullptr) {
    const absl::StatusOr<opencl::DeviceInfo> local = opencl::FindDevice("");
    return local.ok() ? ChooseProfile(target, &*local) : BuiltInProfile("gpu");
  }
  if (device->type == opencl::DeviceInfo::Type::kCpu)
    return CpuProfile(static_cast<int>(device->float_lanes));
  return BuiltInProfile(TargetFor(*device));
}

absl::StatusOr<Program> CompileOnnxFile(const std::string& path, const OnnxOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const ir::Graph graph, ImportOnnxFile(path, options.import));
  return Annotate(Compile(graph, options.compile), path);
}

}  // namespace weft
