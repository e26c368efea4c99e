#include "weft/compiler/schedules/order/entries.h"

#include "absl/strings/substitute.h"
#include "weft/compiler/codegen/choices.h"
#include "weft/compiler/schedules/loops.h"
#include "weft/compiler/schedules/passes.h"

namespace weft::compiler {

using ir::Op;

Ordering::Ordering(const Task& task, int operand, bool descending)
    : node(task.anchor().operands[operand]),
      descending(descending),
      tuples(task.anchor().attrs.contains("tuples")),
      key(SizeOf(task.operand(operand).type.dtype) == 8 ? DType::kI64 : DType::kI32),
      rows(task.anchor().type.shape.begin(), task.anchor().type.shape.end() - 1),
      length(task.operand(operand).type.shape[rows.size()]),
      count(task.anchor().type.shape.back()) {}

OrderedRow::OrderedRow(Emitter& emitter, const Ordering& ordering, const Expr& number)
    : emitter_(emitter),
      ordering_(ordering),
      row_(code().Unflatten(number, code().Sizes(ordering.rows))) {
  code().Hoist(row_);
}

Index OrderedRow::IndexOf(const Expr& position) const {
  Index index = row_;
  index.push_back(position);
  return index;
}

// A float's key is its magnitude's bits with its sign, so both zeros have one. So have all NaNs.
Val OrderedRow::Key(Val value) const {
  const DType dtype = ordering_.key;
  const bool wide = dtype == DType::kI64;
  const auto let = [&](const std::string& text) { return Let(code(), dtype, value.lanes, text); };
  const auto constant = [&](const char* text) { return Spread({text, dtype}, value.lanes); };
  const std::string greatest = constant(wide ? "LONG_MAX" : "INT_MAX");
  const bool is_real = IsFloat(value.dtype);
  const bool is_unsigned = KindOf(value.dtype) == 'u' && SizeOf(value.dtype) >= 4;
  value = Apply(code(), is_real || is_unsigned ? Op::kBitcast : Op::kCast, dtype, {value});
  if (is_unsigned) value = let(absl::StrCat(value.text, " ^ ~", greatest));
  if (is_real) {
    const Val magnitude = let(absl::StrCat(value.text, " & ", greatest));
    const Val key =
        let(absl::Substitute("$0 < $1 ? -$2 : $2", value.text, constant("0x0"), magnitude.text));
    value = let(absl::StrCat(magnitude.text, " > ",
                             constant(wide ? "0x7ff0000000000000L" : "0x7f800000"), " ? ", greatest,
                             " : ", key.text));
  }
  return ordering_.descending ? let("~" + value.text) : value;
}

Val OrderedRow::KeyInTuple(const Expr& position, const Expr& column) const {
  Index index = IndexOf(position);
  index.push_back(column);
  return Key(emitter_.Emit(ordering_.node, index));
}

Entry OrderedRow::At(const Expr& position) const {
  const Val number = Apply(code(), Op::kCast, ordering_.key, {EmitIota(code(), position)});
  if (!ordering_.tuples) return {Key(Value(position)), number};
  const Val key = Variable(code(), Literal(ordering_.key, 0), 1);
  code().If(code().AtMost(1, code().Size(emitter_.graph()[ordering_.node].type.shape.back())),
            [&] { Assign(code(), key, KeyInTuple(position, 0)); });
  return {key, number};
}

Val OrderedRow::Precedes(const Entry& a, const Entry& b, const Val& if_equal) const {
  const auto apply = [&](Op op, const Val& x, const Val& y) {
    return Apply(code(), op, DType::kBool, {x, y});
  };
  const Val same_key = apply(Op::kEq, a.key, b.key);
  Val by_rest = if_equal;
  if (ordering_.tuples) {
    by_rest = Variable(code(), if_equal, 1);
    code().If(Predicate(same_key.text), [&] {
      const Expr length = code().Size(ordering_.length);
      const Expr width = code().Size(emitter_.graph()[ordering_.node].type.shape.back());
      const Expr i = code().NameIndex("at", "(int)" + a.position.text, length);
      const Expr j = code().NameIndex("at", "(int)" + b.position.text, length);
      const Val decided = Variable(code(), Literal(DType::kBool, 0), 1);
      const std::string next = IntVariable(code(), "1");
      code().While(Predicate(absl::StrCat(next, " < ", code().Int(width), " && !", decided.text)),
                   [&] {
                     const Expr column = code().NameIndex("column", next, width);
                     const std::string x = KeyInTuple(i, column).text;
                     const std::string y = KeyInTuple(j, column).text;
                     code().Line(decided.text, " = ", x, " != ", y, ";");
                     code().Line(by_rest.text, " = ", decided.text, " ? ", x, " < ", y, " : ",
                                 by_rest.text, ";");
                     code().Line("++", next, ";");
                   });
    });
  }
  const Val is_less = apply(Op::kLt, a.key, b.key);
  return apply(Op::kOr, is_less, apply(Op::kAnd, same_key, by_rest));
}

Val OrderedRow::Precedes(const Entry& a, const Entry& b) const {
  return Precedes(a, b, Apply(code(), Op::kLt, DType::kBool, {a.position, b.position}));
}

void OrderedRow::Sift(const Expr& begin, const Expr& end,
                      absl::FunctionRef<Val(const Expr&)> may_matter,
                      Code::BlockOf<Expr> visit) const {
  const Expr length = code().Size(ordering_.length);
  const int lanes = LanesFor(length, emitter_.profile().wide_lanes);
  code().For("vector", 0, CeilDiv(end - begin, lanes), kInt64Max, [&](const Expr& vector) {
    const Expr first = code().NameIndex("first", code().Int(begin + vector * lanes), length);
    // A bit for each lane that is left to visit.
    const std::string bits = IntVariable(
        code(), absl::StrCat("(0x1 << (", code().Int(Min(end - first, lanes)), ")) - 0x1"));
    code().If(code().AtMost(first + lanes, end), [&] {
      code().InLanes(lanes, [&](const Expr& lane) {
        const Val matters = Apply(code(), Op::kCast, DType::kI32, {may_matter(first + lane)});
        const Val number = Apply(code(), Op::kCast, DType::kI32, {EmitIota(code(), lane)});
        const Val each = Let(code(), DType::kI32, lanes,
                             absl::StrCat(Spread(matters, lanes), " << ", number.text));
        code().Line(bits, " = ", FoldLanes(code(), Op::kOr, each).text, ";");
      });
    });
    code().While(Predicate(bits + " != 0"), [&] {
      visit(code().NameIndex(
          "i", absl::Substitute("$0 + popcount(~$1 & ($1 - 0x1))", code().Int(first), bits),
          length));
      code().Line(bits, " &= ", bits, " - 0x1;");
    });
  });
}

Entry EntryList::At(const Expr& slot) const {
  const Expr at = first_ + slot * 2;
  return {temporary_.Load({at}), temporary_.Load({at + 1})};
}

void EntryList::Put(const std::string& slot, const Entry& entry) const {
  const Expr at = first_ + code_.NameIndex("slot", slot, kInt64Max) * 2;
  temporary_.Store({at}, entry.key);
  temporary_.Store({at + 1}, entry.position);
}

std::string Heap::IsAbove(const Entry& a, const Entry& b) const {
  return (top_ == Top::kFirst ? row_.Precedes(a, b) : row_.Precedes(b, a)).text;
}

void Heap::Build(const std::string& size) const {
  Code& code = row_.code();
  const std::string parent = IntVariable(code, "(" + size + ") >> 1");
  code.While(Predicate(parent + " > 0"), [&] {
    code.Line("--", parent, ";");
    Sink(list_.Get(parent), parent, size);
  });
}

void Heap::Sink(const Entry& entry, const std::string& slot, const std::string& size) const {
  Code& code = row_.code();
  const std::string hole = IntVariable(code, slot);
  code.While(Predicate(absl::StrCat(hole, " < (", size, ") >> 1")), [&] {
    const std::string left = IntConstant(code, "2 * " + hole + " + 1");
    const Entry right = list_.Get(absl::Substitute("min($0 + 1, $1 - 1)", left, size));
    const std::string child = IntConstant(code, left + " + " + IsAbove(right, list_.Get(left)));
    const Entry higher = list_.Get(child);
    code.Line("if (!", IsAbove(higher, entry), ") break;");
    list_.Put(hole, higher);
    code.Line(hole, " = ", child, ";");
  });
  list_.Put(hole, entry);
}

}  // namespace weft::compiler
