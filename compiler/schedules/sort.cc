// A work-item takes a row. It keeps the positions of the best elements so far as a heap in the
// result, with the worst of them on top, and at the end takes the heap apart from the back.
#include "weft/compiler/schedules/loops.h"
#include "weft/compiler/schedules/schedules.h"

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
    const std::string first = code_.Int(code_.For("i", count_));
    Put(first, first);
    code_.Close();

    const std::string parent =
        code_.Int(FloorDiv(count_, 2) - 1 - code_.For("i", FloorDiv(count_, 2)));
    Sink(Get(parent), parent, count);
    code_.Close();

    const std::string next = code_.Int(code_.For("i", count_, length_, length_));
    code_.If(Precedes(next, Get("0")));
    Sink(next, "0", count);
    code_.Close();
    code_.Close();

    const std::string last = code_.Int(count_ - 1 - code_.For("i", count_ - 1));
    const std::string moved = Get(last);
    Put(last, Get("0"));
    Sink(moved, "0", last);
    code_.Close();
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

  std::string Precedes(const std::string& i, const std::string& j) {
    std::string a = emitter_.Emit(node_.operands[0], At(i, length_)).text;
    std::string b = emitter_.Emit(node_.operands[0], At(j, length_)).text;
    if (node_.ints("descending")[0] != 0) std::swap(a, b);
    const auto less = [](const std::string& x, const std::string& y) {
      return absl::StrCat("(", x, " < ", y, " || (", x, " == ", x, " && ", y, " != ", y, "))");
    };
    return absl::StrCat(less(a, b), " || (!", less(b, a), " && ", i, " < ", j, ")");
  }

  // Puts `position` at `slot` or below it, in a heap of `size`.
  void Sink(const std::string& position, const std::string& slot, const std::string& size) {
    const std::string hole = Variable(code_, {slot, DType::kI32}, 1).text;
    code_.While(absl::StrCat(hole, " < (", size, ") / 2"));
    const std::string child = Variable(code_, {"2 * " + hole + " + 1", DType::kI32}, 1).text;
    code_.If(absl::StrCat(child, " + 1 < ", size));
    const std::string left = Get(child);
    const std::string right_is_worse = Precedes(left, Get(child + " + 1"));
    code_.Line("if (", right_is_worse, ") ++", child, ";");
    code_.Close();
    const std::string worse = Get(child);
    const std::string settled = Precedes(worse, position);
    code_.Line("if (", settled, ") break;");
    Put(hole, worse);
    code_.Line(hole, " = ", child, ";");
    code_.Close();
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

Expr ScheduleSort(Emitter& emitter) {
  const ir::Shape& full = emitter.graph()[emitter.anchor().operands[0]].type.shape;
  ir::Shape rows = emitter.anchor().type.shape;
  rows.back() = Min(rows.back(), 1);
  const Sweep sweep = {rows, Layout::RowMajor(static_cast<int>(rows.size())), -1, 1,
                       full.back() * 8};
  ForEachElement(emitter, sweep, [&](const Index& row) { RowSort(emitter, row).Run(); });
  return Product(full);
}

}  // namespace weft::compiler
