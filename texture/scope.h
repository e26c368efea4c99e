// The ways that a tensor can lie in a 2-D image.
//
// One axis is packed in fours, an RGBA texel each. That leaves a grid of texels [a, b, c, d], whose
// leading axes make the image's height and the others its width. Where a side might grow too long,
// the grid is folded instead.
#pragma once

#include <cstdint>
#include <optional>

#include "weft/ir/graph.h"

namespace weft::texture {

inline constexpr int kTexelLanes = 4;

enum class Scope : uint8_t {
  kBuffer,
  kTexture,        // Height a*b*c, width d.
  kTextureNhwc,    // Height a*b, width c*d.
  kTextureWeight,  // Height a, width b*c*d.
  // The packed axis runs across, and all the others down. That is cut into strips of four rows,
  // which lie end to end, and wrap at the fold.
  kTextureFolded,
};

struct Packing {
  Scope scope = Scope::kBuffer;
  int axis = 0;
  int64_t fold = 0;  // The greatest width in texels, for kTextureFolded.

  bool is_texture() const { return scope != Scope::kBuffer; }
  auto operator<=>(const Packing&) const = default;
};

// In texels.
struct Extent {
  Expr height;
  Expr width;
};

// These two give invalid expressions for an axis or an index that does not suit the shape.
Extent ExtentOf(const ir::Shape& shape, Packing packing);
// The row and column of the texel that holds the element at `index`.
Extent TexelOf(const ir::Shape& shape, Packing packing, const std::vector<Expr>& index);

// Of the unfolded scopes whose sides are always within `max_side`, the one that is nearest to
// square at `typical` dims; ties go to kTextureWeight and then kTextureNhwc. Failing those,
// kTextureFolded. Empty if that can never fit, or if the shape has no such axis.
std::optional<Packing> ChoosePacking(const ir::Shape& shape, int axis, int64_t max_side,
                                     const Facts& facts, const Bindings& typical);

// The texels, row by row. Unused lanes are 0.
absl::StatusOr<HostTensor> PackTexels(const HostTensor& tensor, int axis);
// The same for any packing, a folded one too.
absl::StatusOr<HostTensor> PackImage(const HostTensor& tensor, Packing packing);

}  // namespace weft::texture
