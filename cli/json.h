// JSON on standard output.
#pragma once

#include <iostream>
#include <nlohmann/json.hpp>

namespace weft::cli {

using Json = nlohmann::ordered_json;

// Bytes of a name that are not UTF-8 become U+FFFD.
inline void PrintJson(const Json& json) {
  std::cout << json.dump(2, ' ', false, Json::error_handler_t::replace) << "\n";
}

}  // namespace weft::cli
