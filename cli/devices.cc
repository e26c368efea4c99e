#include <iostream>

#include "absl/strings/str_format.h"
#include "weft/api/compile.h"
#include "weft/cli/commands.h"
#include "weft/cli/json.h"
#include "weft/support/status.h"

namespace weft::cli {
namespace {

absl::Status ListDevices(bool json) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<opencl::DeviceInfo> devices, opencl::ListDevices());
  WEFT_ASSIGN_OR_RETURN(const opencl::DeviceInfo chosen, opencl::ChooseDevice(devices, ""));
  Json list = Json::array();
  for (const opencl::DeviceInfo& d : devices) {
    const std::string target = ChooseTarget({}, &d).target;
    if (!json) {
      std::cout << absl::StrFormat(
          "%d: %s (%s%s)\n   %s, driver %s\n   target %s, %d compute units, %d MiB (%d at "
          "once)%s%s%s\n",
          list.size(), d.name, Name(d.type), d.id == chosen.id ? ", default" : "", d.platform,
          d.driver_version, target, d.compute_units, d.global_memory >> 20, d.max_allocation >> 20,
          d.images ? ", images" : "", d.fp16 ? ", fp16" : "", d.fp64 ? ", fp64" : "");
    }
    list.push_back({{"index", list.size()},
                    {"name", d.name},
                    {"type", std::string(Name(d.type))},
                    {"default", d.id == chosen.id},
                    {"target", target},
                    {"vendor", d.vendor},
                    {"platform", d.platform},
                    {"version", d.version},
                    {"driver_version", d.driver_version},
                    {"compute_units", d.compute_units},
                    {"max_work_group_size", d.max_work_group_size},
                    {"global_memory_bytes", d.global_memory},
                    {"local_memory_bytes", d.local_memory},
                    {"max_allocation_bytes", d.max_allocation},
                    {"images", d.images},
                    {"fp16", d.fp16},
                    {"fp64", d.fp64}});
  }
  if (json) PrintJson(list);
  return absl::OkStatus();
}

}  // namespace

Command DevicesCommand() {
  const auto json = std::make_shared<bool>(false);
  return {"devices",
          "Lists the OpenCL devices.",
          "weft devices --json",
          {{"--json", "", "Prints JSON", json.get()}},
          [json] { return ListDevices(*json); }};
}

}  // namespace weft::cli
