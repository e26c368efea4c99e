#include "weft/api/compile.h"

#include "weft/support/status.h"

namespace weft {

absl::StatusOr<Profile> ChooseProfile(const std::string& target, const opencl::DeviceInfo* device) {
  if (target != "auto") return BuiltInProfile(target);
  if (device != nullptr)
    return BuiltInProfile(device->type == opencl::DeviceInfo::Type::kCpu ? "cpu" : "gpu");
  const absl::StatusOr<opencl::DeviceInfo> local = opencl::FindDevice("");
  return local.ok() ? ChooseProfile(target, &*local) : BuiltInProfile("gpu");
}

absl::StatusOr<Program> CompileOnnxFile(const std::string& path, const OnnxOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const ir::Graph graph, ImportOnnxFile(path, options.import));
  return Annotate(Compile(graph, options.compile), path);
}

}  // namespace weft
