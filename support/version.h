// The release. MODULE.bazel and pyproject.toml repeat it, and tools/adoption/run checks that they
// agree.
#pragma once

namespace weft {

inline constexpr const char* kVersion = "0.2.0";

}  // namespace weft
