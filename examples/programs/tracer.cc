// Clusters points by k-means, and finds the strays among them. The whole algorithm, with its loop,
// is one trace that serves any number of points and clusters. It is run line by line too, and both
// results are checked against plain C++.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <random>
#include <utility>
#include <vector>

#include "weft/tracer/jit.h"

namespace {

using weft::DType;
using weft::SymInt;
using weft::Tensor;

constexpr int64_t kMostRounds = 50;
constexpr int64_t kStrays = 3;

// [points, clusters], squared.
Tensor Distances(const Tensor& points, const Tensor& centres) {
  const Tensor offsets = Reshape(points, {points.dim(0), 1, 2}) - centres;
  return ReduceSum(offsets * offsets, {2});
}

// From [n, 2] points to [k, 2] centres, and the points that are furthest from theirs.
std::pair<Tensor, Tensor> Cluster(const Tensor& points, const SymInt& k) {
  using State = std::pair<Tensor, Tensor>;  // The centres, and how far they last moved.
  const auto moves = [](const State& state) { return state.second > 0; };
  const auto improve = [&](const SymInt& /*round*/, const State& state) {
    const Tensor& old = state.first;
    const Tensor nearest = ArgMax(-Distances(points, old), 1, /*keep=*/true);
    const Tensor zeros = weft::Full({k, 2}, 0, DType::kF64);
    const Tensor sums = Scatter(zeros, nearest, points, 0, weft::ScatterMode::kAdd);
    const Tensor counts = Scatter(zeros, nearest, 1, 0, weft::ScatterMode::kAdd);
    const Tensor centres = Where(counts > 0, sums / counts, old);
    return State(centres, ReduceMax(Abs(centres - old), {0, 1}));
  };
  const State start(Take(points, weft::Arange(k)), weft::Full({}, 1, DType::kF64));
  const Tensor centres = While(kMostRounds, start, moves, improve).first;
  return {centres, TopK(ReduceMin(Distances(points, centres), {1}), kStrays).second};
}

std::pair<std::vector<double>, std::vector<double>> ClusterPlainly(const std::vector<double>& xy,
                                                                   int64_t k) {
  std::vector<double> centres(xy.begin(), xy.begin() + 2 * k);
  const auto nearest = [&](size_t point) {
    std::pair<double, int64_t> best(INFINITY, 0);
    for (int64_t c = 0; c < k; ++c) {
      best = std::min(
          best,
          {std::hypot(xy[2 * point] - centres[2 * c], xy[2 * point + 1] - centres[2 * c + 1]), c});
    }
    return best;
  };
  for (int round = 0; round < kMostRounds; ++round) {
    std::vector<double> sums(2 * k);
    std::vector<double> counts(2 * k);
    for (size_t i = 0; i < xy.size(); ++i) {
      const size_t place = 2 * nearest(i / 2).second + i % 2;
      sums[place] += xy[i];
      ++counts[place];
    }
    for (int64_t i = 0; i < 2 * k; ++i)
      centres[i] = counts[i] > 0 ? sums[i] / counts[i] : centres[i];
  }
  std::vector<double> strays;
  for (size_t point = 0; point < xy.size() / 2; ++point) strays.push_back(point);
  std::ranges::stable_sort(strays, {}, [&](double point) { return -nearest(point).first; });
  strays.resize(kStrays);
  return {centres, strays};
}

bool Matches(const Tensor& tensor, const std::vector<double>& expected) {
  const absl::StatusOr<weft::HostTensor> value = tensor.Read();
  if (!value.ok()) std::cerr << value.status() << "\n";
  return value.ok() && std::ranges::equal(value->ToDoubles(), expected, [](double a, double b) {
           return std::abs(a - b) < 1e-9;
         });
}

}  // namespace

int main() {
  const weft::Mark any = weft::Mark::Dynamic();
  const auto cluster = weft::Jit(weft::InterpreterBackend(), Cluster,
                                 {.parameters = {{"points", {{0, any}}}, {"k", {{0, any}}}}});
  std::mt19937 random(1);
  for (const auto& [n, k] : {std::pair<int64_t, int64_t>(60, 3), {200, 5}, {17, 1}, {90, 8}}) {
    std::vector<double> xy(2 * n);
    for (double& coordinate : xy) coordinate = static_cast<double>(random()) / random.max();
    const Tensor points = weft::HostTensor::FromVector(xy, {n, 2}).value();
    const auto [centres, strays] = ClusterPlainly(xy, k);

    const auto traced = cluster(points, k);
    if (!traced.ok()) {
      std::cerr << traced.status() << "\n";
      return 1;
    }
    for (const auto& result : {*traced, Cluster(points, k)}) {
      if (Matches(result.first, centres) && Matches(result.second, strays)) continue;
      std::cerr << "wrong clusters for " << n << " points\n";
      return 1;
    }
    std::cout << n << " points, k = " << k << ": point " << strays[0] << " strays furthest\n";
  }
  std::cout << "traces: " << cluster.stats().traces << "\n";
  return cluster.stats().traces == 1 ? 0 : 1;
}
