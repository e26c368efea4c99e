// How one work-item finds the first few of many elements.
#pragma once

#include "weft/compiler/schedules/order/entries.h"

namespace weft::compiler {

// These take kernel expressions, and a `count` of at least 1.

// Puts the first `count` of [begin, end) in `list`, in order. It is quick if they are very few.
void SortBestByHeap(const OrderedRow& row, const Expr& begin, const Expr& end, const Expr& count,
                    const EntryList& list);
// Puts the first `count` of a row of `length` in `list`, as they lie in the row. It passes over the
// row once for each bit of a key, in vectors of `lanes`.
void FindBestByBisection(const OrderedRow& row, const Expr& length, const Expr& count, DType key,
                         int lanes, const EntryList& list);

}  // namespace weft::compiler
