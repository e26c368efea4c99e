// For tables that have an entry for each dtype.
#pragma once

#include "weft/tensor/dtype.h"

namespace weft {

inline constexpr int kDTypeCount = static_cast<int>(DType::kF64) + 1;

}  // namespace weft
