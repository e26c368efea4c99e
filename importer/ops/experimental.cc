// Ops that ONNX had for a while or that ONNX Runtime had first, and which old models still hold.
#include "weft/importer/call.h"

namespace weft::onnx {
namespace {

Value ImageScaler(Call& call) {
  const Value scaled = call[0] * call.Float("scale", 1);
  if (!call.Has("bias")) return scaled;
  const Value bias = call.builder().Constant(call.ListAsTensor("bias", /*floats=*/true));
  return scaled + AlongAxis(Cast(bias, scaled.dtype()), 1, scaled.rank());
}

Value Crop(Call& call) {
  const Dims border = call.IntList("border");  // Left, top, right, bottom.
  const Dims size = call.IntList("scale");
  Value x = call[0];
  if (border.size() != 4 || (!size.empty() && size.size() != 2) || x.rank() != 4)
    return call.Fail("needs rank 4, four borders, and two sizes or none");
  for (const int i : {0, 1}) {
    x = SliceAxis(x, 2 + i, border[1 - i],
                  size.empty() ? x.dim(2 + i) - border[1 - i] - border[3 - i] : size[i]);
  }
  return x;
}

Value Distances(Call& call) {
  const std::string metric = call.String("metric", "sqeuclidean");
  if (metric != "sqeuclidean" && metric != "euclidean")
    return call.Refuse("metric ", metric, " is not supported");
  const Value apart = Unsqueeze(call[0], 1) - call[1];
  const Value sums = ReshapeAxes(Reduce(Op::kReduceSum, apart * apart, {2}), 2, 1, {});
  return metric == "euclidean" ? Unary(Op::kSqrt, sums) : sums;
}

}  // namespace

Lowerings ExperimentalLowerings() {
  Lowerings ops = {
      {"Crop", Crop},
      {"ImageScaler", ImageScaler},
      {"Scale", [](Call& c) { return c[0] * c.Float("scale", 1); }},
      {"com.microsoft.CDist", Distances},
      {"com.microsoft.ExpandDims", [](Call& c) { return Unsqueeze(c[0], c.OneInt(1)); }}};
  for (const auto& [old, op] : std::initializer_list<std::pair<const char*, const char*>>{
           {"DynamicSlice", "Slice"},
           {"com.microsoft.GatherND", "GatherND"},
           {"com.microsoft.GridSample", "GridSample"},
           {"com.microsoft.Pad", "Pad"},
           {"com.microsoft.TransposeMatMul", "com.microsoft.FusedMatMul"},
           {"com.microsoft.Trilu", "Trilu"}}) {
    ops[old] = [op = op](Call& c) { return AllLowerings().at(op)(c); };
  }
  return ops;
}

}  // namespace weft::onnx
