#include "weft/compiler/decisions/ordering.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "weft/compiler/decisions/reads.h"
#include "weft/ir/queries.h"
#include "weft/planner/samples.h"

namespace weft::compiler {
namespace {

using Order = std::vector<int>;
using Sizes = std::vector<int64_t>;

constexpr int kSamples = 24;

// The groups as tasks that each write one tensor, which has the task's number.
class Tasks {
 public:
  Tasks(const Context& context, const std::vector<Group>& groups)
      : groups_(groups),
        inputs_(groups.size()),
        overwritable_(groups.size()),
        readers_(groups.size()),
        before_in_bands_(groups.size(), -1) {
    std::map<ir::NodeId, int> writers;
    for (int task = 0; task < size(); ++task) {
      for (const Read& read : ReadsOf(context, groups[task])) {
        if (!writers.contains(read.node)) continue;  // An input or a constant.
        const int input = writers[read.node];
        inputs_[task].push_back(input);
        readers_[input].push_back(task);
        if (read.overwritable) overwritable_[task].push_back(input);
      }
      writers[groups[task].root()] = task;
      if (!groups[task].bands || groups[task].IsInBands(Bands::Place::kFirst)) continue;
      before_in_bands_[task] = writers.at(context.graph[groups[task].anchor()].operands[0]);
      if (!groups[task].IsInBands(Bands::Place::kLast)) continue;
      // The next band needs what the first task reads.
      for (const int input : inputs_[before_in_bands_[before_in_bands_[task]]])
        std::erase(overwritable_[task], input);
    }
  }

  int size() const { return static_cast<int>(inputs_.size()); }

  // Puts off the first two tasks of each run of bands until the third, which alone needs them.
  Order WithBandsTogether(const Order& order) const {
    Order together;
    for (const int task : order) {
      if (const int middle = before_in_bands_[task]; groups_[task].IsInBands(Bands::Place::kLast)) {
        together.insert(together.end(), {before_in_bands_[middle], middle, task});
      } else if (!groups_[task].bands) {
        together.push_back(task);
      }
    }
    return together;
  }

  // For each task, the tensor that it overwrites when they run in `order`, or -1.
  std::vector<int> Overwritten(const Order& order) const {
    std::vector<int> last_reader(size(), -1);
    for (const int task : order) {
      for (const int input : inputs_[task]) last_reader[input] = task;
    }
    std::vector<int> overwritten(size(), -1);
    for (int task = 0; task < size(); ++task) {
      for (const int input : overwritable_[task]) {
        if (last_reader[input] == task) overwritten[task] = input;
      }
    }
    return overwritten;
  }

  int64_t Peak(const Order& order, const std::vector<int>& overwritten, const Sizes& sizes) const {
    std::vector<size_t> reads(size(), 0);
    int64_t live = 0;
    int64_t peak = 0;
    for (const int task : order) {
      peak = std::max(peak, live + (overwritten[task] < 0 ? sizes[task] : 0));
      live += sizes[task];
      for (const int input : inputs_[task])
        live -= ++reads[input] == readers_[input].size() ? sizes[input] : 0;
    }
    return peak;
  }

  // Runs whichever ready task leaves the fewest bytes live.
  Order Greedy(const Sizes& sizes) const {
    std::vector<size_t> reads(size(), 0);
    std::vector<size_t> written(size(), 0);
    std::vector<int64_t> growth(size());
    std::set<std::pair<int64_t, int>> ready;
    const auto offer = [&](int task) {
      growth[task] = sizes[task];
      for (const int input : inputs_[task])
        growth[task] -= reads[input] + 1 == readers_[input].size() ? sizes[input] : 0;
      ready.emplace(growth[task], task);
    };
    for (int task = 0; task < size(); ++task) {
      if (inputs_[task].empty()) offer(task);
    }
    Order order;
    while (!ready.empty()) {
      const int task = order.emplace_back(ready.extract(ready.begin()).value().second);
      for (const int input : inputs_[task]) {
        if (++reads[input] + 1 != readers_[input].size()) continue;
        for (const int reader : readers_[input]) {
          if (ready.erase({growth[reader], reader}) > 0) offer(reader);
        }
      }
      for (const int reader : readers_[task]) {
        if (++written[reader] == inputs_[reader].size()) offer(reader);
      }
    }
    return order;
  }

  // Runs each task just before it is needed. Of a task's inputs, the one whose making takes the
  // most memory beyond what it leaves comes first.
  Order OnDemand(const Sizes& sizes) const {
    std::vector<std::vector<int>> inputs = inputs_;
    std::vector<int64_t> need(size());
    for (int task = 0; task < size(); ++task) {
      std::ranges::stable_sort(inputs[task], {}, [&](int input) {
        return std::pair(need[input] - sizes[input], -input);
      });
      int64_t held = 0;
      for (auto input = inputs[task].rbegin(); input != inputs[task].rend(); ++input) {
        need[task] = std::max(need[task], std::min(held + need[*input], kInt64Max / 4));
        held += sizes[*input];
      }
      need[task] = std::max(need[task], held + sizes[task]);
    }
    Order order;
    std::vector<bool> visited(size(), false);
    for (int last = 0; last < size(); ++last) {
      for (std::vector<int> stack(readers_[last].empty() ? 1 : 0, last); !stack.empty();) {
        std::vector<int>& rest = inputs[stack.back()];
        if (rest.empty()) {
          order.push_back(stack.back());
          stack.pop_back();
          continue;
        }
        const int input = rest.back();
        rest.pop_back();
        if (!visited[input]) stack.push_back(input);
        visited[input] = true;
      }
    }
    return order;
  }

 private:
  const std::vector<Group>& groups_;
  std::vector<std::vector<int>> inputs_;
  std::vector<std::vector<int>> overwritable_;
  std::vector<std::vector<int>> readers_;
  std::vector<int> before_in_bands_;
};

Order LowestOrder(const Tasks& tasks, const std::vector<Sizes>& samples) {
  Order best(tasks.size());
  std::iota(best.begin(), best.end(), 0);
  best = tasks.WithBandsTogether(best);
  if (samples.empty()) return best;
  for (const Order& found : {tasks.Greedy(samples[0]), tasks.OnDemand(samples[0])}) {
    Order order = tasks.WithBandsTogether(found);
    const std::vector<int> theirs = tasks.Overwritten(best);
    const std::vector<int> ours = tasks.Overwritten(order);
    double gain = 0;
    for (const Sizes& sizes : samples) {
      const auto before = static_cast<double>(tasks.Peak(best, theirs, sizes));
      const auto after = static_cast<double>(tasks.Peak(order, ours, sizes));
      gain += (before - after) / std::max({before, after, 1.0});
    }
    if (gain > 0) best = std::move(order);
  }
  return best;
}

}  // namespace

std::vector<Group> OrderGroups(const Context& context, const std::vector<Group>& groups) {
  const Tasks tasks(context, groups);
  std::vector<Expr> sizes;
  for (const Group& group : groups) {
    const ir::Type& type = context.graph[group.root()].type;
    sizes.push_back(
        IsOutput(context.graph, group.root()) ? 0 : Product(type.shape) * SizeOf(type.dtype));
  }
  const Order order =
      LowestOrder(tasks, planner::SampleSizes(sizes, context.graph.facts(), kSamples));
  const std::vector<int> overwritten = tasks.Overwritten(order);
  std::vector<Group> ordered;
  for (const int task : order) {
    ordered.push_back(groups[task]);
    if (overwritten[task] >= 0) ordered.back().overwrites = groups[overwritten[task]].root();
  }
  return ordered;
}

}  // namespace weft::compiler
