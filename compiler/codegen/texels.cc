#include "weft/compiler/codegen/texels.h"

#include "absl/strings/str_join.h"
#include "weft/compiler/codegen/values.h"

namespace weft::compiler {
namespace {

using texture::kTexelLanes;

// Tiles may read past the last column of their weights, for results that they then drop.
constexpr const char* kSampler =
    "__constant sampler_t clamped = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | "
    "CLK_FILTER_NEAREST;\n";

struct Element {
  Index texel;  // x, y
  Expr channel;
};

Element Locate(const Code& code, const Image& image, Index index, int lane) {
  for (Expr& e : index) e = code.Varies(e) ? code.AtLane(e, lane) : e;
  const texture::Extent texel = TexelOf(image.dims, image.packing, index);
  return {{code.Simplify(texel.width), code.Simplify(texel.height)},
          code.Simplify(Mod(index[image.packing.axis], kTexelLanes))};
}

std::string Coordinates(Code& code, const Element& element) {
  const std::string x = code.Int(element.texel[0]);
  return absl::StrCat("(int2)(", x, ", ", code.Int(element.texel[1]), ")");
}

Val ReadTexel(Code& code, const Image& image, const Element& element) {
  const ir::NodeId key = -1 - image.argument;  // No node has such a number.
  if (std::optional<Val> known = code.Recall(key, element.texel)) return *known;
  code.Define("clamped", kSampler);
  Val texel = Let(code, image.dtype, kTexelLanes,
                  absl::StrCat("read_imagef(t", image.argument, ", clamped, ",
                               Coordinates(code, element), ")"));
  code.Remember(key, element.texel, texel);
  return texel;
}

std::string ReadChannel(Code& code, const Image& image, const Element& element) {
  const Val texel = ReadTexel(code, image, element);
  if (element.channel.is_constant())
    return Lane(texel, static_cast<int>(element.channel.constant())).text;
  const std::string channel = code.Int(element.channel);
  std::string text;
  for (int i = 0; i + 1 < kTexelLanes; ++i)
    absl::StrAppend(&text, channel, " == ", i, " ? ", Lane(texel, i).text, " : ");
  return text + Lane(texel, kTexelLanes - 1).text;
}

}  // namespace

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
