// Gives the quantised weights of matrix products the one form that their fast kernels read.
#pragma once

#include "absl/status/statusor.h"
#include "weft/ir/graph.h"

namespace weft::compiler {

// That form is the transpose of dequantise(words, scales, zeros): a row of unsigned fields of 4 or
// 8 bits for each column, in 32-bit words, with whole blocks along the sum. A table that shares
// such weights gets the same words. Products of 8-bit integers take the form too. Without
// `may_round`, no activation is rounded to a byte.
absl::StatusOr<ir::Graph> PackWeightsInWords(ir::Graph graph, bool may_round);

}  // namespace weft::compiler
