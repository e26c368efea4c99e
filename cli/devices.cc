#include <iostream>

#include "absl/strings/str_format.h"
#include "weft/api/compile.h"
#include "weft/cli/commands.h"
#include "weft/cli/device_json.h"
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
    Json entry = {{"index", list.size()}, {"default", d.id == chosen.id}};
    entry.update(DeviceJson(d));
    list.push_back(entry);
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
