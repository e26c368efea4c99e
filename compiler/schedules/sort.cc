// The positions of a row's first `count` elements in order, by order/merge_sort.h. Where `count` is
// a very small part of the row, its runs are long and pass through heaps. Where it is a larger
// part, a CPU finds the best before it sorts them. A last launch keeps the positions alone:
//
//     y[row][i] = entries[row][i].position;
#include "weft/compiler/schedules/order/merge_sort.h"
#include "weft/compiler/schedules/passes.h"
#include "weft/compiler/schedules/schedules.h"
#include "weft/compiler/schedules/sweep.h"

namespace weft::compiler {
namespace {

// Each of these pays if a row has that many elements for each that is kept.
constexpr int64_t kLeastForHeap = 16;
constexpr int64_t kLeastForBisection = 2;
// With more for each, or a smaller count, a heap is the quicker of the two.
constexpr int64_t kMostForBisection = 128;
constexpr int64_t kLeastBisectedCount = 16;

// Each run fills a heap of its own, so a CPU wants few. A GPU wants many work-items.
Expr HeapRun(const Profile& profile, const Expr& count) {
  return profile.lockstep ? 256 : Min(Max(count * 1024, 1 << 18), 1 << 24);
}

void StorePosition(Emitter& emitter, const Index& index, const Entry& entry) {
  emitter.Root().Store(index, Apply(emitter.code(), ir::Op::kCast, DType::kI64, {entry.position}));
}

Variant Finished(const Task& task, const MergeSort& sort, const Expr& runs) {
  const ir::Shape& shape = task.anchor().type.shape;
  const int last = task.anchor().type.rank() - 1;
  const auto copy = [=](Emitter& emitter, const Index& index, const Cooperation&) {
    Code& code = emitter.code();
    const Expr row = Code::Flatten({index.begin(), index.end() - 1},
                                   code.Sizes({shape.begin(), shape.end() - 1}));
    StorePosition(emitter, index, sort.Result(emitter, row).Get(code.Int(index.back())));
  };
  Variant variant = sort.Launches(task);
  variant.launches.push_back(
      SweepLaunch(task, "sort", {shape, Layout::RowMajor(last + 1), last}, 0, copy));
  variant.runs = runs;
  return variant;
}

}  // namespace

Schedule ScheduleSort(const Task& task) {
  const Facts& facts = task.graph().facts();
  const Ordering ordering(task, 0, task.anchor().ints("descending")[0] != 0);
  const Expr heap_run = HeapRun(task.profile(), ordering.count);
  // 1 if the count is from 1 to a `share` of `length`.
  const auto keeps_at_most = [&](int64_t share, const Expr& length) -> Expr {
    if (ordering.tuples || ordering.count == ordering.length) return 0;
    return facts.Simplify(Min(ordering.count, IsAbove(length + 1, ordering.count * share)));
  };
  Expr by_bisection = 0;
  if (!task.profile().lockstep) {
    by_bisection =
        facts.Simplify(Min(Min(keeps_at_most(kLeastForBisection, ordering.length),
                               IsAbove(ordering.count, kLeastBisectedCount - 1)),
                           IsAbove(ordering.count * kMostForBisection, ordering.length)));
  }
  const Expr by_heaps = facts.Simplify(
      Min(1 - by_bisection, keeps_at_most(kLeastForHeap, Min(ordering.length, heap_run))));
  const Expr by_ranks = 1 - by_heaps - by_bisection;
  Schedule schedule = {{Finished(task, MergeSort::OfHeaps(ordering, heap_run), by_heaps),
                        Finished(task, MergeSort::OfBest(ordering), by_bisection)}};
  if (!facts.Proves(Le(ordering.length, RankedRun(ordering)))) {
    schedule.variants.push_back(Finished(task, MergeSort::OfRankedRuns(ordering), by_ranks));
    return schedule;
  }
  const auto place = [ordering](Emitter& emitter, const Expr& row, const Expr& /*run*/,
                                const std::string& rank, const Entry& entry) {
    Code& code = emitter.code();
    const Expr at = code.NameIndex("at", rank, code.Size(ordering.count));
    StorePosition(emitter, OrderedRow(emitter, ordering, row).IndexOf(at), entry);
  };
  schedule.variants.push_back({{RankRuns(task, ordering, place)}, {}, by_ranks});
  return schedule;
}

}  // namespace weft::compiler
