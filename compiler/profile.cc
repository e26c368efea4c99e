#include "weft/compiler/profile.h"

#include "absl/strings/str_join.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft {
namespace {

std::vector<Profile> Profiles() {
  // A work-item is a loop nest, and twelve accumulators leave AVX2 four registers for operands.
  const Profile cpu = {.name = "cpu",
                       .work_group_size = 1,
                       .lanes = 8,
                       .reduce_lanes = 16,
                       .elements_per_item = 4096,
                       .tiles = {{6, 2}, {4, 3}, {8, 1}},
                       .block_bytes = 192 << 10,
                       .window_tile = 4};
  const Profile any_gpu = {.work_group_size = 64,
                           .lanes = 4,
                           .reduce_lanes = 4,
                           .tiles = {{4, 2}, {4, 1}},
                           .window_tile = 2,
                           .depth_lanes = 4,
                           .shared_reductions = true,
                           .winograd_tiles = {2, 4},
                           .winograd_weight_bytes = 4 << 20};
  Profile gpu = any_gpu;
  gpu.name = "gpu";
  gpu.shared_depth = 16;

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
  return {cpu, gpu, adreno, mali};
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
