// The positions of a row's first `count` elements in order. A work-item takes a row. It keeps the
// best so far as a heap in the result, with the worst of them on top:
//
//     for (int i = 0; i < count; ++i) y[i] = i;
//     for (int i = count / 2 - 1; i >= 0; --i) sink(y[i], i, count);
//     for (int i = count; i < length; ++i)
//       if (precedes(i, y[0])) sink(i, 0, count);
//     for (int last = count - 1; last > 0; --last) {
//       const int moved = y[last];
//       y[last] = y[0];
//       sink(moved, 0, last);
//     }
#include "weft/compiler/schedules/schedules.h"
#include "weft/compiler/schedules/sweep.h"

namespace weft::compiler {
namespace {

// Positions are the text of `int` expressions.
class RowSort {
 public:
  RowSort(Emitter& emitter, Index row)
      : emitter_(emitter),
        code_(emitter.code()),
        node_(emitter.anchor()),
        row_(std::move(row)),
        count_(code_.Size(node_.type.shape.back())),
        length_(code_.Size(emitter.graph()[node_.operands[0]].type.shape.back())) {}

  void Run() {
    const std::string count = code_.Int(count_);
    code_.For("i", count_, [&](const Expr& i) {
      const std::string first = code_.Int(i);
      Put(first, first);
    });
    code_.For("i", FloorDiv(count_, 2), [&](const Expr& i) {
      const std::string parent = code_.Int(FloorDiv(count_, 2) - 1 - i);
      Sink(Get(parent), parent, count);
    });
    code_.For("i", count_, length_, length_, [&](const Expr& i) {
      const std::string next = code_.Int(i);
      code_.If(Precedes(next, Get("0")), [&] { Sink(next, "0", count); });
    });
    code_.For("i", count_ - 1, [&](const Expr& i) {
      const std::string last = code_.Int(count_ - 1 - i);
      const std::string moved = Get(last);
      Put(last, Get("0"));
      Sink(moved, "0", last);
    });
  }

 private:
  Index At(const std::string& position, const Expr& extent) {
    Index index = row_;
    index.back() = code_.NameIndex("at", position, extent);
    return index;
  }
  std::string Get(const std::string& slot) {
    return Let(code_, DType::kI32, 1, "(int)" + emitter_.Root().Load(At(slot, count_)).text).text;
  }
  void Put(const std::string& slot, const std::string& position) {
    emitter_.Root().Store(At(slot, count_), {position, DType::kI64});
  }

  Predicate Precedes(const std::string& i, const std::string& j) {
    std::string a = emitter_.Emit(node_.operands[0], At(i, length_)).text;
    std::string b = emitter_.Emit(node_.operands[0], At(j, length_)).text;
    if (node_.ints("descending")[0] != 0) std::swap(a, b);
    const auto less = [](const std::string& x, const std::string& y) {
      return absl::StrCat("(", x, " < ", y, " || (", x, " == ", x, " && ", y, " != ", y, "))");
    };
    return Predicate(absl::StrCat(less(a, b), " || (!", less(b, a), " && ", i, " < ", j, ")"));
  }

  // Puts `position` at `slot` or below it, in a heap of `size`.
  void Sink(const std::string& position, const std::string& slot, const std::string& size) {
    const std::string hole = Variable(code_, {slot, DType::kI32}, 1).text;
    code_.While(Predicate(absl::StrCat(hole, " < (", size, ") / 2")), [&] {
      const std::string child = Variable(code_, {"2 * " + hole + " + 1", DType::kI32}, 1).text;
      code_.If(Predicate(absl::StrCat(child, " + 1 < ", size)), [&] {
        const std::string left = Get(child);
        const Predicate right_is_worse = Precedes(left, Get(child + " + 1"));
        code_.Line("if (", right_is_worse.text(), ") ++", child, ";");
      });
      const std::string worse = Get(child);
      const Predicate settled = Precedes(worse, position);
      code_.Line("if (", settled.text(), ") break;");
      Put(hole, worse);
      code_.Line(hole, " = ", child, ";");
    });
    Put(hole, position);
  }

  Emitter& emitter_;
  Code& code_;
  const ir::Node& node_;
  Index row_;
  Expr count_;
  Expr length_;
};

}  // namespace

Schedule ScheduleSort(const Task& task) {
  const ir::Shape& full = task.operand(0).type.shape;
  ir::Shape rows = task.anchor().type.shape;
  rows.back() = Min(rows.back(), 1);
  const Sweep sweep = {rows, Layout::RowMajor(static_cast<int>(rows.size())), -1, 1,
                       full.back() * 8};
  const auto sort = [](Emitter& emitter, Index row, const Cooperation&) {
    RowSort(emitter, std::move(row)).Run();
  };
  return OneLaunch(SweepLaunch(task, "sort", sweep, Product(full), sort), AccessPattern::kNoAxis);
}

}  // namespace weft::compiler
