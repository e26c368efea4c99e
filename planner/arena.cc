#include "weft/planner/arena.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "weft/planner/buffers.h"
#include "weft/planner/concrete.h"
#include "weft/planner/greedy.h"
#include "weft/planner/order_search.h"
#include "weft/planner/samples.h"
#include "weft/planner/stacking.h"
#include "weft/symbolic/arithmetic.h"

namespace weft::planner {
namespace {

using Order = std::vector<int>;

constexpr int kSamples = 96;
constexpr int kSamplesPerSearch = 16;
constexpr int kMaxOrders = 6;
constexpr int kMaxRounds = 10;
constexpr double kGoodEnough = 1.002;
// The arithmetic that one search may take, which sets the width of its beam.
constexpr double kSearchBudget = 1e8;
constexpr int kMaxWidth = 256;

// Finds a few orders for the buffers of one scope, such that at each sample one of them is low.
class OrderFinder {
 public:
  OrderFinder(const std::vector<Buffer>& buffers, const Facts& facts)
      : buffers_(buffers), cost_(SearchCost(buffers)) {
    for (std::vector<int64_t>& sizes : SampleSizes(SizesOf(buffers), facts, kSamples)) {
      for (size_t i = 0; i < sizes.size(); ++i) sizes[i] = RoundUp(sizes[i], buffers[i].alignment);
      const auto peak = static_cast<double>(PeakLive(buffers, sizes));
      if (peak > 0) samples_.push_back({std::move(sizes), peak});
    }
  }

  std::vector<Order> Run() && {
    for (int round = 0; round < kMaxRounds && orders_.size() < kMaxOrders; ++round) {
      std::vector<const Sample*> open;
      for (const Sample& sample : samples_) {
        if (sample.ratio > kGoodEnough && !sample.given_up) open.push_back(&sample);
      }
      if (open.empty()) break;
      // One order is tried for many samples; if it fails the worst, that gets one of its own.
      std::ranges::stable_sort(open, std::greater(), &Sample::ratio);
      Sample& worst = samples_[open[0] - samples_.data()];
      const double before = worst.ratio;
      open.resize(std::min<size_t>(open.size(), worst.tried ? 1 : kSamplesPerSearch));
      Improve(open);
      worst.given_up = worst.tried && worst.ratio >= before;
      worst.tried = true;
    }
    if (orders_.empty()) orders_ = PlanUnshared(buffers_).orders;
    return std::move(orders_);
  }

 private:
  struct Sample {
    std::vector<int64_t> sizes;
    double peak;
    double ratio = std::numeric_limits<double>::max();  // Of the lowest order so far, to the peak.
    bool tried = false;
    bool given_up = false;
  };

  struct Trial {
    Order order;
    std::vector<double> ratios;  // For each sample, with the orders so far.
    double total = 0;
  };

  Trial Try(Order order) const {
    const Stacking stacking(buffers_, order);
    Trial trial = {std::move(order)};
    std::vector<int64_t> offsets;
    for (const Sample& sample : samples_) {
      const auto height = static_cast<double>(stacking.Offsets(sample.sizes, kInt64Max, offsets));
      trial.ratios.push_back(std::min(sample.ratio, height / sample.peak));
      trial.total += trial.ratios.back();
    }
    return trial;
  }

  Order GreedyOrder(const Sample& sample) const {
    const std::vector<int64_t> offsets = PlaceGreedily(
        buffers_, CutIntoPieces(buffers_, sample.sizes, {}), LargestFirst(sample.sizes),
        Fit::kTightest, std::vector<int64_t>(buffers_.size(), -1));
    Order order(buffers_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {},
                             [&](int i) { return std::pair(offsets[i], sample.sizes[i]); });
    return order;
  }

  // Adds the best order that it finds for `targets`, if that lowers any sample.
  void Improve(const std::vector<const Sample*>& targets) {
    std::vector<std::vector<float>> shares(buffers_.size());
    for (size_t i = 0; i < shares.size(); ++i) {
      for (const Sample* sample : targets)
        shares[i].push_back(
            static_cast<float>(static_cast<double>(sample->sizes[i]) / sample->peak));
    }
    const auto serves = [&](const Trial& trial) {
      return std::ranges::all_of(targets, [&](const Sample* s) {
        return trial.ratios[s - samples_.data()] <= kGoodEnough;
      });
    };
    Trial best = Try(GreedyOrder(*targets[0]));
    const double widest = std::min<double>(kSearchBudget / cost_ / kSamplesPerSearch, kMaxWidth);
    // A narrow beam is usually enough.
    for (const double width : {widest / 16, widest}) {
      if (width < 1 || serves(best)) continue;
      Trial trial = Try(SearchOrder(buffers_, shares, static_cast<int>(width)));
      if (trial.total < best.total) best = std::move(trial);
    }
    bool lowers = false;
    for (size_t i = 0; i < samples_.size(); ++i)
      lowers |= best.ratios[i] < std::exchange(samples_[i].ratio, best.ratios[i]);
    if (lowers) orders_.push_back(std::move(best.order));
  }

  const std::vector<Buffer>& buffers_;
  double cost_;
  std::vector<Sample> samples_;
  std::vector<Order> orders_;
};

}  // namespace

Plan PlanArena(const std::vector<Buffer>& buffers, const Facts& facts) {
  Plan plan = PlanUnshared(buffers);
  plan.blocks = buffers;
  plan.orders = {{}};
  for (const auto& [scope, members] : ByScope(buffers)) {
    const std::vector<Order> orders = OrderFinder(Select(buffers, members), facts).Run();
    plan.orders.resize(std::max(plan.orders.size(), orders.size()), Order(plan.orders.back()));
    for (size_t j = 0; j < plan.orders.size(); ++j) {
      for (const int i : orders[std::min(j, orders.size() - 1)])
        plan.orders[j].push_back(members[i]);
    }
  }
  return plan;
}

}  // namespace weft::planner
