// Works out, at compile time, the value of a node whose operands are known.
#pragma once

#include <optional>
#include <vector>

#include "weft/ir/graph.h"

namespace weft::ir {

// The most elements that a tensor of expressions may have.
inline constexpr int64_t kMaxShapeElements = 64;

// Whether a constant of this type is taken for quantised weights: many 8-bit integers.
bool IsQuantised(const Type& type);

// The value of a constant, or of a broadcast of one, with at most `max_elements`.
std::optional<HostTensor> ConstantValue(const Graph& graph, NodeId id, int64_t max_elements);
// The one value of a constant whose elements are all the same, seen through views, as a scalar.
std::optional<HostTensor> UniformValue(const Graph& graph, NodeId id);
// The same, as a number.
std::optional<double> UniformNumber(const Graph& graph, NodeId id);
// The elements of a small integer or bool tensor that depends on dims alone.
std::optional<std::vector<Expr>> SymbolicValue(const Graph& graph, NodeId id);

// These return a source node that can stand for node `id`.
//
// A constant is never larger than those it is made from, unless it is small: broadcasts and ranges
// cost nothing in a kernel. A node that fails, as a gather out of range does, is left to fail at
// run time.
std::optional<Node> FoldConstant(const Graph& graph, NodeId id, int64_t max_elements = INT64_MAX);
std::optional<Node> FoldShape(const Graph& graph, NodeId id);

}  // namespace weft::ir
