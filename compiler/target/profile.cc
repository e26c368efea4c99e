#include "weft/compiler/target/profile.h"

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

  // Mobile GPUs read images through a cache that buffers lack, and gain little from local memory.
  Profile mobile = any_gpu;
  mobile.prefers_textures = true;
  mobile.half_products = true;
  Profile adreno = mobile;
  adreno.name = "adreno";
  adreno.texture_limits = {.max_side = 16384, .window_weights_in_buffers = true};
  adreno.flush_interval = 16;
  Profile mali = mobile;
  mali.name = "mali";
  mali.window_tile = 1;  // Fewer registers let it run more threads.
  mali.flush_interval = 8;
  return {CpuProfile(8), gpu, adreno, mali};
}

}  // namespace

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
                 .winograd_transform_cost = 16};
  // Processors with vectors of 16 floats have 32 registers.
  if (lanes >= 16) {
    cpu.lanes = 16;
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
