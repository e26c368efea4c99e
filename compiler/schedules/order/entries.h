// How kernels order a row's elements. Each has an integer key, so that one comparison serves every
// dtype and both directions, and an entry is a key with its element's position.
#pragma once

#include <string>

#include "absl/functional/function_ref.h"
#include "weft/compiler/codegen/emitter.h"

namespace weft::compiler {

// The first `count` elements of each row of an operand, in order.
struct Ordering {
  // Of the anchor's operand number `operand`, with the rows and the count of its result.
  Ordering(const Task& task, int operand, bool descending);

  ir::NodeId node;
  bool descending;
  bool tuples;  // An element is all of the operand's last axis.
  DType key;    // Of 32 or 64 bits, and signed.
  ir::Shape rows;
  Expr length;
  Expr count;
};

struct Entry {
  Val key;
  Val position;
};

// One row, within a kernel. Positions may vary by lane, unless its elements are tuples.
class OrderedRow {
 public:
  // `number` counts all rows.
  OrderedRow(Emitter& emitter, const Ordering& ordering, const Expr& number);

  Code& code() const { return emitter_.code(); }
  Index IndexOf(const Expr& position) const;
  Val Value(const Expr& position) const { return emitter_.Emit(ordering_.node, IndexOf(position)); }
  Entry At(const Expr& position) const;
  // Whether `a` comes first. Of equal elements, that is `if_equal`, or else the earlier one does.
  Val Precedes(const Entry& a, const Entry& b, const Val& if_equal) const;
  Val Precedes(const Entry& a, const Entry& b) const;

  // Visits [begin, end) in order, but asks `may_matter` of whole vectors first, and skips the lanes
  // where that is false.
  void Sift(const Expr& begin, const Expr& end, absl::FunctionRef<Val(const Expr&)> may_matter,
            Code::BlockOf<Expr> visit) const;

 private:
  Val Key(Val value) const;
  Val KeyInTuple(const Expr& position, const Expr& column) const;

  Emitter& emitter_;
  const Ordering& ordering_;
  Index row_;
};

// Entries in a flat temporary of the keys' dtype, from its element `first` on. Each takes two.
// Slots are the text of `int` expressions.
class EntryList {
 public:
  EntryList(Code& code, Accessor temporary, Expr first)
      : code_(code), temporary_(std::move(temporary)), first_(std::move(first)) {}

  Entry At(const Expr& slot) const;  // It may vary by lane.
  Entry Get(const std::string& slot) const { return At(code_.NameIndex("slot", slot, kInt64Max)); }
  void Put(const std::string& slot, const Entry& entry) const;

 private:
  Code& code_;
  Accessor temporary_;
  Expr first_;
};

// A binary heap in a list's first slots.
class Heap {
 public:
  enum class Top : uint8_t { kFirst, kLast };  // Which entry, in the row's order.

  Heap(const OrderedRow& row, const EntryList& list, Top top) : row_(row), list_(list), top_(top) {}

  // Makes one of `size` entries in any order.
  void Build(const std::string& size) const;
  // Drops the entry at `slot`, and puts `entry` there or below it.
  void Sink(const Entry& entry, const std::string& slot, const std::string& size) const;

 private:
  std::string IsAbove(const Entry& a, const Entry& b) const;

  const OrderedRow& row_;
  const EntryList& list_;
  Top top_;
};

}  // namespace weft::compiler
