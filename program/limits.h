// What kernels may take for granted, which the compiler relies on and the runtime holds to.
#pragma once

#include <cstdint>

namespace weft {

// Of every tensor's offset on the device, in bytes.
inline constexpr int64_t kTensorAlignment = 64;
// Of the elements that a kernel indexes. It leaves room to round an extent up to a tile.
inline constexpr int64_t kMaxIndex = INT32_MAX - (1 << 20);

}  // namespace weft
