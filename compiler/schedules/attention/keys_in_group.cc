// One query for each work-group, for decoding on a GPU. The group's items stand in rows. A row
// takes one key at a time, and its items lie along the head, so that they read neighbouring
// vectors.
//
//     for (int start = first key; start < end; start += 64) {
//       for (each key of the row) dots[key][column] = dot(q[column], k[start + key][column]);
//       logit = (the sum of dots[id]) * scale + mask[start + id];
//       ...raise max over the group's logits, and rescale sum and acc...
//       weights[id] = exp(logit - max);
//       for (each key of the row) acc += weights[key] * v[start + key][column];
//     }
//     y = (the column's acc, added up) / (the group's sums, added up);
//
// A group for each head would leave a GPU idle on a long cache. Then several groups take a part of
// the keys each, and store their acc, max and sum, which a second launch merges.
#include <algorithm>
#include <vector>

#include "weft/compiler/codegen/scratch.h"
#include "weft/compiler/schedules/attention/value_share.h"
#include "weft/compiler/schedules/loops.h"
#include "weft/symbolic/arithmetic.h"

namespace weft::compiler {

namespace {

using ir::Op;

constexpr int kMostVectors = 2;

struct Sums {
  Val max;
  Val sum;
  std::vector<Val> totals;
};

// Where a work-item stands.
struct Place {
  Expr query;
  Expr row;
  Expr column;
  Expr first_vector;
  Cooperation group;
};

// With `unroll`, a driver may have the loads of several keys under way at once.
void AddBlock(Head& head, const ValueShare& share, const Place& at, const Expr& start,
              const Sums& sums, bool unroll) {
  Code& code = head.code();
  const AttentionProblem& problem = head.problem();
  const Expr& id = at.group.local_id;
  const int stride = share.across + 1;  // Keeps neighbouring keys in different banks.
  Scratch dots = Scratch::Local(code, Head::kFloat, 1, share.items() * stride);
  const auto for_each_key = [&](Code::BlockOf<Expr> body) {
    unroll ? code.For("j", share.across, body) : code.ForRolled("j", share.across, body);
  };
  for_each_key([&](const Expr& j) {
    const Expr key = j * share.down + at.row;
    dots.WriteAt(key * stride + at.column,
                 head.Dot(head.Clamped("key", start + key, problem.keys), {share.across, at.column},
                          [&](const Expr& d) { return head.Query(at.query, d); }));
  });
  code.Barrier();
  const Val score = head.Zeros(1);
  code.For("j", share.across, [&](const Expr& j) {
    Assign(code, score, head.Do(Op::kAdd, {score, dots.ReadAt(id * stride + j)}));
  });
  const Val logit = head.IfKey(
      start + id, head.Logit(score, at.query, head.Clamped("key", start + id, problem.keys)));
  const Val own_max = Variable(code, sums.max, 1);
  head.Raise(own_max, logit);
  const Val max = FoldAcross(code, at.group, Op::kMax, own_max);
  const Val rescale = head.ExpBelow(sums.max, max);
  Assign(code, sums.max, max);
  head.Rescale(sums.sum, rescale);
  for (const Val& total : sums.totals) head.Rescale(total, rescale);

  Scratch weights = Scratch::Local(code, Head::kFloat, 1, share.items());
  weights.WriteAt(id, head.AddWeight(logit, max, sums.sum));
  code.Barrier();
  for_each_key([&](const Expr& j) {
    const Val weight = weights.ReadAt(j * share.down + at.row);
    const Expr key = head.Clamped("key", start + j * share.down + at.row, problem.keys);
    for (int v = 0; v < share.vectors; ++v) {
      share.InVector(code, at.first_vector, v, [&](const Expr& d) {
        MultiplyAdd(code, sums.totals[v], weight, head.Value(key, d));
      });
    }
  });
}

// Adds up the rows' totals, and calls `store` for each vector in the items of the first row.
void StoreTotals(Head& head, const ValueShare& share, const Place& at,
                 const std::vector<Val>& totals,
                 absl::FunctionRef<void(const Expr& d, const Val& total)> store) {
  Code& code = head.code();
  Scratch shared = Scratch::Local(code, Head::kFloat, share.lanes, share.vectors * share.items());
  for (int v = 0; v < share.vectors; ++v)
    shared.Write(code.Int(at.group.local_id + Expr(v) * share.items()), totals[v]);
  code.Barrier();
  for (int v = 0; v < share.vectors; ++v) {
    code.If(code.AtMost(at.row, 0) && share.Has(code, at.first_vector, v), [&] {
      Val total = totals[v];
      for (int row = 1; row < share.down; ++row) {
        const Expr place = at.column + (Expr(v) * share.down + row) * share.across;
        total = head.Do(Op::kAdd, {total, shared.Read(code.Int(place), share.lanes)});
      }
      share.InVector(code, at.first_vector, v, [&](const Expr& d) { store(d, total); });
    });
  }
}

// A part's row of the temporary has its totals, and then a vector for its max and its sum.
int64_t StatisticsAt(const AttentionProblem& problem) { return RoundUp(problem.value_size, 4); }

void WritePart(Emitter& emitter, const AttentionProblem& problem, const ValueShare& share,
               const Expr& parts) {
  Code& code = emitter.code();
  const Index item = code.WorkItem();
  const Expr& part = item[2];
  const Place at = {.query = item[1],
                    .row = item[4],
                    .column = item[5],
                    .first_vector = share.First(item[3], item[5]),
                    .group = {share.items(), item[4] * share.across + item[5]}};
  Head head(emitter, problem, item[0]);
  Sums sums = {Variable(code, Head::InitialMax(), 1), head.Zeros(1), {}};
  for (int v = 0; v < share.vectors; ++v) sums.totals.push_back(head.Zeros(share.lanes));

  const Expr blocks = CeilDiv(problem.keys, share.items());
  const Expr span = code.Size(CeilDiv(blocks, parts));
  const bool unroll =
      !emitter.profile().is_short_of_registers() && share.across * share.vectors <= 16;
  code.For(
      "block", part * span, Min((part + 1) * span, code.Size(blocks)), code.Size(blocks),
      [&](const Expr& block) { AddBlock(head, share, at, block * share.items(), sums, unroll); });
  const Val sum = FoldAcross(code, at.group, Op::kAdd, sums.sum);

  if (parts == 1) {
    const Head::Normaliser normaliser = head.Normalise(sum);
    StoreTotals(head, share, at, sums.totals, [&](const Expr& d, const Val& total) {
      head.Store(at.query, d, total, normaliser);
    });
    return;
  }
  const Accessor partial = emitter.Temporary(0);
  StoreTotals(head, share, at, sums.totals, [&](const Expr& d, const Val& total) {
    partial.Store({item[0], at.query, part, d}, total);
  });
  code.If(code.AtMost(item[3] + at.group.local_id, 0), [&] {
    partial.Store({item[0], at.query, part, StatisticsAt(problem)}, sums.max);
    partial.Store({item[0], at.query, part, StatisticsAt(problem) + 1}, sum);
  });
}

void WriteMerge(Emitter& emitter, const AttentionProblem& problem, const ValueShare& share,
                const Expr& parts) {
  Code& code = emitter.code();
  const Index item = code.WorkItem();
  Head head(emitter, problem, item[0]);
  const Accessor partial = emitter.Temporary(0);
  const auto load = [&](const Expr& part, const Expr& d) {
    return partial.Load({item[0], item[1], part, d});
  };
  const Val max = Variable(code, Head::InitialMax(), 1);
  code.For("part", code.Size(parts),
           [&](const Expr& part) { head.Raise(max, load(part, StatisticsAt(problem))); });
  const Val sum = head.Zeros(1);
  const Val total = head.Zeros(share.lanes);
  code.For("part", code.Size(parts), [&](const Expr& part) {
    const Val weight = head.ExpBelow(load(part, StatisticsAt(problem)), max);
    MultiplyAdd(code, sum, weight, load(part, StatisticsAt(problem) + 1));
    share.InVector(code, item[2], 0,
                   [&](const Expr& d) { MultiplyAdd(code, total, weight, load(part, d)); });
  });
  const Head::Normaliser normaliser = head.Normalise(sum);
  share.InVector(code, item[2], 0,
                 [&](const Expr& d) { head.Store(item[1], d, total, normaliser); });
}

Launch PartsLaunch(const AttentionProblem& problem, const ValueShare& share, const Expr& parts) {
  return {"attention",
          {{problem.batches, problem.queries, parts, share.slices, share.down, share.across},
           share.items()},
          problem.flops(),
          [=](Emitter& emitter) { WritePart(emitter, problem, share, parts); }};
}

}  // namespace

Launch KeysInGroup(const AttentionProblem& problem, int group_size) {
  return PartsLaunch(problem, {problem, group_size, kMostVectors}, 1);
}

Variant KeysInParts(const AttentionProblem& problem, int group_size) {
  constexpr int64_t kKeysPerPart = 128;
  constexpr int64_t kMostParts = 64;
  const ValueShare share(problem, group_size, kMostVectors);
  const Expr parts = Min(Max(CeilDiv(problem.keys, kKeysPerPart), 2), kMostParts);
  Launch first = PartsLaunch(problem, share, parts);
  first.output = 0;
  const Launch merge = {
      "attention_merge",
      {{problem.batches, problem.queries, VectorsFor(share.size, share.lanes)}, share.items()},
      problem.batches * problem.queries * parts * share.size * 2,
      [=](Emitter& emitter) { WriteMerge(emitter, problem, share, parts); }};
  const ir::Type partial = {Head::kFloat,
                            {problem.batches, problem.queries, parts, StatisticsAt(problem) + 4}};
  return {{first, merge}, {.temporaries = {partial}}};
}

}  // namespace weft::compiler
