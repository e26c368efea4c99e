// What a plan page shows, as data.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "weft/planner/images.h"
#include "weft/planner/plan.h"

namespace weft::planner {

struct Drawing {
  // Some buffers, and plans for them side by side. Scopes are drawn one above another.
  struct Scene {
    std::string caption;
    std::vector<Condition> when;  // The first scene for which these hold is shown.
    std::vector<Check> checks;    // One that fails is shown in place of the plans.
    std::vector<Buffer> buffers;
    std::map<size_t, Image> images;  // The sides of the buffers that are images.
    std::map<int, std::string> scope_names;
    std::vector<Buffer> held;  // The peak of these is marked as the least height.
    std::vector<std::pair<std::string, Plan>> plans;
  };

  std::string title;
  std::vector<std::string> dims;  // Each has a slider, unless the facts make it follow from others.
  Facts facts;
  Bindings start;
  std::vector<Scene> scenes;
};

std::string ToHtml(const Drawing& drawing);

}  // namespace weft::planner
