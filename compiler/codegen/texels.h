// The accessor's way into a tensor that is an image.
#pragma once

#include <string>
#include <utility>

#include "weft/compiler/codegen/code.h"
#include "weft/texture/scope.h"

namespace weft::compiler {

struct Image {
  int argument;  // Its position among the kernel's tensors.
  DType dtype;   // Of the values; the image's own format does not show in the source.
  Index dims;
  texture::Packing packing;
  texture::Extent shift;    // Is added to each texel's coordinates; see NameTexel.
  bool has_border = false;  // Texels outside the image may be read, and are zeros.
  bool halves = false;      // It is stored so.
};

// The name and source of what declares and reads an image that may be a buffer.
std::pair<std::string, std::string> TexelMacros();

// Works out the coordinates of the texel at `origin` here. With the result for its shift, those of
// other texels are written as steps from there: some drivers move nothing out of a loop. Unless
// `inside` holds, they all lie in the border.
texture::Extent NameTexel(Code& code, const Image& image, const Index& origin,
                          const Predicate& inside = {});

// Coordinates are logical, and no lane is read that holds no element, so whatever else is in a
// reused image does not matter. Only a border needs a sampler, which costs instructions under Mesa.
Val ReadImage(Code& code, const Image& image, const Index& index);

// A texel is written whole. Unless the packed dim is 1, there are four lanes, and they run along it
// from a multiple of four; those past its end repeat the last.
void WriteImage(Code& code, const Image& image, const Index& index, const Val& value);

}  // namespace weft::compiler
