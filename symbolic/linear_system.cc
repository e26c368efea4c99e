// Equalities are solved exactly, by changes of variables that keep them integers. The other
// variables go by Fourier-Motzkin elimination, with each inequality rounded to the integers. Where
// that may have let in a fractional solution, a form that has few values is tried at each of them.
//
// A constraint that would overflow is dropped, which can only lose a proof.
#include "weft/symbolic/linear_system.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <tuple>
#include <utility>

#include "weft/symbolic/arithmetic.h"

namespace weft {
namespace {

using System = std::vector<Constraint>;

// Of a form that is tried at each value.
constexpr int64_t kMostValues = 16;

// Leaves out the least integer, which has no negative.
bool Combine(int64_t a, int64_t x, int64_t b, int64_t y, int64_t& result) {
  return !__builtin_mul_overflow(a, x, &x) && !__builtin_mul_overflow(b, y, &y) &&
         !__builtin_add_overflow(x, y, &result) && result != kInt64Min;
}

// Makes `x` a * x + b * y, or else a constraint that always holds.
void Combine(int64_t a, Constraint& x, int64_t b, const Constraint& y) {
  bool fits = Combine(a, x.constant, b, y.constant, x.constant);
  for (size_t i = 0; i < x.coefficients.size() && fits; ++i)
    fits = Combine(a, x.coefficients[i], b, y.coefficients[i], x.coefficients[i]);
  if (!fits) x = {decltype(x.coefficients)(x.coefficients.size(), 0)};
}

bool IsConstant(const Constraint& c) {
  return std::ranges::all_of(c.coefficients, [](int64_t a) { return a == 0; });
}

// Divides by the coefficients' common factor. False if the constraint cannot hold.
bool Reduce(Constraint& c) {
  int64_t factor = 0;
  for (const int64_t a : c.coefficients) {
    if (a != 0) factor = std::gcd(factor, a);
    if (factor == 1) return true;
  }
  if (factor == 0) return c.is_equality ? c.constant == 0 : c.constant >= 0;
  if (c.is_equality && c.constant % factor != 0) return false;
  for (int64_t& a : c.coefficients) a /= factor;
  c.constant = FloorDivInt(c.constant, factor);
  return true;
}

// `equality` is reduced, and is no part of `system`.
void Substitute(Constraint equality, System& system) {
  auto& a = equality.coefficients;
  while (true) {
    const auto magnitude = [](int64_t x) { return x == 0 ? kInt64Max : std::abs(x); };
    const auto k = static_cast<size_t>(std::ranges::min_element(a, {}, magnitude) - a.begin());
    if (std::abs(a[k]) == 1) {
      for (Constraint& c : system) {
        if (c.coefficients[k] != 0) Combine(1, c, -c.coefficients[k] * a[k], equality);
      }
      return;
    }
    // A step of Euclid's algorithm on the coefficients: x[k] takes in multiples of the others.
    Constraint quotients = {a};
    for (size_t i = 0; i < a.size(); ++i) {
      quotients.coefficients[i] = i == k ? 0 : a[i] / a[k];
      if (i != k) a[i] %= a[k];
    }
    for (Constraint& c : system) {
      if (c.coefficients[k] != 0) Combine(1, c, -c.coefficients[k], quotients);
    }
  }
}

// False if that shows a contradiction.
bool SolveEqualities(System& system) {
  while (true) {
    if (!std::ranges::all_of(system, Reduce)) return false;
    std::erase_if(system, IsConstant);
    const auto found = std::ranges::find(system, true, &Constraint::is_equality);
    if (found == system.end()) return true;
    Constraint equality = std::move(*found);
    system.erase(found);
    Substitute(std::move(equality), system);
  }
}

// 0 <= low <= width
struct Band {
  Constraint low;
  int64_t width = kInt64Max;
};

// Keeps the tightest of parallel inequalities, and returns the narrowest pair of opposite ones.
Band NarrowestBand(System& system) {
  std::ranges::sort(system, [](const Constraint& a, const Constraint& b) {
    return std::tie(a.coefficients, a.constant) < std::tie(b.coefficients, b.constant);
  });
  const auto repeats = std::ranges::unique(system, {}, &Constraint::coefficients);
  system.erase(repeats.begin(), repeats.end());
  Band band;
  for (const Constraint& c : system) {
    auto opposite = c.coefficients;
    for (int64_t& a : opposite) a = -a;
    const auto found = std::ranges::lower_bound(system, opposite, {}, &Constraint::coefficients);
    int64_t width = 0;
    if (found != system.end() && found->coefficients == opposite &&
        Combine(1, c.constant, 1, found->constant, width) && width < band.width)
      band = {c, width};
  }
  return band;
}

// The variable to eliminate, and whether the integer solutions of the rest then stay the same.
std::pair<size_t, bool> ChooseVariable(const System& system) {
  std::tuple<bool, int64_t, size_t> best = {true, kInt64Max, 0};
  for (size_t k = 0; k < system[0].coefficients.size(); ++k) {
    int64_t lower = 0;
    int64_t upper = 0;
    bool large_lower = false;
    bool large_upper = false;
    for (const Constraint& c : system) {
      const int64_t a = c.coefficients[k];
      lower += a > 0 ? 1 : 0;
      upper += a < 0 ? 1 : 0;
      large_lower |= a > 1;
      large_upper |= a < -1;
    }
    if (lower + upper > 0)
      best = std::min(best, {large_lower && large_upper, lower * upper - lower - upper, k});
  }
  return {std::get<2>(best), !std::get<0>(best)};
}

System Eliminate(const System& system, size_t k, int& budget) {
  System rest;
  for (const Constraint& lower : system) {
    if (lower.coefficients[k] == 0) rest.push_back(lower);
    if (lower.coefficients[k] <= 0) continue;
    for (const Constraint& upper : system) {
      if (upper.coefficients[k] < 0 && --budget > 0)
        Combine(-upper.coefficients[k], rest.emplace_back(lower), lower.coefficients[k], upper);
    }
  }
  return rest;
}

bool Search(System system, int& budget) {
  while ((budget -= static_cast<int>(system.size())) > 0) {
    if (!SolveEqualities(system)) return true;
    if (system.empty()) return false;
    Band band = NarrowestBand(system);
    if (band.width < 0) return true;
    band.low.is_equality = true;
    if (band.width == 0) {
      system.push_back(band.low);
      continue;
    }
    const auto [k, exact] = ChooseVariable(system);
    if (exact || band.width >= kMostValues) {
      system = Eliminate(system, k, budget);
      continue;
    }
    if (Search(Eliminate(system, k, budget), budget)) return true;
    system.push_back(band.low);
    for (int64_t value = 0; value <= band.width; ++value) {
      if (!Combine(1, band.low.constant, -1, value, system.back().constant) ||
          !Search(system, budget))
        return false;
    }
    return true;
  }
  return false;
}

}  // namespace

bool IsInfeasible(std::vector<Constraint> constraints, int& budget) {
  std::erase_if(constraints, [](const Constraint& c) {
    return c.constant == kInt64Min || std::ranges::count(c.coefficients, kInt64Min) > 0;
  });
  size_t variables = 0;
  for (const Constraint& c : constraints) variables = std::max(variables, c.coefficients.size());
  for (Constraint& c : constraints) c.coefficients.resize(variables, 0);
  return Search(std::move(constraints), budget);
}

}  // namespace weft
