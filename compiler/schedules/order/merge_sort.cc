// A short run is sorted by counting, for each element, those that come before it:
//
//     int4 rank = 0;
//     for (int j = first; j < last; ++j) rank += precedes(x[j], x[i + lane]);
//     if (rank.s0 < count) entries[first + rank.s0] = entry(x[i]);
//
// In a merge, a work-item writes one piece of the result. It searches for how many of the entries
// before its piece come from the left run, and merges on from there:
//
//     while (low < high) { ...halve... }
//     for (int i = low, j = start - low, k = start; k < stop; ++k)
//       merged[k] = precedes(right[j], left[i]) ? right[j++] : left[i++];
#include "weft/compiler/schedules/order/merge_sort.h"

#include <algorithm>
#include <utility>

#include "absl/strings/substitute.h"
#include "weft/compiler/schedules/order/best.h"
#include "weft/compiler/schedules/passes.h"
#include "weft/compiler/schedules/sweep.h"

namespace weft::compiler {
namespace {

using absl::Substitute;

// Fewer would leave a work-item more searching than merging.
constexpr int64_t kLeastPiece = 8;

// Slots [begin, end) of a list.
struct Span {
  std::string begin;
  std::string end;
};

// Writes the slots `piece` of the merger of two runs, which starts where the left one does.
void Merge(const OrderedRow& row, const EntryList& from, const EntryList& to, const Span& left,
           const Span& right, const Span& piece) {
  Code& code = row.code();
  const auto takes_right = [&](const std::string& i, const std::string& j) {
    const Entry earlier = from.Get(i);
    return row.Precedes(from.Get(j), earlier, Literal(DType::kBool, 0)).text;
  };
  const std::string i = IntVariable(
      code, Substitute("max($0, $1 - ($2 - $3))", left.begin, piece.begin, right.end, right.begin));
  const std::string high = IntVariable(code, Substitute("min($0, $1)", piece.begin, left.end));
  code.While(Predicate(i + " < " + high), [&] {
    const std::string middle = IntConstant(code, Substitute("($0 + $1) >> 1", i, high));
    const std::string is_past =
        takes_right(middle, Substitute("$0 + $1 - $2 - 1", right.begin, piece.begin, middle));
    code.Line(Substitute("$0 = $1 ? $2 : $0;", high, is_past, middle));
    code.Line(Substitute("$0 = $1 ? $0 : $2 + 1;", i, is_past, middle));
  });
  const std::string j = IntVariable(code, Substitute("$0 + $1 - $2", right.begin, piece.begin, i));
  const std::string k = IntVariable(code, piece.begin);
  code.While(Predicate(Substitute("$0 < $1 && $2 < $3 && $4 < $5", k, piece.end, i, left.end, j,
                                  right.end)),
             [&] {
               const std::string is_right = takes_right(i, j);
               to.Put(k + "++", from.Get(Substitute("$0 + (($1 - $0) & -$2)", i, j, is_right)));
               code.Line(i, " += ", is_right, " ^ 0x1;");
               code.Line(j, " += ", is_right, ";");
             });
  const std::string rest = IntVariable(code, Substitute("$0 < $1 ? $0 : $2", i, left.end, j));
  code.While(Predicate(k + " < " + piece.end), [&] { to.Put(k + "++", from.Get(rest + "++")); });
}

}  // namespace

int64_t RankedRun(const Ordering& ordering) { return ordering.tuples ? 4 : 64; }

Launch RankRuns(const Task& task, const Ordering& ordering, const PlaceRanked& place,
                const EntrySource& source) {
  const Expr entries = source ? ordering.count : ordering.length;
  const int lanes = ordering.tuples ? 1 : LanesFor(entries, task.profile().lanes);
  const int64_t run = RankedRun(ordering);
  const auto rank = [=](Emitter& emitter, const Index& index, const Cooperation&) {
    Code& code = emitter.code();
    const OrderedRow row(emitter, ordering, index[0]);
    const auto at = [&](const Expr& i) {
      return source ? source(emitter, index[0], i) : row.At(i);
    };
    const Expr length = code.Size(entries);
    const Expr number = code.Simplify(FloorDiv(index[1], run / lanes));
    Entry own;
    code.InLanes(lanes, [&](const Expr& lane) {
      own = at(code.Simplify(Min(index[1] * lanes + lane, length - 1)));
    });
    const Val ranks = Variable(code, Literal(DType::kI32, 0), lanes);
    code.For("j", number * run, Min(number * run + run, length), length, [&](const Expr& j) {
      const Val one = Apply(code, ir::Op::kCast, DType::kI32, {row.Precedes(at(j), own)});
      code.Line(ranks.text, " += ", Spread(one, lanes), ";");
    });
    for (int i = 0; i < lanes; ++i) {
      const std::string own_rank = Lane(ranks, i).text;
      code.If(Predicate(own_rank + " < " + code.Int(code.Size(ordering.count))), [&] {
        place(emitter, index[0], number, own_rank, {Lane(own.key, i), Lane(own.position, i)});
      });
    }
  };
  const Expr rows = Product(ordering.rows);
  const Sweep sweep = {
      {rows * Min(ordering.count, 1), CeilDiv(entries, lanes)}, Layout::RowMajor(2), 1, 1, run};
  return SweepLaunch(task, "rank", sweep, rows * entries * run, rank);
}

MergeSort::MergeSort(Ordering ordering, const Expr& length, Expr run, Start start)
    : ordering_(std::move(ordering)),
      run_(std::move(run)),
      start_(start),
      runs_(CeilDiv(length, run_)),
      kept_(start == Start::kHeaps ? ordering_.count : Min(ordering_.count, run_)),
      slots_(ordering_.count == length
                 ? length
                 : FloorDiv(length, run_) * kept_ + Min(Mod(length, run_), kept_)) {}

MergeSort MergeSort::OfRankedRuns(const Ordering& ordering) {
  return {ordering, ordering.length, RankedRun(ordering), Start::kRanks};
}

MergeSort MergeSort::OfHeaps(const Ordering& ordering, const Expr& run) {
  return {ordering, ordering.length, run, Start::kHeaps};
}

MergeSort MergeSort::OfBest(const Ordering& ordering) {
  return {ordering, ordering.count, RankedRun(ordering), Start::kBest};
}

EntryList MergeSort::Side(Emitter& emitter, const Expr& side, const Expr& row,
                          const Expr& slot) const {
  Code& code = emitter.code();
  const Expr list = side * code.Size(Product(ordering_.rows)) + row;
  const Expr first = code.NameIndex("first", code.Int(list * code.Size(slots_) + slot), kInt64Max);
  return {code, emitter.Temporary(0), first * 2};
}

EntryList MergeSort::Result(Emitter& emitter, const Expr& row) const {
  return Side(emitter, emitter.code().Size(Mod(Doublings(runs_), 2)), row);
}

// A piece of a row's slots may have parts of several pairs of runs.
void MergeSort::MergePiece(Emitter& emitter, int64_t piece) const {
  Code& code = emitter.code();
  const Index item = code.WorkItem();
  const OrderedRow row(emitter, ordering_, item[0]);
  const Expr pass = code.Band();
  const EntryList from = Side(emitter, Mod(pass, 2), item[0]);
  const EntryList to = Side(emitter, 1 - Mod(pass, 2), item[0]);
  const auto name = [&](const std::string& text) { return IntConstant(code, text); };
  const std::string slots = name(code.Int(code.Size(slots_)));
  const std::string count = name(code.Int(code.Size(ordering_.count)));
  const std::string stride =
      name(Substitute("($0) << $1", code.Int(code.Size(kept_)), code.Int(pass)));
  const std::string begin = name(code.Int(item[1] * piece));
  const std::string end = name(Substitute("min($0 + $1, $2)", begin, piece, slots));
  const std::string pair = IntVariable(code, Substitute("$0 - $0 % ($1 + $1)", begin, stride));
  code.While(Predicate(pair + " < " + end), [&] {
    const auto run_from = [&](const std::string& first) {
      return Span{first,
                  name(Substitute("min($0 + min($1, $2), $3)", first, stride, count, slots))};
    };
    const Span left = run_from(pair);
    const Span right = run_from(name(Substitute("min($0 + $1, $2)", pair, stride, slots)));
    const Span own = {name(Substitute("max($0, $1)", begin, pair)),
                      name(Substitute("min($0, min($1 + $2, $3 + $4 - $5))", end, pair, count,
                                      left.end, right.end, right.begin))};
    code.If(Predicate(own.begin + " < " + own.end),
            [&] { Merge(row, from, to, left, right, own); });
    code.Line(Substitute("$0 += $1 + $1;", pair, stride));
  });
}

// They leave the sorted runs in side 0.
std::vector<Launch> MergeSort::FirstLaunches(const Task& task) const {
  const Expr rows = Product(ordering_.rows);
  const Expr elements = rows * ordering_.length;
  const auto by_heap = [*this](Emitter& emitter, const Index& at, const Cooperation&) {
    Code& code = emitter.code();
    const OrderedRow row(emitter, ordering_, at[0]);
    const Expr begin = at[1] * code.Size(run_);
    SortBestByHeap(row, begin, Min(begin + code.Size(run_), code.Size(ordering_.length)),
                   code.Size(kept_), Side(emitter, 0, at[0], at[1] * code.Size(kept_)));
  };
  if (start_ == Start::kHeaps) {
    const Sweep sweep = {{rows, runs_}, Layout::RowMajor(2), 1, 1, Min(run_, ordering_.length)};
    return {SweepLaunch(task, "heap", sweep, elements, by_heap)};
  }
  const auto place = [*this](Emitter& emitter, const Expr& row, const Expr& run,
                             const std::string& rank, const Entry& entry) {
    Side(emitter, 0, row, run * emitter.code().Size(kept_)).Put(rank, entry);
  };
  if (start_ == Start::kRanks) return {RankRuns(task, ordering_, place)};
  const auto bisect = [*this](Emitter& emitter) {
    Code& code = emitter.code();
    const Expr number = code.WorkItem()[0];
    const OrderedRow row(emitter, ordering_, number);
    FindBestByBisection(row, code.Size(ordering_.length), code.Size(ordering_.count), ordering_.key,
                        emitter.profile().wide_lanes, Side(emitter, 1, number));
  };
  const auto best = [*this](Emitter& emitter, const Expr& row, const Expr& number) {
    return Side(emitter, 1, row).At(number);
  };
  return {{"bisect", {{rows}, task.profile().work_group_size}, elements * 32, bisect},
          RankRuns(task, ordering_, place, best)};
}

Variant MergeSort::Launches(const Task& task) const {
  const Profile& profile = task.profile();
  const Expr rows = Product(ordering_.rows);
  const Expr sides = start_ == Start::kBest ? 2 : Min(runs_, 2);
  Variant variant = {FirstLaunches(task),
                     {.temporaries = {{ordering_.key, {sides * rows * slots_ * 2}}}}};
  for (Launch& launch : variant.launches) launch.output = 0;
  if (task.graph().facts().Proves(Le(runs_, 1))) return variant;
  const int64_t piece = std::max(profile.elements_per_item, kLeastPiece);
  variant.launches.push_back(
      {.name = "merge",
       .grid = {{rows, CeilDiv(slots_, piece)}, profile.work_group_size},
       .flops = rows * slots_ * 8,
       .write = [*this, piece](Emitter& emitter) { MergePiece(emitter, piece); },
       .output = 0,
       .repeats = Doublings(runs_)});
  return variant;
}

}  // namespace weft::compiler
