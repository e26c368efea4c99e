#include "weft/compiler/codegen/texels.h"

#include "absl/strings/str_join.h"
#include "weft/compiler/codegen/values.h"

namespace weft::compiler {
namespace {

using texture::kTexelLanes;

constexpr const char* kBorder = R"(__constant sampler_t border =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
)";

constexpr const char* kTexels = R"(#ifdef TEXELS_IN_BUFFERS
#define TEXELS(type, t) __global const type* restrict t, uint t##_offset
#define FLOAT_TEXEL(t, x, y, width) vload4((y) * (width) + (x), t + t##_offset)
#define HALF_TEXEL(t, x, y, width) vload_half4((y) * (width) + (x), t + t##_offset)
#else
#define TEXELS(type, t) __read_only image2d_t t
#define FLOAT_TEXEL(t, x, y, width) read_imagef(t, (int2)(x, y))
#define HALF_TEXEL FLOAT_TEXEL
#endif
)";

struct Element {
  Index texel;  // x, y
  Expr channel;
};

Element Locate(const Code& code, const Image& image, Index index, int lane) {
  for (Expr& e : index) e = code.Varies(e) ? code.AtLane(e, lane) : e;
  const texture::Extent texel = TexelOf(image.dims, image.packing, index);
  return {{code.Simplify(texel.width) + image.shift.width,
           code.Simplify(texel.height) + image.shift.height},
          code.Simplify(Mod(index[image.packing.axis], kTexelLanes))};
}

std::string Coordinates(Code& code, const Element& element) {
  const std::string x = code.Int(element.texel[0]);
  return absl::StrCat("(int2)(", x, ", ", code.Int(element.texel[1]), ")");
}

std::string TexelText(Code& code, const Image& image, const Element& element) {
  if (!code.images_may_be_buffers()) {
    if (image.has_border) code.Define("border", kBorder);
    return absl::StrCat("read_imagef(t", image.argument, image.has_border ? ", border, " : ", ",
                        Coordinates(code, element), ")");
  }
  const std::string x = code.Int(element.texel[0]);
  const std::string y = code.Int(element.texel[1]);
  // NameTexel puts the border above the image.
  return absl::StrCat(image.has_border ? y + " < 0 ? (float4)(0.0f) : " : "",
                      image.halves ? "HALF" : "FLOAT", "_TEXEL(t", image.argument, ", ", x, ", ", y,
                      ", ", code.Int(ExtentOf(image.dims, image.packing).width), ")");
}

Val ReadTexel(Code& code, const Image& image, const Element& element) {
  const ir::NodeId key = -1 - image.argument;  // No node has such a number.
  if (std::optional<Val> known = code.Recall(key, element.texel)) return *known;
  Val texel = Let(code, image.dtype, kTexelLanes, TexelText(code, image, element));
  code.Remember(key, element.texel, texel);
  return texel;
}

std::string ReadChannel(Code& code, const Image& image, const Element& element) {
  return PickLane(code, ReadTexel(code, image, element), element.channel).text;
}

}  // namespace

std::pair<std::string, std::string> TexelMacros() { return {"TEXELS", kTexels}; }

texture::Extent NameTexel(Code& code, const Image& image, const Index& origin,
                          const Predicate& inside) {
  const auto shift = [&](const char* name, const Expr& e, const Predicate& kept) -> Expr {
    if (e.is_constant() && kept.always()) return 0;
    const std::string value = code.Int(e);
    // Further off than any image is high.
    return code.NameIndex(
               name,
               kept.always() ? value : absl::StrCat("(", kept.text(), ") ? ", value, " : -1048576"),
               kInt64Max) -
           e;
  };
  const Index texel = Locate(code, image, origin, 0).texel;
  return {shift("y", texel[1], inside), shift("x", texel[0], {})};
}

Val ReadImage(Code& code, const Image& image, const Index& index) {
  std::vector<Element> elements;
  bool whole = code.LanesAt(index) == kTexelLanes;
  for (int lane = 0; lane < code.LanesAt(index); ++lane) {
    elements.push_back(Locate(code, image, index, lane));
    whole &= elements[lane].texel == elements[0].texel && elements[lane].channel == lane;
  }
  if (whole) return ReadTexel(code, image, elements[0]);
  std::vector<std::string> lanes;
  for (const Element& element : elements) lanes.push_back(ReadChannel(code, image, element));
  const auto count = static_cast<int>(lanes.size());
  return Let(
      code, image.dtype, count,
      absl::StrCat("(", RegisterType(image.dtype, count), ")(", absl::StrJoin(lanes, ", "), ")"));
}

void WriteImage(Code& code, const Image& image, const Index& index, const Val& value) {
  const bool one_each = image.dims[image.packing.axis] == 1;
  for (int lane = 0; lane < (one_each ? code.lanes() : 1); ++lane) {
    code.Line("write_imagef(t", image.argument, ", ",
              Coordinates(code, Locate(code, image, index, lane)), ", ",
              Spread(one_each ? Lane(value, lane) : value, kTexelLanes), ");");
  }
}

}  // namespace weft::compiler
