// Builds what is decided while a graph runs: sizes that depend on data, branches and loops.
#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "weft/ir/builder.h"

namespace weft::ir {

// The elements of a small integer or bool tensor of static shape, as expressions. What follows from
// dims and constants costs nothing. For the rest, a run waits for the device and binds new symbols.
std::vector<Expr> ReadValues(Value x);

// A new symbol for each value that is not simple, about which nothing is known.
std::vector<Expr> Let(Builder& builder, const std::vector<Expr>& values);

// A number that differs each time that it is reached. If `seeded` it is below 2^30, and every
// session gives the same ones; otherwise it is 62 random bits.
Expr Draw(Builder& builder, bool seeded = true);

// A body has a builder of its own, and reaches outer values through Builder::Use.
using Branch = absl::FunctionRef<std::vector<Value>(Builder& body)>;

// Takes `yes` unless `condition` is 0. A branch that cannot be built for these shapes becomes an
// error at run time, if it is taken.
std::vector<Value> If(Builder& builder, const Expr& condition, Branch yes, Branch no);

struct Trip {
  Expr again = 1;  // Or 0, to stop.
  std::vector<Value> carried;
  std::vector<Value> stacked;  // Each has the same shape in all trips.
};

// Makes up to `limit` trips, which are numbered from 0. Returns the last carried values, and then
// the stacked ones with a new first axis. `make_trip` is called again for as long as it finds more
// carried dims that change.
std::vector<Value> While(
    Builder& builder, const Expr& limit, const std::vector<Value>& initial,
    absl::FunctionRef<Trip(Builder& body, const Expr& trip, const std::vector<Value>& carried)>
        make_trip);

}  // namespace weft::ir
