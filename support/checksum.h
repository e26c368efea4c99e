// A fast checksum that is the same on every platform and in every release.
#pragma once

#include <cstdint>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace weft {

// XXH3-64 of the concatenated pieces. It detects damage, not tampering.
uint64_t Checksum(absl::Span<const absl::string_view> pieces);

}  // namespace weft
