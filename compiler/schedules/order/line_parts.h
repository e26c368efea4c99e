// Lets many work-items share the lines of a scan. A line is cut into parts, whose totals one launch
// stores, and another the totals of each 128 of those. A work-item can then start at any part.
#pragma once

#include <functional>
#include <string>

#include "weft/compiler/schedules/schedule.h"
#include "weft/compiler/schedules/sweep.h"

namespace weft::compiler {

class LineParts {
 public:
  // What is folded: the anchor's operand along `axis`, cast to `dtype`.
  struct Fold {
    int axis = 0;
    ir::Op combiner = ir::Op::kAdd;
    DType dtype = DType::kF32;
    int lanes = 1;             // The most lines that a work-item takes side by side.
    bool needs_whole = false;  // Whether Before is also asked for the total of all parts.
  };

  // What comes before a part. `groups` op (`parts` op its own running total) has the same rounding
  // at the end of one part as at the start of the next, so sums of positive floats never fall.
  struct Carry {
    Val groups;
    Val parts;
  };

  LineParts(const Task& task, const Fold& fold);

  // Of a line. It is 1 where the lines are short, or enough to fill the device.
  const Expr& count() const { return sweep_.shape[fold_.axis]; }
  // The launches for the totals, and one that calls `visit` with the number of each part in the
  // place of the axis. Its lanes are those of neighbouring lines.
  Schedule Around(const Task& task, const std::string& name, Visit visit) const;

  // These take such an index. The first two give positions along the axis.
  Expr Begin(Code& code, const Index& part) const;
  Expr End(Code& code, const Index& part) const;
  Carry Before(Emitter& emitter, const Index& part) const;
  // Calls `each` with the index of each of the part's elements, and their total so far.
  Val Scan(Emitter& emitter, Index part,
           absl::FunctionRef<void(const Index&, const Val&)> each) const;

 private:
  Val FoldStored(Emitter& emitter, int temporary, Index index, const Expr& begin,
                 const Expr& end) const;
  Val Start(Code& code) const;

  Fold fold_;
  Sweep sweep_;
  Expr length_;
  Expr span_;    // Of a part.
  Expr totals_;  // Of a line.
  Expr groups_;
};

}  // namespace weft::compiler
