// One query for each work-item, for prompts on a GPU. The work-group brings each block of keys and
// values into local memory together, with neighbouring items reading neighbouring vectors.
//
//     float q[key_size], acc[value_size];
//     for (int start = 0; start < keys; start += 24) {
//       for (int slot = id; slot < vectors of the block; slot += 64) keys[slot] = ..., values[slot]
//       = ...; barrier(CLK_LOCAL_MEM_FENCE);
//       ...  // query_tiles.h, with tiles of one query
//       barrier(CLK_LOCAL_MEM_FENCE);
//     }
//     if (query < queries) y[query] = acc / sum;
#include <algorithm>

#include "weft/compiler/schedules/attention/query_tiles.h"
#include "weft/compiler/schedules/loops.h"

namespace weft::compiler {

namespace {

// The 16 KiB of local memory that every GPU profile fits.
constexpr int64_t kLocalFloats = 4096;

void Write(Emitter& emitter, const AttentionProblem& problem, const QueryTiling& tiling,
           int64_t group) {
  Code& code = emitter.code();
  QueryTiles queries(code, problem, tiling);
  KeyBlock keys(code, tiling.block, problem.key_size, problem.key_lanes, /*local=*/true);
  KeyBlock values(code, tiling.block, problem.value_size, problem.value_lanes, /*local=*/true);
  const Index item = code.WorkItem();
  Head head(emitter, problem, item[0]);
  const Expr query = item[1] * group + item[2];
  const Expr left = code.Size(problem.queries) - query;
  queries.Start(head, query, 1);

  code.For("block", code.Size(CeilDiv(problem.keys, tiling.block)), [&](const Expr& number) {
    const Expr start = number * tiling.block;
    const Expr count = Min(code.Size(problem.keys) - start, tiling.block);
    // Whole steps of keys. Those past the end repeat the last.
    const Expr rows = CeilDiv(count, QueryTiling::kKeysPerStep) * QueryTiling::kKeysPerStep;
    const auto load = [&](KeyBlock& block, auto element) {
      const int lanes = block.size % block.lanes == 0 ? block.lanes : 1;
      const int64_t vectors = block.size / lanes;
      ForEachVector(code, rows * vectors, 1, {.items = {group, item[2]}}, [&](const Expr& slot) {
        const Expr j = FloorDiv(slot, vectors);
        const Expr key = head.Clamped("key", start + j, problem.keys);
        code.InLanes(lanes, [&](const Expr& lane) {
          const Expr d = Mod(slot, vectors) * lanes + lane;
          block.elements.WriteAt(j * block.stride + d, (head.*element)(key, d));
        });
      });
    };
    load(keys, &Head::Key);
    load(values, &Head::Value);
    code.Barrier();
    queries.Attend(head, 0, start, count, keys, values);
    code.Barrier();
  });
  code.If(code.AtMost(1, left), [&] { queries.Store(head, 0); });
}

}  // namespace

Launch QueriesInGroup(const AttentionProblem& problem, int group_size) {
  const int64_t step =
      QueryTiling::kKeysPerStep * (KeyBlock::Stride(problem.key_size, problem.key_lanes) +
                                   KeyBlock::Stride(problem.value_size, problem.value_lanes));
  const QueryTiling tiling = {.block = QueryTiling::kKeysPerStep *
                                       std::clamp<int64_t>(kLocalFloats / step, 1, 4)};
  return {"attention",
          {{problem.batches, CeilDiv(problem.queries, group_size), group_size}, group_size},
          problem.flops(),
          [=](Emitter& emitter) { Write(emitter, problem, tiling, group_size); }};
}

}  // namespace weft::compiler
