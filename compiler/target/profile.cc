#include "weft/compiler/target/profile.h"

#include <algorithm>
#include <bit>

#include "absl/strings/str_join.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft {
namespace {

std::vector<Profile> Profiles() {
  const Profile any_gpu = {.work_group_size = 64,
                           .lanes = 4,
                           .wide_lanes = 4,
                           .tiles = {{4, 2}, {4, 1}},
                           .few_rows = 2,
                           .least_work_items = 2048,
                           .window_tile = 2,
                           .depth_lanes = 4,
                           .cooperative = true,
                           .lockstep = true,
                           .winograd_tiles = {2, 4},
                           .winograd_weight_bytes = 4 << 20,
                           .winograd_transform_cost = 12};
  Profile gpu = any_gpu;
  gpu.name = "gpu";
  gpu.local_depth = 16;
  gpu.band_bytes = 32 << 20;

  // Mobile GPUs read images through a cache that buffers lack, and gain little from local memory.
  Profile mobile = any_gpu;
  mobile.prefers_textures = true;
  mobile.winograd_tiles = {2};  // A patch of texels for a tile of 4 takes 144 registers.
  Profile adreno = mobile;
  adreno.name = "adreno";
  adreno.texture_limits = {.window_weights_in_buffers = true};
  adreno.registers = 96;
  adreno.flush_interval = 16;
  Profile mali = mobile;
  mali.name = "mali";
  mali.registers = 64;
  mali.tiles = {{5, 1}};
  mali.window_tile = 1;
  mali.flush_interval = 8;
  return {CpuProfile(8), gpu, adreno, mali};
}

}  // namespace

Profile FitTo(Profile profile, const DeviceLimits& limits) {
  profile.least_work_items = std::max(profile.least_work_items, 128 * limits.compute_units);
  if (limits.image_side > 0)
    profile.texture_limits.max_side =
        static_cast<int64_t>(std::bit_floor<uint64_t>(limits.image_side));
  if (limits.work_group_size > 0 && limits.work_group_size < profile.work_group_size) {
    profile.work_group_size = static_cast<int>(std::bit_floor<uint64_t>(limits.work_group_size));
    profile.local_rows = std::min(profile.local_rows, profile.work_group_size);
  }
  if (limits.local_memory > 0 && limits.local_memory < 16 << 10) {
    profile.cooperative = false;
    profile.local_depth = 0;
    profile.least_work_items = 0;
  }
  return profile;
}

// A work-item is a loop nest.
Profile CpuProfile(int lanes) {
  // Twelve accumulators leave four of sixteen registers for operands.
  Profile cpu = {.name = "cpu",
                 .work_group_size = 1,
                 .lanes = lanes <= 4 ? 4 : 8,
                 .wide_lanes = lanes <= 4 ? 8 : 16,
                 .elements_per_item = 4096,
                 .tiles = {{6, 2}, {4, 3}, {8, 1}},
                 .short_rows = {4, 1},
                 .few_rows = 3,
                 .block_bytes = 192 << 10,
                 .cached_weight_bytes = 64 << 10,
                 .window_tile = 4,
                 .winograd_tiles = {2, 4},
                 .winograd_weight_bytes = 16 << 20,
                 .winograd_transform_cost = 16,
                 .band_bytes = 2 << 20,
                 .trip_work = 5 << 16,
                 .unaligned_inputs = true};
  // Processors with vectors of 16 floats have 32 registers.
  if (lanes >= 16) {
    cpu.lanes = 16;
    cpu.window_tile = 7;
    cpu.tiles = {{6, 4}, {8, 3}, {8, 2}, {8, 1}};
  }
  return cpu;
}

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
