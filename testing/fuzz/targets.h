// What is done with untrusted bytes, for each format that Weft reads.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace weft::fuzz {

struct Target {
  // An error is a proper refusal. What must not happen ends the process.
  absl::Status (*run)(const std::string& bytes);
  // Inputs that it accepts. They read testing/cases.
  std::vector<std::string> (*seeds)();
  // For a format that knows better than to change bytes.
  std::string (*mutate)(const std::string& bytes, uint32_t seed) = nullptr;
  // What a search calls. Where compiling follows reading and takes far longer, it compiles only
  // some.
  absl::Status (*sample)(const std::string& bytes) = run;
};

// "csv", "expr", "ir", "npy", "onnx", "tuning" and "weft".
const std::map<std::string, Target>& Targets();

}  // namespace weft::fuzz
