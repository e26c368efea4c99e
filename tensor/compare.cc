#include "weft/tensor/compare.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "weft/support/status.h"

namespace weft {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

double Difference(const HostTensor& actual, const HostTensor& expected, int64_t i) {
  if (!IsFloat(expected.dtype())) return actual.GetInt(i) == expected.GetInt(i) ? 0 : kInfinity;
  const double a = actual.GetDouble(i);
  const double e = expected.GetDouble(i);
  if (a == e || (std::isnan(a) && std::isnan(e))) return 0;
  return std::isfinite(a) && std::isfinite(e) ? std::abs(a - e) : kInfinity;
}

double FiniteMagnitude(double value) { return std::isfinite(value) ? std::abs(value) : 0; }

}  // namespace

absl::StatusOr<double> CompareTensors(const HostTensor& actual, const HostTensor& expected,
                                      Tolerance tolerance) {
  if (actual.dtype() != expected.dtype() || actual.dims() != expected.dims()) {
    return Invalid("got ", Describe(actual), ", expected ", Describe(expected));
  }
  const int64_t size = expected.size();
  double peak = 0;
  for (int64_t i = 0; i < size; ++i) peak = std::max(peak, FiniteMagnitude(expected.GetDouble(i)));
  double greatest = 0;
  double worst_excess = 0;
  int64_t worst = 0;
  int64_t mismatches = 0;
  for (int64_t i = 0; i < size; ++i) {
    const double difference = Difference(actual, expected, i);
    const double excess = difference - tolerance.relative * FiniteMagnitude(expected.GetDouble(i)) -
                          tolerance.of_peak * peak;
    greatest = std::max(greatest, difference);
    mismatches += excess > 0 ? 1 : 0;
    if (excess > worst_excess) std::tie(worst_excess, worst) = std::pair(excess, i);
  }
  if (mismatches == 0) return greatest;
  const auto text = [&](const HostTensor& t) {
    return IsFloat(t.dtype()) ? absl::StrCat(t.GetDouble(worst)) : absl::StrCat(t.GetInt(worst));
  };
  return Invalid(mismatches, " of ", size, " values differ; the worst, at position ", worst, " of ",
                 Describe(expected), ", is ", text(actual), " but should be ", text(expected));
}

}  // namespace weft
