// The text form of a graph:
//
//     func(%x: f32[n, 4]) {
//       require n <= 512 "too long"
//       %w: f32[4, 2] = const [1, 2, 3, 4, 5, 6, 7, 8]
//       %t = transpose(%x) {perm = [1, 0]}
//       %y: f32[n, 2] = matmul(%x, %w)
//       return y = %y, %t
//     }
//
// Sources and casts need their type; elsewhere it is optional, and checked. A constant with one
// value is filled with it, and `const random` has seeded values, for tests and examples. An output
// without a name is "output<position>". An input `%n: symbol` gives the symbol n its value. A
// control op is followed by `binds [names]`, and then by a `func` for each body.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "weft/ir/graph.h"

namespace weft::ir {

// Nodes other than inputs are numbered, so graphs that differ only in names print the same. A
// constant with more than `max_elements` is elided, and then the text does not parse.
std::string ToString(const Graph& graph, int64_t max_elements = INT64_MAX);

// The result has been verified.
absl::StatusOr<Graph> ParseGraph(absl::string_view text);

}  // namespace weft::ir
