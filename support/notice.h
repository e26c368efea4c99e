// Tells the user of what is no error, but may be a mistake.
#pragma once

#include <functional>
#include <iostream>
#include <string>

namespace weft {

// To `handler` or, if that is empty, to standard error.
inline void Notify(const std::function<void(const std::string&)>& handler,
                   const std::string& notice) {
  if (handler) return handler(notice);
  std::cerr << "weft: note: " + notice + "\n";
}

}  // namespace weft
