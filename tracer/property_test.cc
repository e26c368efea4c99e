// Random functions over random sequences of shapes, against eager evaluation in plain C++.
#include <algorithm>
#include <numeric>
#include <optional>
#include <random>

#include "weft/tensor/random.h"
#include "weft/testing/status_matchers.h"
#include "weft/tracer/jit.h"

namespace weft {
namespace {

// One statement, over a list of int64 vectors and an integer n.
struct Statement {
  uint32_t kind, a, b;
  int64_t k;
};
constexpr uint32_t kKinds = 17;

// Nothing, for a shape error.
std::optional<Dims> Eager(const Statement& s, const Dims& a, const Dims& b, int64_t n) {
  const int64_t length = std::ssize(a);
  const int64_t sum = std::accumulate(a.begin(), a.end(), int64_t{0});
  const auto scaled = [](Dims x, int64_t factor, int64_t offset) {
    for (int64_t& e : x) e = e * factor + offset;
    return x;
  };
  Dims y = a;
  switch (s.kind) {
    case 0:
      if (a.size() != b.size() && a.size() != 1 && b.size() != 1) return std::nullopt;
      y.resize(a.size() == 1 ? b.size() : a.size());
      for (size_t i = 0; i < y.size(); ++i) y[i] = a[i % a.size()] - b[i % b.size()];
      return y;
    case 1:
      y.insert(y.end(), b.begin(), b.end());
      return y;
    case 2:
      return length > s.k ? scaled(a, 2, 0) : b;
    case 3:
      return length == std::ssize(b) + n ? a : scaled(b, -1, n);
    case 4:
      y.resize(n < 0 ? std::max<int64_t>(length + n, 0) : std::min(n, length));
      return y;
    case 5:
      return length % 2 == 0 ? Dims(a.begin() + length / 2, a.end()) : Dims(a.rbegin(), a.rend());
    case 6:
      return Dims{sum + length * n};
    case 7:
      return sum > s.k ? a : b;
    case 8:
      return scaled(b, 1, sum);
    case 9:
      y.resize(std::abs(sum % 4));
      std::iota(y.begin(), y.end(), 0);
      return y;
    case 10:
      return sum > s.k ? scaled(a, 1, n) : b;
    case 11:
      for (int64_t trip = 0; trip < n; ++trip) y.push_back(trip - std::ssize(y) / 2);
      return y;
    case 12:
      for (int64_t trip = 0; !y.empty() && y[0] < s.k && trip < n + 2; ++trip)
        y = trip % 2 == 0 ? scaled(y, 1, std::ssize(b)) : Dims(y.begin() + 1, y.end());
      return y;
    case 13:
      if (sum % 2 != 0) return a;
      return n > s.k ? scaled(b, 2, 0) : scaled(b, 1, n);
    case 14:
      std::ranges::sort(y, std::greater());
      y.resize(std::min(length, s.k));
      return y;
    case 15:
      for (int64_t i = 0; i < s.k; ++i) {
        for (int64_t j = 0; j < i; ++j) y = scaled(y, 1, i * j + n);
      }
      return y;
    default:
      return scaled(b, length, 0);
  }
}

Tensor Traced(const Statement& s, const Tensor& a, const Tensor& b, const SymInt& n) {
  const SymInt length = a.dim(0);
  const auto sum = [&] { return ReduceSum(a, {0}).ReadInt().value_or(0); };
  switch (s.kind) {
    case 0:
      return a - b;
    case 1:
      return Concat({a, b}, 0);
    case 2:
      return length > s.k ? a * 2 : b;
    case 3:
      return length == b.dim(0) + n ? a : n - b;
    case 4:
      return Slice(a, 0, 0, n);
    case 5:
      return length % 2 == 0 ? Take(Reshape(a, {2, length / 2}), 1) : Flip(a, 0);
    case 6:
      return ReduceSum(a, {0}, true) + length * n;
    case 7:
      return sum() > s.k ? a : b;
    case 8:
      return b + sum().value();
    case 9: {
      const SymInt rest = sum() % 4;
      return Arange(Greatest(rest, -rest));
    }
    case 10:
      return If(ReduceSum(a, {0}) > s.k, [&] { return a + n; }, [&] { return b; });
    case 11:
      return While(n, a, [](const SymInt& trip, const Tensor& y) {
        return Concat({y, Full({1}, trip - y.dim(0) / 2, DType::kI64)}, 0);
      });
    case 12:
      return While(
          n + 2, a, [&](const Tensor& y) { return Take(Pad(y, 0, 0, 1, s.k), 0) < s.k; },
          [&](const SymInt& trip, const Tensor& y) {
            return If(
                trip % 2, [&] { return Slice(y, 0, 1, y.dim(0)); }, [&] { return y + b.dim(0); });
          });
    case 13:
      return If(ReduceSum(a, {0}) % 2, [&] { return a; }, [&] { return n > s.k ? b * 2 : b + n; });
    case 14:
      return TopK(a, Least(length, s.k)).first;
    case 15:
      return While(s.k, a, [&](const SymInt& i, const Tensor& outer) {
        return While(i, outer, [&](const SymInt& j, const Tensor& y) { return y + (i * j + n); });
      });
    default:
      return b * length.value();
  }
}

void CheckFunction(uint32_t seed) {
  std::mt19937 random(seed);
  const auto below = [&](uint32_t n) { return static_cast<uint32_t>(random() % n); };
  std::vector<Statement> program(2 + below(5));
  // C++ may ask about a length that an If or a While has made only after a graph break.
  bool is_late = false;
  for (uint32_t i = 0; i < program.size(); ++i) {
    uint32_t kind = below(kKinds);
    while (is_late && (kind == 2 || kind == 3 || kind == 5 || kind == 16)) kind = below(kKinds);
    is_late = (is_late && (kind < 7 || kind > 9)) || (kind >= 10 && kind <= 13);
    program[i] = {kind, i + 1 - below(2), below(i + 2), below(5)};
  }
  const auto body = [&](std::vector<Tensor> values, const SymInt& n) {
    for (const Statement& s : program) values.push_back(Traced(s, values[s.a], values[s.b], n));
    return values;
  };
  const auto function =
      Jit(InterpreterBackend(), body,
          {.capacity = seed % 2 == 0 ? 3 : 32, .on_notice = [](const std::string&) {}});
  for (int call = 0; call < 20; ++call) {
    const int64_t n = int64_t{below(7)} - 2;
    std::vector<Tensor> inputs;
    std::vector<Dims> expected;
    for (int i = 0; i < 2; ++i) {
      const HostTensor x = RandomTensor(DType::kI64, {below(5)}, random(), -3, 3).value();
      const std::vector<double> elements = x.ToDoubles();
      inputs.emplace_back(x);
      expected.emplace_back(elements.begin(), elements.end());
    }
    bool valid = true;
    for (const Statement& s : program) {
      const std::optional<Dims> y = Eager(s, expected[s.a], expected[s.b], n);
      valid &= y.has_value();
      expected.push_back(y.value_or(Dims()));
    }
    const auto actual = function(inputs, n);
    ASSERT_EQ(actual.ok(), valid) << "call " << call << ": " << actual.status();
    for (size_t i = 0; valid && i < expected.size(); ++i) {
      ASSERT_TRUE((*actual)[i].Read().value() == HostTensor::OfInts(DType::kI64, expected[i]))
          << "call " << call << ", value " << i;
    }
    if (!valid || call % 5 != 0) continue;
    const std::vector<Tensor> untraced = body(inputs, n);
    for (size_t i = 0; i < expected.size(); ++i) {
      ASSERT_TRUE(untraced[i].Read().value() == HostTensor::OfInts(DType::kI64, expected[i]))
          << "outside a trace, call " << call << ", value " << i;
    }
  }
}

TEST(TracerPropertyTest, AlwaysGivesTheEagerResult) {
  for (uint32_t seed = 0; seed < 400 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    CheckFunction(seed);
  }
}

}  // namespace
}  // namespace weft
