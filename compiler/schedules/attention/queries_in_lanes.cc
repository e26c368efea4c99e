// A few tiles of queries for each work-item, for prompts on a CPU. The item copies a block of keys
// and values into private arrays, whatever layout they came in, and passes all its tiles over it.
//
//     float8 q[4][key_size][2], acc[4][value_size][2];  // 4 tiles of 16 queries
//     for (int start = 0; start < keys; start += 48) {
//       for (each key j of the block) { keys[j] = k[start + j]; values[j] = v[start + j]; }
//       for (int tile = 0; tile < 4; ++tile) ...  // query_tiles.h
//     }
//     for (each query) y[query] = acc[query] / sum[query];
#include <algorithm>

#include "weft/compiler/schedules/attention/query_tiles.h"
#include "weft/compiler/schedules/loops.h"

namespace weft::compiler {

namespace {

void Write(Emitter& emitter, const AttentionProblem& problem, const QueryTiling& tiling) {
  Code& code = emitter.code();
  QueryTiles queries(code, problem, tiling);
  KeyBlock keys(code, tiling.block, problem.key_size, problem.key_lanes);
  KeyBlock values(code, tiling.block, problem.value_size, problem.value_lanes);
  const Index item = code.WorkItem();
  Head head(emitter, problem, item[0]);
  const int64_t most = tiling.tiles * tiling.width();
  const Expr left = code.Size(problem.queries) - item[1] * most;
  const Expr tiles = tiling.tiles == 1 ? 1 : Min(CeilDiv(left, tiling.width()), tiling.tiles);
  queries.Start(head, item[1] * most, tiles);

  code.For("block", code.Size(CeilDiv(problem.keys, tiling.block)), [&](const Expr& number) {
    const Expr start = number * tiling.block;
    const Expr count = Min(code.Size(problem.keys) - start, tiling.block);
    // Whole steps of keys. Those past the end repeat the last.
    const Expr rows = CeilDiv(count, QueryTiling::kKeysPerStep) * QueryTiling::kKeysPerStep;
    const auto load = [&](KeyBlock& block, auto element) {
      code.For("j", 0, rows, tiling.block, [&](const Expr& j) {
        const Expr key = head.Clamped("key", start + j, problem.keys);
        ForEachVector(code, block.size, block.lanes, {}, [&](const Expr& d) {
          block.elements.WriteAt(j * block.stride + d, (head.*element)(key, d));
        });
      });
    };
    load(keys, &Head::Key);
    load(values, &Head::Value);
    code.For("tile", 0, tiles, tiling.tiles,
             [&](const Expr& tile) { queries.Attend(head, tile, start, count, keys, values); });
  });
  code.For("i", 0, Min(left, most), most, [&](const Expr& i) { queries.Store(head, i); });
}

}  // namespace

Launch QueriesInLanes(const AttentionProblem& problem, int lanes) {
  // Larger heads get fewer tiles, so that an item's arrays stay in the first-level cache. Those
  // that cannot get more again, to share the copying, as far as a thread's stack allows.
  const int64_t head = std::max(problem.key_size, problem.value_size);
  const QueryTiling tiling = {.lanes = lanes,
                              .vectors = head > 1024 ? 1 : 2,
                              .tiles = std::clamp<int64_t>((head > 256 ? 2048 : 256) / head, 1, 4),
                              .block = (head > 1024 ? 2 : 8) * QueryTiling::kKeysPerStep};
  return {"attention",
          {{problem.batches, CeilDiv(problem.queries, tiling.tiles * tiling.width())}},
          problem.flops(),
          [=](Emitter& emitter) { Write(emitter, problem, tiling); }};
}

}  // namespace weft::compiler
