// Sorting, gathering and scattering along an axis, against plain C++.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>

#include "weft/tensor/random.h"
#include "weft/testing/status_matchers.h"
#include "weft/tracer/jit.h"
#include "weft/tracer/test_tensors.h"

namespace weft {
namespace {

using testing::ElementsAre;

TEST(IndexOpsTest, TopKIsAStableSortAlongEitherAxis) {
  const auto top = Jit(InterpreterBackend(), [](const Tensor& x, const SymInt& k, bool largest) {
    const auto [values, positions] = TopK(Transpose(x, 0, 1), k, 0, largest);
    return std::tuple(Transpose(values, 0, 1), Transpose(positions, 0, 1),
                      Slice(Sort(x, -1, largest).second, 1, 0, k));
  });
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    const int64_t rows = random() % 4;
    const int64_t length = random() % 9;
    const int64_t k = random() % (length + 1);
    const bool largest = random() % 2 == 0;
    const HostTensor x = RandomTensor(DType::kI32, {rows, length}, random(), -2, 2).value();
    std::vector<double> values;
    std::vector<double> positions;
    for (int64_t row = 0; row < rows; ++row) {
      const auto at = [&](int64_t i) { return x.GetInt(row * length + i); };
      Dims order(length);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(order, {}, [&](int64_t i) { return largest ? -at(i) : at(i); });
      for (int64_t i = 0; i < k; ++i) {
        values.push_back(at(order[i]));
        positions.push_back(order[i]);
      }
    }
    ASSERT_OK_AND_ASSIGN(const auto got, top(x, k, largest));
    EXPECT_EQ(ValuesOf(std::get<0>(got)), values);
    EXPECT_EQ(ValuesOf(std::get<1>(got)), positions);
    EXPECT_EQ(ValuesOf(std::get<2>(got)), positions);
  }
}

TEST(IndexOpsTest, ScatterCombinesUpdatesThatMeet) {
  std::mt19937 random(2);
  for (int round = 0; round < 100; ++round) {
    const auto mode = static_cast<ScatterMode>(round % 5);
    const int64_t rows = 1 + random() % 4;
    const int64_t width = random() % 4;
    const int64_t count = random() % (mode == ScatterMode::kReplace ? 2 : 6);
    const HostTensor x = RandomTensor(DType::kI64, {rows, width}, random(), -3, 3).value();
    const HostTensor at = RandomTensor(DType::kI64, {count, 1}, random(), -rows, rows - 1).value();
    const HostTensor updates = RandomTensor(DType::kI64, {count, width}, random(), -3, 3).value();
    std::vector<double> expected = x.ToDoubles();
    std::vector<double> taken;
    for (int64_t i = 0; i < count * width; ++i) {
      const int64_t place = (at.GetInt(i / width) + rows) % rows * width + i % width;
      taken.push_back(x.GetDouble(place));
      const double a = expected[place];
      const double b = updates.GetDouble(i);
      expected[place] = std::array{b, a + b, a * b, std::max(a, b), std::min(a, b)}[round % 5];
    }
    EXPECT_EQ(ValuesOf(Scatter(Tensor(x), Tensor(at), Tensor(updates), 0, mode)), expected);
    EXPECT_EQ(ValuesOf(TakeAlong(Tensor(x), Tensor(at), -2)), taken);
  }
}

TEST(IndexOpsTest, ANumberIsAnUpdateAndNanIsTheGreatest) {
  EXPECT_THAT(ValuesOf(Scatter(Counting({3}), Arange(2) * 2, 0.5, 0)), ElementsAre(0.5, 1, 0.5));
  const Tensor x = HostTensor::OfDoubles(DType::kF32, {1, NAN, INFINITY});
  EXPECT_THAT(ValuesOf(Sort(x).second), ElementsAre(0, 2, 1));
}

TEST(IndexOpsTest, MisuseIsAnError) {
  const Tensor x = Counting({2, 3});
  const Tensor zeros = Full({2, 1}, 0, DType::kI64);
  EXPECT_THAT(TopK(x, 4).first.Read(), FailsWith("more elements are asked for"));
  EXPECT_THAT(TopK(x, -1).second.Read(), FailsWith("TopK"));
  EXPECT_THAT(Sort(x, 2).first.Read(), FailsWith("axis 2 is out of range"));
  EXPECT_THAT(Sort(1.0).first.Read(), FailsWith("out of range"));
  EXPECT_THAT(TakeAlong(x, Arange(2), 1).Read(), FailsWith("the rank of the data"));
  EXPECT_THAT(TakeAlong(x, x, 1).Read(), FailsWith("not signed integers"));
  EXPECT_THAT(Scatter(1.0, 0, 1, 0).Read(), FailsWith("out of range"));
  EXPECT_THAT(Scatter(x, zeros + 3, 1, 1).Read(), FailsWith("an index is out of range"));
  EXPECT_THAT(Scatter(x, zeros, zeros, 1).Read(), FailsWith("int64"));
  EXPECT_THAT(Scatter(x, zeros, x, 1).Read(), FailsWith("broadcast"));
}

}  // namespace
}  // namespace weft
