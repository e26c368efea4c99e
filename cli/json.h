// JSON on standard output.
#pragma once

#include <iostream>
#include <nlohmann/json.hpp>

#include "weft/support/scanner.h"

namespace weft::cli {

using Json = nlohmann::ordered_json;

// Bytes of a name that are not UTF-8 become U+FFFD. All beyond ASCII is escaped if any of it is a
// control character.
inline void PrintJson(const Json& json) {
  const auto dump = [&](bool ascii) {
    return json.dump(2, ' ', ascii, Json::error_handler_t::replace);
  };
  const std::string text = dump(false);
  std::cout << (Printable(text, "\n") == text ? text : dump(true)) << "\n";
}

}  // namespace weft::cli
