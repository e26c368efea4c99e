// Orders rows in several launches. The first cuts each row into runs and sorts them, keeping only
// the first `count` of each. Every later one merges pairs of runs, and again keeps `count`.
#pragma once

#include "weft/compiler/schedules/order/entries.h"
#include "weft/compiler/schedules/schedule.h"

namespace weft::compiler {

// Rows up to this long are one run, which RankRuns sorts.
int64_t RankedRun(const Ordering& ordering);
using EntrySource = std::function<Entry(Emitter&, const Expr& row, const Expr& number)>;
using PlaceRanked = std::function<void(Emitter&, const Expr& row, const Expr& run,
                                       const std::string& rank, const Entry& entry)>;
// Gives `place` the rank within its run of each entry that is among the first `count` there. With a
// `source`, a row has only the `count` entries which that gives.
Launch RankRuns(const Task& task, const Ordering& ordering, const PlaceRanked& place,
                const EntrySource& source = nullptr);

class MergeSort {
 public:
  // Its runs are short, and sorted by RankRuns.
  static MergeSort OfRankedRuns(const Ordering& ordering);
  // Its runs are long, and each passes through a heap of `count`, which is at most `run`.
  static MergeSort OfHeaps(const Ordering& ordering, const Expr& run);

  // A work-item first finds a row's `count` best, and only those are sorted.
  static MergeSort OfBest(const Ordering& ordering);

  // Its temporary is the variant's first. The caller adds a launch that reads the result.
  Variant Launches(const Task& task) const;
  // The first `count` entries of a row, after those.
  EntryList Result(Emitter& emitter, const Expr& row) const;

 private:
  enum class Start : uint8_t { kRanks, kHeaps, kBest };

  MergeSort(Ordering ordering, const Expr& length, Expr run, Start start);
  std::vector<Launch> FirstLaunches(const Task& task) const;

  // Each pass reads one side of the temporary, and writes the other.
  EntryList Side(Emitter& emitter, const Expr& side, const Expr& row, const Expr& slot = 0) const;
  void MergePiece(Emitter& emitter, int64_t piece) const;

  Ordering ordering_;
  Expr run_;  // In elements.
  Start start_;
  Expr runs_;   // Of a row.
  Expr kept_;   // Entries of a whole run. A merged one starts where its first part did.
  Expr slots_;  // Of a row.
};

}  // namespace weft::compiler
