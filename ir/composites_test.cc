#include "weft/ir/composites.h"

#include <random>

#include "weft/ir/interpreter.h"
#include "weft/symbolic/text.h"
#include "weft/tensor/compare.h"
#include "weft/tensor/random.h"
#include "weft/tensor/strided.h"
#include "weft/testing/status_matchers.h"

namespace weft::ir {
namespace {

Expr E(const std::string& text) { return ParseExpr(text).value(); }

// Scatters each input element, as the definition does.
HostTensor ConvTransposeByDefinition(const HostTensor& x, const HostTensor& w, const Slide& slide,
                                     int64_t groups, const Dims& dims) {
  HostTensor y = *HostTensor::Zeros(DType::kF32, dims);
  const int64_t channels = x.dims()[1] / groups;
  ForEachIndex(x.dims(), [&](const Dims& at, int64_t i) {
    ForEachIndex({w.dims()[1], w.dims()[2], w.dims()[3]}, [&](const Dims& tap, int64_t j) {
      Dims to = {at[0], at[1] / channels * w.dims()[1] + tap[0]};
      for (int d = 0; d < 2; ++d) {
        to.push_back(at[d + 2] * slide.strides[d] + tap[d + 1] * slide.dilations[d] -
                     slide.low[d].constant());
        if (to.back() < 0 || to.back() >= dims[d + 2]) return;
      }
      const int64_t k = Dot(to, RowMajorStrides(dims));
      y.SetDouble(
          k, y.GetDouble(k) + x.GetDouble(i) * w.GetDouble(at[1] * (w.size() / w.dims()[0]) + j));
    });
  });
  return y;
}

TEST(CompositesTest, ConvTransposeMatchesItsDefinition) {
  std::mt19937 random(1);
  const auto between = [&](int low, int high) {
    return static_cast<int64_t>(low) + static_cast<int>(random() % (high - low + 1));
  };
  for (int trial = 0; trial < 100; ++trial) {
    const int64_t groups = between(1, 2);
    const HostTensor x =
        *RandomTensor(DType::kF32, {2, 2 * groups, between(4, 5), between(4, 6)}, trial);
    const HostTensor w =
        *RandomTensor(DType::kF32, {2 * groups, 3, between(1, 4), between(1, 4)}, trial);
    const Slide slide = {{between(1, 3), between(1, 3)},
                         {between(1, 2), between(1, 3)},
                         {between(0, 2), between(-1, 2)},
                         {between(-2, 1), between(0, 1)}};
    Dims dims = {2, 3 * groups};
    for (int d = 0; d < 2; ++d) {
      dims.push_back((x.dims()[d + 2] - 1) * slide.strides[d] +
                     (w.dims()[d + 2] - 1) * slide.dilations[d] + 1 -
                     (slide.low[d] + slide.high[d]).constant());
    }
    Builder builder;
    const Value input = builder.Input("x", {DType::kF32, {E("n"), 2 * groups, E("h"), E("w")}});
    builder.graph().AddOutput("y", ConvTranspose(input, builder.Constant(w), slide, groups).id());
    ASSERT_OK(builder.status());
    ASSERT_OK_AND_ASSIGN(const auto outputs, Interpret(builder.graph(), {{"x", x}}));
    ASSERT_OK(CompareTensors(outputs[0], ConvTransposeByDefinition(x, w, slide, groups, dims)))
        << trial;
  }
}

}  // namespace
}  // namespace weft::ir
