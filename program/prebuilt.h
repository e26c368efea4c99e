// The file of drivers' binaries that `weft prebuild` writes. docs/file-format.md has the layout.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace weft {

// One model's kernels, as one driver has built them for one device.
struct PrebuiltKernels {
  std::string device;
  std::string driver;
  std::map<std::string, std::string> binaries;  // By a key of the source and the build options.
};

std::string SerializePrebuilt(const std::vector<PrebuiltKernels>& devices);
// Verifies the checksum, so that a driver never sees a damaged binary.
absl::StatusOr<std::vector<PrebuiltKernels>> ParsePrebuilt(absl::string_view bytes);

}  // namespace weft
