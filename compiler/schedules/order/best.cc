#include "weft/compiler/schedules/order/best.h"

#include "absl/strings/substitute.h"
#include "weft/compiler/schedules/loops.h"
#include "weft/compiler/schedules/passes.h"

namespace weft::compiler {

using absl::Substitute;
using ir::Op;

// The heap has the best so far, with the worst of them on top. Few elements are better than that.
void SortBestByHeap(const OrderedRow& row, const Expr& begin, const Expr& end, const Expr& count,
                    const EntryList& list) {
  Code& code = row.code();
  const Expr filled = Min(begin + count, end);
  const Heap heap(row, list, Heap::Top::kLast);
  code.For("i", begin, filled, end,
           [&](const Expr& i) { list.Put(code.Int(i - begin), row.At(i)); });
  const std::string size = IntVariable(code, code.Int(filled - begin));
  heap.Build(size);
  const Val worst = Variable(code, list.At(0).key, 1);
  const auto is_better = [&](const Expr& i) {
    return Apply(code, Op::kLt, DType::kBool, {row.At(i).key, worst});
  };
  row.Sift(filled, end, is_better, [&](const Expr& i) {
    code.If(Predicate(is_better(i).text), [&] {
      heap.Sink(row.At(i), "0", size);
      Assign(code, worst, list.At(0).key);
    });
  });
  code.While(Predicate(size + " > 1"), [&] {
    code.Line("--", size, ";");
    const Entry moved = list.Get(size);
    list.Put(size, list.At(0));
    heap.Sink(moved, "0", size);
  });
}

// The last key to be taken is the greatest that has fewer than `count` below it.
void FindBestByBisection(const OrderedRow& row, const Expr& length, const Expr& count, DType key,
                         int lanes, const EntryList& list) {
  Code& code = row.code();
  const int bits = 8 * SizeOf(key);
  const std::string type = RegisterType(key);
  const Val last = Variable(code, {bits == 64 ? "LONG_MIN" : "INT_MIN", key}, 1);
  const std::string below = IntVariable(code, "0");
  code.ForRolled("bit", bits, [&](const Expr& bit) {
    const Val trial =
        Let(code, key, 1,
            Substitute("$0 ^ ($1)((u$1)0x1 << ($2))", last.text, type, code.Int(bits - 1 - bit)));
    const Val zero = Literal(DType::kI32, 0);
    const Val in_vectors = Variable(code, zero, lanes);
    const Val alone = Variable(code, zero, 1);
    ForEachVector(code, length, lanes, {}, [&](const Expr& i) {
      const Val is_below = Apply(code, Op::kLt, DType::kBool, {row.At(i).key, trial});
      const Val one = Apply(code, Op::kCast, DType::kI32, {is_below});
      code.Line((code.lanes() > 1 ? in_vectors : alone).text, " += ", Spread(one, code.lanes()),
                ";");
    });
    const std::string total =
        IntConstant(code, FoldLanes(code, Op::kAdd, in_vectors).text + " + " + alone.text);
    code.If(Predicate(total + " < " + code.Int(count)), [&] {
      Assign(code, last, trial);
      code.Line(below, " = ", total, ";");
    });
  });
  const std::string ties = IntVariable(code, code.Int(count) + " - " + below);
  const std::string size = IntVariable(code, "0");
  const auto may_be_taken = [&](const Expr& i) {
    return Apply(code, Op::kLe, DType::kBool, {row.At(i).key, last});
  };
  row.Sift(0, length, may_be_taken, [&](const Expr& i) {
    const Entry entry = row.At(i);
    code.If(
        Predicate(Substitute("$0 < $1 || ($0 == $1 && $2-- > 0)", entry.key.text, last.text, ties)),
        [&] { list.Put(size + "++", entry); });
  });
}

}  // namespace weft::compiler
