// Changes to a profile for single kernels, as a search on a device has found them.
//
//     weft-tuning 1 cpu
//     matmul f32[?, ?, 384] f32[384, 1536]: tile_rows=4 tile_vectors=3
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "weft/compiler/target/profile.h"

namespace weft {

struct Tuning {
  using Settings = std::map<std::string, int64_t>;
  // The key whose settings hold for kernels that have none of their own.
  static constexpr const char* kEveryKernel = "*";

  // `profile` with the settings for the kernel that has `key`.
  Profile Apply(const std::string& key, Profile profile) const;
  bool operator==(const Tuning&) const = default;

  std::string target;
  // A key has a kernel's schedule and its static dims, so one entry serves every value of the rest.
  std::map<std::string, Settings> kernels;
};

// What is worth trying in place of the profile's own values, the most promising first.
std::vector<Tuning::Settings> TuningCandidates(const Profile& profile);

std::string ToString(const Tuning& tuning);
// Errors name the line.
absl::StatusOr<Tuning> ParseTuning(absl::string_view text);

}  // namespace weft
