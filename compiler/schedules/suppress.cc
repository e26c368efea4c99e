// Non-maximum suppression, with no part for the host. On a CPU a work-item takes a class. It puts
// the scores that pass in a heap, and tests the best against the kept boxes, a vector at a time:
//
//     while (size > 0 && kept < count) {
//       const box b = boxes[pop(heap)];
//       bool hidden = false;
//       for (int i = 0; i < kept && !hidden; i += 8) hidden = any(iou(b, keep[i + lane]) >
//       overlap); if (!hidden) keep[kept++] = b;
//     }
//
// On a GPU the scores are sorted first. A work-group then takes a class, with a box for each item:
//
//     for (int first = 0; first < length; first += 64) {
//       ...drop this item's box if a kept one hides it...
//       hiders[id] = a bit for each earlier item whose box is left, and would hide this one;
//       for (int j = 0; j < 64; ++j)
//         if (is_left[j] && (hiders[j] & chosen) == 0) chosen |= 1ul << j;
//       if (chosen >> id & 1) y[kept + popcount(chosen & below_id)] = position;
//       kept += popcount(chosen);
//     }
#include <algorithm>
#include <array>

#include "absl/strings/substitute.h"
#include "weft/compiler/codegen/choices.h"
#include "weft/compiler/codegen/scratch.h"
#include "weft/compiler/schedules/order/merge_sort.h"
#include "weft/compiler/schedules/passes.h"
#include "weft/compiler/schedules/schedules.h"
#include "weft/compiler/schedules/sweep.h"

namespace weft::compiler {
namespace {

using absl::Substitute;
using ir::Op;
using Box = std::array<Val, 4>;

// The boxes and the scores of one class, within a kernel.
class Candidates {
 public:
  Candidates(Emitter& emitter, const Ordering& ordering, const Expr& number)
      : emitter_(emitter),
        code_(emitter.code()),
        row_(emitter, ordering, number),
        length_(code_.Size(ordering.length)),
        overlap_(emitter.Emit(emitter.anchor().operands[2], {})) {
    if (emitter.anchor().operands.size() > 3)
      least_ = emitter.Emit(emitter.anchor().operands[3], {});
  }

  const OrderedRow& row() const { return row_; }
  Expr Position(const std::string& text) const { return code_.NameIndex("at", text, length_); }

  Val Passes(const Expr& position) const {
    const Val score = row_.Value(position);
    return Apply(code_, least_ ? Op::kLt : Op::kEq, DType::kBool, {least_.value_or(score), score});
  }

  Box At(const Expr& position) const {
    Box box;
    for (int i = 0; i < 4; ++i)
      box[i] = emitter_.Emit(emitter_.anchor().operands[0], {row_.IndexOf(0)[0], position, i});
    return box;
  }

  Val Overlap(const Box& a, const Box& b) const {
    const auto apply = [&](Op op, const Val& x, const Val& y) {
      return Apply(code_, op, DType::kF32, {x, y}, /*exact=*/true);
    };
    const auto area = [&](const Box& box) {
      const Val height = apply(Op::kSub, box[2], box[0]);
      return apply(Op::kMul, height, apply(Op::kSub, box[3], box[1]));
    };
    const auto common = [&](int axis) {
      const Val low = apply(Op::kMax, a[axis], b[axis]);
      const Val high = apply(Op::kMin, a[axis + 2], b[axis + 2]);
      return apply(Op::kMax, apply(Op::kSub, high, low), Literal(DType::kF32, 0));
    };
    const Val height = common(0);
    const Val intersection = apply(Op::kMul, height, common(1));
    const Val own = area(a);
    const Val either = apply(Op::kSub, apply(Op::kAdd, own, area(b)), intersection);
    return Apply(code_, Op::kLt, DType::kBool, {overlap_, apply(Op::kDiv, intersection, either)});
  }

 private:
  Emitter& emitter_;
  Code& code_;
  OrderedRow row_;
  Expr length_;
  Val overlap_;
  std::optional<Val> least_;
};

// A class's part of the temporary on a CPU: how many boxes it has kept, five planes with their
// coordinates and their positions, and the heap.
struct Workspace {
  static constexpr int kPositions = 4;
  static constexpr int kHeap = 5;

  Expr Size() const { return 1 + plane * kHeap + ordering.length * 2; }
  Expr Count(Code& code, const Expr& row) const { return row * code.Size(Size()); }
  Expr Plane(Code& code, const Expr& row, int number) const {
    return Count(code, row) + 1 + code.Size(plane) * number;
  }

  Ordering ordering;
  int lanes = 1;
  Expr plane;  // Whole vectors.
};

void SuppressAlone(Emitter& emitter, const Workspace& space, const Expr& row) {
  Code& code = emitter.code();
  const Candidates candidates(emitter, space.ordering, row);
  const Accessor words = emitter.Temporary(0);
  const EntryList list(code, words, space.Plane(code, row, Workspace::kHeap));
  const Heap heap(candidates.row(), list, Heap::Top::kFirst);
  const std::string size = IntVariable(code, "0");
  const auto passes = [&](const Expr& i) { return candidates.Passes(i); };
  candidates.row().Sift(0, code.Size(space.ordering.length), passes, [&](const Expr& i) {
    list.Put(size, candidates.row().At(i));
    code.Line(size, " += ", passes(i).text, ";");
  });
  heap.Build(size);

  const Val kept = Variable(code, Literal(DType::kI32, 0), 1);
  const std::string count = code.Int(code.Size(space.ordering.count));
  code.While(Predicate(Substitute("$0 > 0 && $1 < $2", size, kept.text, count)), [&] {
    const Val best = list.Get("0").position;
    code.Line("--", size, ";");
    heap.Sink(list.Get(size), "0", size);
    const Box box = candidates.At(candidates.Position(best.text));
    const Val hidden = Variable(code, Literal(DType::kBool, 0), 1);
    const std::string next = IntVariable(code, "0");
    code.While(Predicate(Substitute("$0 < $1 && !$2", next, kept.text, hidden.text)), [&] {
      const Expr first = code.NameIndex("first", next, kInt64Max);
      code.InLanes(space.lanes, [&](const Expr& lane) {
        Box others;
        for (int i = 0; i < 4; ++i) {
          others[i] = Apply(code, Op::kBitcast, DType::kF32,
                            {words.Load({space.Plane(code, row, i) + first + lane})});
        }
        const Val slots = Apply(code, Op::kCast, DType::kI32, {EmitIota(code, first + lane)});
        const Val is_kept = Apply(code, Op::kLt, DType::kBool, {slots, kept});
        const Val hides =
            Apply(code, Op::kAnd, DType::kBool, {is_kept, candidates.Overlap(box, others)});
        Assign(code, hidden, FoldLanes(code, Op::kOr, hides));
      });
      code.Line(next, " += ", space.lanes, ";");
    });
    code.If(Predicate("!" + hidden.text), [&] {
      const Expr slot = code.NameIndex("slot", kept.text + "++", kInt64Max);
      for (int i = 0; i < Workspace::kHeap; ++i) {
        words.Store({space.Plane(code, row, i) + slot},
                    i < 4 ? Apply(code, Op::kBitcast, DType::kI32, {box[i]}) : best);
      }
    });
  });
  words.Store({space.Count(code, row)}, kept);
}

Variant ByHeaps(const Task& task, const Ordering& ordering) {
  const int lanes = task.profile().lanes;
  const Workspace space = {ordering, lanes, CeilDiv(ordering.count, lanes) * lanes};
  const Expr rows = Product(ordering.rows);
  const Launch suppress = {
      .name = "suppress",
      .grid = {{rows}, task.profile().work_group_size},
      .flops = rows * ordering.length * 8,
      .write = [=](Emitter& e) { SuppressAlone(e, space, e.code().WorkItem()[0]); },
      .output = 0};
  const auto copy = [=](Emitter& emitter, const Index& index, const Cooperation&) {
    Code& code = emitter.code();
    const Expr row = Code::Flatten({index[0], index[1]}, code.Sizes(ordering.rows));
    const Val kept = emitter.Temporary(0).Load({space.Count(code, row)});
    const Val position = Variable(code, Literal(DType::kI64, -1), 1);
    code.If(Predicate(code.Int(index[2]) + " < " + kept.text), [&] {
      Assign(code, position,
             emitter.Temporary(0).Load({space.Plane(code, row, Workspace::kPositions) + index[2]}));
    });
    emitter.Root().Store(index, position);
  };
  const Sweep sweep = {task.anchor().type.shape, Layout::RowMajor(3), 2};
  return {{suppress, SweepLaunch(task, "kept", sweep, 0, copy)},
          {.temporaries = {{DType::kI32, {rows * space.Size()}}}}};
}

// Of the boxes that `left` has for a work-group's items, or -1, a bit for each that is kept.
Val Choose(Code& code, const Candidates& candidates, const Cooperation& items, const Val& left,
           const Box& box) {
  const auto size = static_cast<int>(items.size);
  Scratch positions = Scratch::Local(code, DType::kI32, 1, size);
  Scratch hiders = Scratch::Local(code, DType::kU64, 1, size);
  positions.WriteAt(items.local_id, left);
  code.Barrier();
  const Val own = Variable(code, Literal(DType::kU64, 0), 1);
  code.If(Predicate(left.text + " >= 0"), [&] {
    code.For("j", 0, items.local_id, size, [&](const Expr& j) {
      const Val other = positions.ReadAt(j);
      code.If(Predicate(other.text + " >= 0"), [&] {
        const Val hides = candidates.Overlap(box, candidates.At(candidates.Position(other.text)));
        code.Line(own.text, " |= (ulong)", hides.text, " << ", code.Int(j), ";");
      });
    });
  });
  hiders.WriteAt(items.local_id, own);
  code.Barrier();
  Val chosen = Variable(code, Literal(DType::kU64, 0), 1);
  code.ForRolled("j", size, [&](const Expr& j) {
    const Val position = positions.ReadAt(j);
    code.Line(Substitute("$0 |= (ulong)($1 >= 0 && ($2 & $0) == 0) << $3;", chosen.text,
                         position.text, hiders.ReadAt(j).text, code.Int(j)));
  });
  return chosen;
}

void SuppressTogether(Emitter& emitter, const Ordering& ordering, const MergeSort& sort, int size) {
  Code& code = emitter.code();
  const Index item = code.WorkItem();
  const Expr& id = item[1];
  const Candidates candidates(emitter, ordering, item[0]);
  const EntryList sorted = sort.Result(emitter, item[0]);
  const Expr length = code.Size(ordering.length);
  const Expr most = code.Size(emitter.anchor().type.shape.back());
  const auto result = [&](const std::string& slot) {
    return candidates.row().IndexOf(code.NameIndex("slot", slot, most));
  };
  const std::string count = IntConstant(code, code.Int(most));
  const std::string kept = IntVariable(code, "0");
  // PoCL 3.1 miscompiles a loop with barriers that it can see to have one trip.
  const Expr blocks =
      code.NameIndex("blocks", code.Int(CeilDiv(length, size)) + " - min(items, 0)", kInt64Max);
  code.For("block", blocks, [&](const Expr& block) {
    const Expr rank = block * size + id;
    const Val best = sorted.Get(code.Int(Min(rank, length - 1))).position;
    const Expr at = candidates.Position(best.text);
    const Box box = candidates.At(at);
    const Predicate is_open = code.AtMost(rank, length - 1) && Predicate(kept + " < " + count) &&
                              Predicate(candidates.Passes(at).text);
    const Val left =
        Variable(code, {Substitute("$0 ? $1 : -1", is_open.text(), best.text), DType::kI32}, 1);
    const std::string next = IntVariable(code, "0");
    code.While(Predicate(Substitute("$0 >= 0 && $1 < $2", left.text, next, kept)), [&] {
      const Val other = emitter.Root().Load(result(next));
      const Box hider = candidates.At(candidates.Position("(int)" + other.text));
      code.Line(Substitute("$0 = $1 ? -1 : $0;", left.text, candidates.Overlap(box, hider).text));
      code.Line("++", next, ";");
    });
    const std::string chosen = Choose(code, candidates, {size, id}, left, box).text;
    const std::string bit = Let(code, DType::kU64, 1, "(ulong)0x1 << " + code.Int(id)).text;
    const std::string slot =
        IntConstant(code, Substitute("$0 + (int)popcount($1 & ($2 - 0x1))", kept, chosen, bit));
    code.If(Predicate(Substitute("($0 & $1) != 0 && $2 < $3", chosen, bit, slot, count)),
            [&] { emitter.Root().Store(result(slot), best); });
    code.Line(Substitute("$0 = min($0 + (int)popcount($1), $2);", kept, chosen, count));
    code.Barrier(/*global=*/true);
  });
  const std::string rest = IntVariable(code, kept + " + " + code.Int(id));
  code.While(Predicate(rest + " < " + count), [&] {
    emitter.Root().Store(result(rest), Literal(DType::kI64, -1));
    code.Line(rest, " += ", size, ";");
  });
}

Variant BySorting(const Task& task, Ordering ordering) {
  ordering.count = ordering.length;
  const MergeSort sort = MergeSort::OfRankedRuns(ordering);
  const int size = std::min(task.profile().work_group_size, 64);  // The bits of a ulong.
  const Expr rows = Product(ordering.rows) * Min(task.anchor().type.shape.back(), 1);
  Variant variant = sort.Launches(task);
  variant.launches.push_back(
      {"suppress", {{rows, size}, size}, rows * ordering.length * size, [=](Emitter& e) {
         SuppressTogether(e, ordering, sort, size);
       }});
  return variant;
}

}  // namespace

Schedule ScheduleSuppress(const Task& task) {
  const Ordering ordering(task, 1, /*descending=*/true);
  return {{task.profile().lockstep ? BySorting(task, ordering) : ByHeaps(task, ordering)}};
}

}  // namespace weft::compiler
