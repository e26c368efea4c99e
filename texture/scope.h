// The ways that a tensor can lie in a 2-D image.
//
// One axis is packed in fours, an RGBA texel each. That leaves a grid of texels [a, b, c, d], whose
// leading axes make the image's height and the others its width.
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
};

struct Packing {
  Scope scope = Scope::kBuffer;
  int axis = 0;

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

// Of the scopes whose sides can be within `max_side`, the one that is nearest to square at
// `typical` dims; ties go to kTextureWeight and then kTextureNhwc. Empty if none can, or if
// the shape has no such axis.
std::optional<Packing> ChoosePacking(const ir::Shape& shape, int axis, int64_t max_side,
                                     const Facts& facts, const Bindings& typical);

// The texels, row by row. Unused lanes are 0.
absl::StatusOr<HostTensor> PackTexels(const HostTensor& tensor, int axis);

}  // namespace weft::texture
