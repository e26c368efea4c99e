// What users call the strategies.
#pragma once

#include <array>
#include <utility>

#include "weft/planner/planner.h"

namespace weft::planner {

inline constexpr std::array<std::pair<const char*, Strategy>, 3> kStrategies = {
    {{"arena", Strategy::kArena}, {"tokens", Strategy::kTokens}, {"none", Strategy::kNone}}};

}  // namespace weft::planner
