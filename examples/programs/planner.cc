// A small inference engine that takes its memory from the planner. Ahead of time it plans a stack
// of gated layers for any length and saves the plan. At start-up it loads that, allocates once, and
// runs at several lengths; each result must equal that of a run in which nothing is reused.
//
//     planner [PAGE.html]
#include "weft/planner/planner.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <functional>
#include <iostream>
#include <string>
#include <vector>

#include "weft/planner/arena_size.h"
#include "weft/planner/page.h"
#include "weft/planner/text.h"
#include "weft/planner/validator.h"
#include "weft/symbolic/text.h"

namespace {

namespace planner = weft::planner;
using weft::Expr;

constexpr int64_t kWidth = 16;
constexpr int64_t kLongest = 96;

// Element `i` of an op's result, from its operands, in a run of `n` rows.
using Formula = std::function<float(const std::vector<const float*>& in, int64_t i, int64_t n)>;

class Network {
 public:
  // An elementwise op reads each element only where it writes it, and so may work in place.
  int Add(const std::string& name, const Expr& floats, const std::vector<int>& operands,
          bool elementwise, Formula formula) {
    const auto step = std::ssize(ops_);
    for (const int operand : operands) buffers_[operand].last_use = step;
    buffers_.push_back({name, 4 * floats, step, step, /*alignment=*/64});
    if (elementwise) buffers_.back().may_overwrite = operands;
    ops_.push_back({Last(), operands, std::move(formula)});
    return Last();
  }

  int Slice(const std::string& name, int of, const Expr& start, const Expr& floats) {
    const int64_t step = buffers_[of].first_use;
    buffers_.push_back({name, 4 * floats, step, step, /*alignment=*/4});
    buffers_.back().view_of = of;
    buffers_.back().view_offset = 4 * start;
    return Last();
  }

  const std::vector<planner::Buffer>& buffers() const { return buffers_; }

  // Returns what the last op gives.
  std::vector<float> Run(std::vector<float>& arena, const planner::Placement& placement,
                         int64_t n) const {
    const auto at = [&](int buffer) { return arena.data() + placement.offsets[buffer] / 4; };
    int64_t floats = 0;
    for (const Op& op : ops_) {
      std::vector<const float*> in;
      for (const int operand : op.operands) in.push_back(at(operand));
      floats = Evaluate(buffers_[op.result].size, {{"n", n}}).value() / 4;
      for (int64_t i = 0; i < floats; ++i) at(op.result)[i] = op.formula(in, i, n);
    }
    return {at(Last()), at(Last()) + floats};
  }

 private:
  struct Op {
    int result;
    std::vector<int> operands;
    Formula formula;
  };

  int Last() const { return static_cast<int>(buffers_.size()) - 1; }

  std::vector<planner::Buffer> buffers_;
  std::vector<Op> ops_;
};

float Wave(int64_t i) { return std::sin(static_cast<float>(i)); }

// The scores grow with the square of the length and the rest linearly, so which buffer is the
// largest depends on it.
Network GatedLayers(const Expr& length, int layers) {
  const Expr rows = length * kWidth;
  Network net;
  int x = net.Add("input", rows, {}, false, [](auto&, int64_t i, int64_t) { return Wave(i); });
  for (int layer = 0; layer < layers; ++layer) {
    const int both = net.Add("projected", 2 * rows, {x}, false, [](auto& in, int64_t i, int64_t n) {
      return in[0][i % (n * kWidth)] * Wave(i);
    });
    const int keys = net.Slice("keys", both, 0, rows);
    const int gate = net.Slice("gate", both, rows, rows);
    const int scores =
        net.Add("scores", length * length, {keys}, false, [](auto& in, int64_t i, int64_t n) {
          float sum = 0;
          for (int k = 0; k < kWidth; ++k)
            sum += in[0][i / n * kWidth + k] * in[0][i % n * kWidth + k];
          return sum;
        });
    const int weights = net.Add("weights", length * length, {scores}, true,
                                [](auto& in, int64_t i, int64_t) { return std::tanh(in[0][i]); });
    const int mixed =
        net.Add("mixed", rows, {weights, gate}, false, [](auto& in, int64_t i, int64_t n) {
          float sum = 0;
          for (int k = 0; k < n; ++k)
            sum += in[0][i / kWidth * n + k] * in[1][k * kWidth + i % kWidth];
          return sum / static_cast<float>(n);
        });
    x = net.Add("residual", rows, {x, mixed}, true,
                [](auto& in, int64_t i, int64_t) { return in[0][i] + in[1][i]; });
  }
  return net;
}

}  // namespace

int main(int argc, char** argv) {
  const Expr length = Expr::Symbol("n");
  const Network net = GatedLayers(length, 4);
  planner::Problem problem = {net.buffers()};
  problem.facts.Assume(Le(length, kLongest));
  const std::string saved = ToString(MakePlan(problem).value());
  if (argc > 1) std::ofstream(argv[1]) << PlanPage(problem, "gated layers").value();

  const planner::Plan plan = planner::ParsePlan(saved).value();
  const Expr size = ArenaSize(plan, problem.facts).value();
  std::vector<float> arena(ArenaBound(plan, problem.facts).value() / 4);
  std::cout << "the arena takes " << size << " bytes, and at most " << 4 * arena.size() << "\n";

  const auto placer = planner::Placer::Create(plan).value();
  const auto unshared =
      planner::Placer::Create(MakePlan(problem, planner::Strategy::kNone).value()).value();
  for (const int64_t n : {int64_t{1}, int64_t{7}, int64_t{40}, kLongest}) {
    const weft::Bindings dims = {{"n", n}};
    const planner::Placement placement = placer.Place(dims).value();
    const planner::Placement apart = unshared.Place(dims).value();
    std::vector<float> roomy(apart.total() / 4);
    const bool right = ValidatePlacement(problem.buffers, dims, placement).ok() &&
                       placement.total() == Evaluate(size, dims).value() &&
                       placement.total() <= 4 * std::ssize(arena) &&
                       net.Run(arena, placement, n) == net.Run(roomy, apart, n);
    std::cout << "n=" << n << ": " << placement.total() << " bytes for " << apart.total() << ", "
              << (right ? "right" : "WRONG") << "\n";
    if (!right) return 1;
  }
}
