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
  const Variant for_many = {
      .launches = {profile.cooperative ? QueriesInGroup(problem, group)
                                       : QueriesInLanes(problem, profile.lanes)},
      .runs = 1 - few};
  const Variant for_few = {
      .launches = {profile.cooperative ? QueryPerGroup(problem, group) : QueryPerItem(problem)},
      .runs = few};
  return {{for_many, for_few}, {task.anchor().type.rank() - 1}};
}

}  // namespace weft::compiler
