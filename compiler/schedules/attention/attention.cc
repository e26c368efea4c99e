#include "weft/compiler/schedules/attention/attention.h"

#include "weft/compiler/schedules/loops.h"
#include "weft/compiler/schedules/schedules.h"

namespace weft::compiler {

AttentionProblem::AttentionProblem(const Task& task)
    : nodes(task.group().attention.value_or(Attention())) {
  const absl::Span<const Expr> shape = task.anchor().type.shape;
  const ir::Node& scores = task.graph()[nodes.scores];
  batches = Product(shape.first(shape.size() - 2));
  queries = shape[shape.size() - 2];
  keys = scores.type.shape.back();
  key_size = task.graph()[scores.operands[0]].type.shape.back().constant();
  value_size = shape.back().constant();
  key_lanes = LanesFor(key_size, task.profile().lanes);
  value_lanes =
      task.writes_texels() ? texture::kTexelLanes : LanesFor(value_size, task.profile().lanes);
}

Schedule ScheduleAttention(const Task& task) {
  const Profile& profile = task.profile();
  const AttentionProblem problem(task);
  const int group = profile.work_group_size;
  const Expr few = IsAtMost(task, problem.queries, profile.few_rows);
  const AccessPattern access = {task.anchor().type.rank() - 1};
  if (!profile.cooperative) {
    return {{{.launches = {QueriesInLanes(problem, profile.lanes)}, .runs = 1 - few},
             {.launches = {QueryPerItem(problem)}, .runs = few}},
            access};
  }
  // Up to here, a second launch would cost more than it saves.
  const Expr is_short = IsAtMost(task, problem.keys, 256);
  Variant in_parts = KeysInParts(problem, group);
  in_parts.runs = few * (1 - is_short);
  return {{{.launches = {QueriesInGroup(problem, profile)}, .runs = 1 - few},
           {.launches = {KeysInGroup(problem, group)}, .runs = few * is_short},
           in_parts},
          access};
}

}  // namespace weft::compiler
