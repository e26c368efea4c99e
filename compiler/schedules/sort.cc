// The positions of a row's first `count` elements in order, by order/merge_sort.h. Where `count` is
// a small part of the row, its runs are long and pass through heaps. A last launch keeps the
// positions alone:
//
//     y[row][i] = entries[row][i].position;
#include "weft/compiler/schedules/order/merge_sort.h"
#include "weft/compiler/schedules/order/passes.h"
#include "weft/compiler/schedules/schedules.h"
#include "weft/compiler/schedules/sweep.h"

namespace weft::compiler {
namespace {

// A heap pays if its run has this many elements for each that it keeps.
constexpr int64_t kLeastPerKept = 16;

// Each run fills a heap of its own, so a CPU wants few. A GPU wants many work-items.
Expr HeapRun(const Profile& profile, const Expr& count) {
  return profile.lockstep ? 256 : Max(count * 1024, 1 << 18);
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
  const Expr by_heaps =
      ordering.tuples || ordering.count == ordering.length
          ? 0
          : facts.Simplify(
                Min(ordering.count, IsAbove(Min(ordering.length, heap_run) + 1,
                                            ordering.count * kLeastPerKept)));
  Schedule schedule = {{Finished(task, MergeSort::OfHeaps(ordering, heap_run), by_heaps)}};
  if (!facts.Proves(Le(ordering.length, RankedRun(ordering)))) {
    schedule.variants.push_back(Finished(task, MergeSort::OfRankedRuns(ordering), 1 - by_heaps));
    return schedule;
  }
  const auto place = [ordering](Emitter& emitter, const Expr& row, const Expr& /*run*/,
                                const std::string& rank, const Entry& entry) {
    Code& code = emitter.code();
    const Expr at = code.NameIndex("at", rank, code.Size(ordering.count));
    StorePosition(emitter, OrderedRow(emitter, ordering, row).IndexOf(at), entry);
  };
  schedule.variants.push_back({{RankRuns(task, ordering, place)}, {}, 1 - by_heaps});
  return schedule;
}

}  // namespace weft::compiler
