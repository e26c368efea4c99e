// The kernels' own exp, erf and tanh, against the C library's.
#include <cfloat>
#include <cmath>
#include <limits>

#include "weft/testing/device.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(MathLibraryTest, IsAccurateOverTheWholeRange) {
  ASSERT_OK_AND_ASSIGN(
      const Program program,
      CompileText(
          "func(%x: f32[n]) { %a = exp(%x) %b = erf(%x) %c = tanh(%x) return %a, %b, %c }"));
  ASSERT_OK_AND_ASSIGN(Session session, StartSession(program));
  std::vector<double> points = {0, INFINITY, -INFINITY, NAN};
  for (int i = -80000; i <= 80000; ++i) points.push_back(i / 777.0);
  for (int i = -120; i <= 127; ++i)
    points.insert(points.end(), {std::ldexp(1.3, i), std::ldexp(-1.3, i)});
  const HostTensor x = HostTensor::OfDoubles(DType::kF32, points);
  ASSERT_OK_AND_ASSIGN(const auto outputs, session.Run({{"x", x}}));
  for (int64_t i = 0; i < x.size(); ++i) {
    const double at = x.GetDouble(i);
    const std::vector<double> exact = {std::exp(at), std::erf(at), std::tanh(at)};
    for (size_t f = 0; f < exact.size(); ++f) {
      const double actual = outputs[f].GetDouble(i);
      if (std::isnan(at)) {
        ASSERT_TRUE(std::isnan(actual));
      } else if (exact[f] > std::numeric_limits<float>::max()) {
        ASSERT_EQ(actual, INFINITY) << "at " << at;
      } else {
        const bool is_denormal = f == 0 && exact[f] < FLT_MIN;
        ASSERT_NEAR(actual, exact[f], 4e-7 * std::abs(exact[f]) + (is_denormal ? FLT_MIN : 0))
            << "function " << f << " at " << at;
      }
    }
  }
}

}  // namespace
}  // namespace weft
