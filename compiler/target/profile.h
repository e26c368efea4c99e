// What the compiler knows of a kind of device. Any profile runs correctly on any device that allows
// its work-groups; the choice decides only the speed.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "weft/texture/assign.h"

namespace weft {

struct Profile {
  // A block of a matrix product that one work-item keeps in registers.
  struct Tile {
    int rows = 1;
    int vectors = 1;
  };

  // Then loops must not be unrolled.
  bool is_short_of_registers() const { return registers < 128; }
  // Then a work-item takes a block of work that suits its core's cache, and prefetches.
  bool blocks_for_cache() const { return block_bytes > 0; }

  std::string name;
  int work_group_size = 1;  // A power of two.
  // Elements in a vector: 1, 2, 4, 8 or 16. Reductions and windows take wider ones, which hide
  // latency and fill cache lines.
  int lanes = 1;
  int wide_lanes = 1;
  // About how many elements a work-item should read; it takes at least one vector.
  int64_t elements_per_item = 1;
  // The first of those that waste the fewest columns is used.
  std::vector<Tile> tiles;
  std::vector<int> short_rows;  // Heights, falling, for a matrix product's last tile.
  int few_rows = 1;             // Attention has a second kernel for up to this many queries.
  // A product with fewer tiles than this splits each tile's sum over several work-items.
  int64_t least_work_items = 0;
  // The bytes of a product's left operand that neighbouring work-items should share in cache. With
  // 0, a work-item computes one tile.
  int64_t block_bytes = 0;
  // Weights up to this size stay in cache while a work-item passes its rows over all of them. Of
  // larger ones it takes one panel, and prefetches the next.
  int64_t cached_weight_bytes = 0;
  // Neighbouring outputs of a pooling or depthwise window that share their loads.
  int window_tile = 1;
  // The steps of a product's sum that one vector load of its left operand serves.
  int depth_lanes = 1;
  // With a depth above 0, products go through local memory, that many steps at a time, and a
  // work-item computes `local_rows` by one or two vectors. Both are powers of two.
  int local_depth = 0;
  int local_rows = 8;
  // Whether the items of a work-group share the work on a long row, or on a block of attention,
  // through local memory. Otherwise each is a loop nest of its own.
  bool cooperative = false;
  // Whether they run in step, so that a branch which some of them take costs them all.
  bool lockstep = false;
  int registers = 128;  // Of 32 bits, that one of them may take.
  // The output tiles of Winograd convolution to choose from, and the most that one convolution's
  // transformed weights may take.
  std::vector<int64_t> winograd_tiles;
  int64_t winograd_weight_bytes = 0;
  double winograd_transform_cost = 0;  // Of storing and loading an element, in multiply-adds.
  int64_t band_bytes = 8 << 20;        // Of its temporaries, past which it works in bands.

  // The most multiply-adds in one row of a loop's trip, for a work-group to make the trips alone.
  int64_t trip_work = 3 << 16;

  bool prefers_textures = false;
  texture::Limits texture_limits;
  // Whether a few products of halves may be summed as halves, on a device that can. Narrowing
  // and widening take Mesa's compilers more instructions than that saves, so only a tuning sets it.
  bool half_products = false;
  // Launches between flushes of the queue, or 0 for none. A phone's screen stalls without them.
  int flush_interval = 0;
  // Whether kernels take inputs at any address, so that a CPU can read them where they lie.
  bool unaligned_inputs = false;
};

// "cpu", "gpu", "adreno" or "mali". The last three fit work-groups of 64 and 16 KiB of local
// memory.
absl::StatusOr<Profile> BuiltInProfile(absl::string_view name);
std::vector<std::string> BuiltInProfileNames();

// What a device offers. A zero is not known.
struct DeviceLimits {
  int64_t compute_units = 0;
  int64_t work_group_size = 0;
  int64_t local_memory = 0;  // In bytes.
  int64_t image_side = 0;    // In texels.
};

// A GPU's profile, with the work that fills that device, and less what it cannot run.
Profile FitTo(Profile profile, const DeviceLimits& limits);
// The "cpu" profile for vector registers of `lanes` floats. The built-in one has 8.
Profile CpuProfile(int lanes);

}  // namespace weft
