// The kernels' own exp, erf, tanh and pow, against the C library's.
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

TEST(MathLibraryTest, PowerIsAccurateAndKeepsItsSpecialCases) {
  ASSERT_OK_AND_ASSIGN(const Program program,
                       CompileText("func(%x: f32[n], %y: f32[n]) { %p = pow(%x, %y) return %p }"));
  ASSERT_OK_AND_ASSIGN(Session session, StartSession(program));
  std::vector<double> bases = {0.0, -0.0, 1, -1, INFINITY, -INFINITY, NAN};
  while (bases.size() < 4800) bases.push_back(2e-38 * std::pow(1.0371, bases.size() - 7));
  for (int i = 1; i < 200; ++i) bases.push_back(-i / 7.0);
  std::vector<double> xs;
  std::vector<double> ys;
  for (const double y : std::vector<double>{0, 1 / 2.2, -0.75, 2.2, 1, -1, 4, 5, 7.99, -7.3, 30,
                                            1e9, INFINITY, -INFINITY, NAN}) {
    xs.insert(xs.end(), bases.begin(), bases.end());
    ys.resize(xs.size(), y);
  }
  const HostTensor x = HostTensor::OfDoubles(DType::kF32, xs);
  const HostTensor y = HostTensor::OfDoubles(DType::kF32, ys);
  ASSERT_OK_AND_ASSIGN(const auto outputs, session.Run({{"x", x}, {"y", y}}));
  for (int64_t i = 0; i < x.size(); ++i) {
    const double exact = std::pow(x.GetDouble(i), y.GetDouble(i));
    const double actual = outputs[0].GetDouble(i);
    const bool is_near = std::abs(exact) > FLT_MAX
                             ? actual == std::copysign(INFINITY, exact)
                             : std::abs(actual - exact) <= 1e-6 * std::abs(exact) + FLT_MIN;
    ASSERT_TRUE(std::isnan(exact) ? std::isnan(actual) : is_near)
        << xs[i] << " to the " << ys[i] << " gives " << actual;
  }
}

}  // namespace
}  // namespace weft
