// A device, as the JSON of the commands describes it.
#pragma once

#include <string>

#include "weft/api/compile.h"
#include "weft/cli/json.h"

namespace weft::cli {

inline Json DeviceJson(const opencl::DeviceInfo& d) {
  return {{"name", d.name},
          {"type", std::string(Name(d.type))},
          {"target", ChooseTarget({}, &d).target},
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
          {"fp64", d.fp64}};
}

}  // namespace weft::cli
