// What the compiler knows of a kind of device. Any profile runs correctly on any device that allows
// its work-groups; the choice decides only the speed.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace weft {

struct Profile {
  // A block of a matrix product that one work-item keeps in registers.
  struct Tile {
    int rows = 1;
    int vectors = 1;
  };

  std::string name;
  int work_group_size = 1;
  // Elements in a vector: 1, 2, 4, 8 or 16. Reductions may take wider ones, to hide latency.
  int lanes = 1;
  int reduce_lanes = 1;
  // About how many elements a work-item should read; it takes at least one vector.
  int64_t elements_per_item = 1;
  // The first of those that waste the fewest columns is used.
  std::vector<Tile> tiles;
  // The bytes of a product's left operand that neighbouring work-items should share in cache. With
  // 0, a work-item computes one tile.
  int64_t block_bytes = 0;
  // Neighbouring outputs of a pooling or depthwise window that share their loads.
  int window_tile = 1;
};

// "cpu" or "gpu".
absl::StatusOr<Profile> BuiltInProfile(absl::string_view name);
std::vector<std::string> BuiltInProfileNames();

}  // namespace weft
