#include "weft/compiler/schedules/ragged.h"

#include <algorithm>
#include <optional>

#include "weft/compiler/codegen/views.h"
#include "weft/ir/fold.h"
#include "weft/ir/op_kind.h"

namespace weft::compiler {
namespace {

using ir::NodeId;
using ir::Op;

constexpr int kDeepestConjunction = 4;

NodeId BehindViews(Emitter& emitter, NodeId id, Index& index) {
  const ir::Graph& graph = emitter.graph();
  for (; !emitter.IsLoaded(id) && IsSimpleView(graph[id].op); id = graph[id].operands[0])
    index = OperandIndex(emitter.code(), graph, graph[id], index);
  return id;
}

// What the first of `counters` must be below for `mask` to hold, if that depends on none of them.
std::optional<Val> Limit(Emitter& emitter, NodeId mask, Index index, const Index& counters,
                         int depth = 0) {
  mask = BehindViews(emitter, mask, index);
  const ir::Node& node = emitter.graph()[mask];
  if (emitter.IsLoaded(mask)) return std::nullopt;
  if (node.op == Op::kAnd && depth < kDeepestConjunction) {
    for (const NodeId operand : node.operands) {
      if (auto limit = Limit(emitter, operand, index, counters, depth + 1)) return limit;
    }
  }
  if (node.op != Op::kLt ||
      AsExpression(emitter.code(), emitter.graph(), node.operands[0], index) != counters[0])
    return std::nullopt;
  const NodeId limit = BehindViews(emitter, node.operands[1], index);
  for (const Expr& position : index) {
    const auto is_in = [&](const Expr& counter) { return position.Mentions(counter.name()); };
    if (emitter.code().Varies(position) || std::ranges::any_of(counters, is_in))
      return std::nullopt;
  }
  // One that the kernel computes may be a member of the group, which has no value yet.
  return emitter.IsLoaded(limit) ? std::optional(emitter.Emit(limit, index)) : std::nullopt;
}

}  // namespace

Expr LengthOfRow(Emitter& emitter, const ir::Node& reduce, Index index,
                 absl::Span<const int64_t> axes) {
  Code& code = emitter.code();
  const ir::Node& select = emitter.graph()[reduce.operands[0]];
  Expr full = code.Size(select.type.shape[axes[0]]);
  if (select.op != Op::kSelect || emitter.IsLoaded(reduce.operands[0]) ||
      UniformNumber(emitter.graph(), select.operands[2]) !=
          IdentityOf(Combiner(reduce.op), reduce.type.dtype).GetDouble(0))
    return full;
  Index counters;
  for (const int64_t axis : axes) counters.push_back(index[axis] = Expr::Symbol(code.Fresh("any")));
  const std::optional<Val> limit = Limit(emitter, select.operands[0], index, counters);
  if (!limit) return full;
  return code.NameIndex(
      "length", absl::StrCat("(int)clamp(", limit->text, ", 0L, (long)(", code.Int(full), "))"),
      full + 1);
}

}  // namespace weft::compiler
