// The one way from a path's text to std::filesystem. `path.string()` leads back.
#pragma once

#include <filesystem>
#include <string>

namespace weft {

// On Windows, path's own conversion from a string does not read it as UTF-8. This one throws there
// unless sys::IsPath(text).
inline std::filesystem::path ToPath(const std::string& text) {
  return std::u8string(text.begin(), text.end());
}

}  // namespace weft
