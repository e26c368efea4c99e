#include "weft/runtime/prebuilt_search.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "weft/support/file.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft {
namespace {

absl::StatusOr<PrebuiltKernels> Search(absl::string_view bytes, const opencl::DeviceInfo& device,
                                       const std::vector<std::string>& keys) {
  WEFT_ASSIGN_OR_RETURN(std::vector<PrebuiltKernels> entries, ParsePrebuilt(bytes));
  std::set<std::string> devices;
  std::set<std::string> drivers;
  for (PrebuiltKernels& entry : entries) {
    devices.insert(Quote(entry.device));
    if (entry.device != device.name) continue;
    drivers.insert(Quote(entry.driver));
    if (entry.driver != DriverOf(device)) continue;
    if (std::ranges::all_of(keys, [&](const auto& key) { return entry.binaries.contains(key); }))
      return std::move(entry);
    return Invalid("its binaries are for another model, or for this one compiled another way");
  }
  if (drivers.empty()) {
    return Invalid("its binaries are for another device: ", absl::StrJoin(devices, ", "), ", not ",
                   Quote(device.name));
  }
  return Invalid("its binaries are for another driver: ", absl::StrJoin(drivers, ", "), ", not ",
                 Quote(DriverOf(device)));
}

}  // namespace

std::string DriverOf(const opencl::DeviceInfo& device) {
  return absl::StrCat(device.driver_version, " of ", device.platform_version);
}

std::string NameOfPrebuilt(const LoadOptions& options) {
  return options.prebuilt_bytes.empty() ? options.prebuilt : "the prebuilt file";
}

absl::StatusOr<PrebuiltKernels> FindPrebuilt(const LoadOptions& options,
                                             const opencl::DeviceInfo& device,
                                             const std::vector<std::string>& keys) {
  SharedBytes file = {options.prebuilt_bytes};
  if (file.view.empty()) {
    WEFT_ASSIGN_OR_RETURN(file, ReadFile(options.prebuilt));
  }
  return Annotate(Search(file.view, device, keys), NameOfPrebuilt(options));
}

}  // namespace weft
