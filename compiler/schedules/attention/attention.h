// Attention with an online softmax, so that the scores are never stored. Each query keeps the
// greatest logit so far, the sum of the exponentials below it, and an accumulator of the values
// that those weigh. When the maximum rises, the sum and the accumulator are rescaled.
#pragma once

#include "weft/compiler/schedules/schedule.h"

namespace weft::compiler {

struct AttentionProblem {
  explicit AttentionProblem(const Task& task);

  Expr flops() const { return batches * queries * keys * (2 * (key_size + value_size)); }

  Attention nodes;
  // Graph expressions. Heads count as batches.
  Expr batches;
  Expr queries;
  Expr keys;
  // Of one head. A query has the size of a key.
  int64_t key_size = 0;
  int64_t value_size = 0;
  // Of the vectors that those are read in.
  int key_lanes = 1;
  int value_lanes = 1;
};

// The algorithms, each in the file of its name. The first three are for a few queries, as in
// decoding.
Launch QueryPerItem(const AttentionProblem& problem);
Launch KeysInGroup(const AttentionProblem& problem, int group_size);
Variant KeysInParts(const AttentionProblem& problem, int group_size);  // Beside KeysInGroup.
Launch QueriesInLanes(const AttentionProblem& problem, int lanes);
Launch QueriesInGroup(const AttentionProblem& problem, const Profile& profile);

}  // namespace weft::compiler
