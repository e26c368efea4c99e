// Read-only bytes, which stay valid while any copy of their owner lives.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"

namespace weft {

struct SharedBytes {
  static SharedBytes FromString(std::string bytes) {
    auto owner = std::make_shared<const std::string>(std::move(bytes));
    return {*owner, owner};
  }

  absl::string_view view;
  std::shared_ptr<const void> owner;  // Null if the caller keeps the bytes alive.
};

}  // namespace weft
