// Matches names against a shell's patterns.
#pragma once

#include "absl/strings/string_view.h"

namespace weft {

// `*` is any bytes and `?` any one. `[a-z_]` is one of a set, and `[!a-z_]` one that is not. A
// backslash takes away the meaning of what follows it.
bool MatchesGlob(absl::string_view pattern, absl::string_view name);

}  // namespace weft
