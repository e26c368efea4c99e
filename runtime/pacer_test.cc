#include "weft/runtime/pacer.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace weft {
namespace {

// The lengths in milliseconds of the batches of a run, on a device whose steps take `times`.
std::vector<int> Batches(Pacer& pacer, std::vector<Pacer::Rate>& rates,
                         const std::vector<int>& times) {
  constexpr double kUnits = 1e8;
  Pacer::Clock::time_point now;
  std::vector<int> batches = {0};
  const auto wait = [&] { pacer.EndBatch(now += std::chrono::milliseconds(batches.back())); };
  for (size_t step = 0; step < times.size(); ++step) {
    if (pacer.IsFull(rates[step], kUnits)) {
      wait();
      batches.push_back(0);
    }
    pacer.Add(rates[step], kUnits, now);
    batches.back() += times[step];
  }
  wait();
  return batches;
}

TEST(PacerTest, AShortRunBecomesOneBatch) {
  Pacer pacer;
  std::vector<Pacer::Rate> rates(20);
  const std::vector times(20, 1);
  EXPECT_EQ(Batches(pacer, rates, times).size(), 20);
  EXPECT_EQ(Batches(pacer, rates, times).size(), 1);
}

TEST(PacerTest, ALongRunStaysInShortBatches) {
  Pacer pacer;
  std::vector<Pacer::Rate> rates(200);
  std::vector<int> times;
  for (int step = 0; step < 200; ++step) times.push_back(1 + step * 7 % 23);
  for (int run = 0; run < 20; ++run)
    EXPECT_LT(std::ranges::max(Batches(pacer, rates, times)), 100) << run;
}

}  // namespace
}  // namespace weft
