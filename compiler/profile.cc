#include "weft/compiler/profile.h"

#include "absl/strings/str_join.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft {
namespace {

std::vector<Profile> Profiles() {
  return {
      // A work-item is a loop nest, and twelve accumulators leave AVX2 four registers for operands.
      {.name = "cpu",
       .work_group_size = 1,
       .lanes = 8,
       .reduce_lanes = 16,
       .elements_per_item = 4096,
       .tiles = {{6, 2}, {4, 3}, {8, 1}},
       .block_bytes = 192 << 10,
       .window_tile = 4},
      {.name = "gpu",
       .work_group_size = 64,
       .lanes = 4,
       .reduce_lanes = 4,
       .elements_per_item = 1,
       .tiles = {{4, 2}, {4, 1}},
       .block_bytes = 0,
       .window_tile = 2},
  };
}

}  // namespace

absl::StatusOr<Profile> BuiltInProfile(absl::string_view name) {
  for (const Profile& profile : Profiles()) {
    if (profile.name == name) return profile;
  }
  return Invalid("unknown target ", Quote(name), "; the targets are ",
                 absl::StrJoin(BuiltInProfileNames(), ", "));
}

std::vector<std::string> BuiltInProfileNames() {
  std::vector<std::string> names;
  for (const Profile& profile : Profiles()) names.push_back(profile.name);
  return names;
}

}  // namespace weft
