// One query for each work-group, for decoding on a GPU. Each item scores one key of a block, and
// then accumulates its own vectors of every value in the block.
//
//     for (int start = 0; start < keys; start += 64) {
//       logits[id] = dot(q, k[start + id]) * scale + mask[start + id];
//       barrier(CLK_LOCAL_MEM_FENCE);
//       ...raise max over logits, and rescale sum and acc...
//       for (int key = start; key < end; ++key) acc += exp(logits[key - start] - max) * v[key][id];
//       barrier(CLK_LOCAL_MEM_FENCE);
//     }
#include <vector>

#include "weft/compiler/codegen/scratch.h"
#include "weft/compiler/schedules/attention/head.h"
#include "weft/compiler/schedules/loops.h"

namespace weft::compiler {

namespace {

void Write(Emitter& emitter, const AttentionProblem& problem, int64_t group) {
  Code& code = emitter.code();
  const Index item = code.WorkItem();
  const Expr& query = item[1];
  const Expr& local_id = item[2];
  Head head(emitter, problem, item[0]);
  const Val max = Variable(code, Head::InitialMax(), 1);
  const Val sum = head.Zeros(1);

  const int lanes = problem.value_lanes;
  const int vectors = VectorsFor(problem.value_size, lanes);
  std::vector<Val> accumulators(VectorsFor(vectors, static_cast<int>(group)));
  Index owned;  // The vector of a value that each is for.
  for (Val& accumulator : accumulators) {
    accumulator = head.Zeros(lanes);
    owned.push_back(head.Clamped("part", std::ssize(owned) * group + local_id, vectors));
  }
  const auto in_vector = [&](size_t i, Code::BlockOf<Expr> body) {
    code.InLanes(lanes, [&](const Expr& lane) {
      body(code.Simplify(Min(owned[i] * lanes + lane, problem.value_size - 1)));
    });
  };

  Scratch logits = Scratch::Local(code, Head::kFloat, 1, static_cast<int>(group));
  code.For("block", code.Size(CeilDiv(problem.keys, group)), [&](const Expr& block) {
    const Expr start = block * group;
    const Expr end = Min(start + group, code.Size(problem.keys));
    logits.WriteAt(local_id,
                   head.DotLogit(query, head.Clamped("key", start + local_id, problem.keys),
                                 [&](const Expr& d) { return head.Query(query, d); }));
    code.Barrier();
    const Val before = Let(code, Head::kFloat, 1, max.text);
    code.For("j", 0, end - start, group, [&](const Expr& j) { head.Raise(max, logits.ReadAt(j)); });
    const Val rescale = head.ExpBelow(before, max);
    head.Rescale(sum, rescale);
    for (const Val& accumulator : accumulators) head.Rescale(accumulator, rescale);
    code.For("key", start, end, code.Size(problem.keys), [&](const Expr& key) {
      const Val weight = head.AddWeight(logits.ReadAt(key - start), max, sum);
      for (size_t i = 0; i < accumulators.size(); ++i)
        in_vector(i, [&](const Expr& d) {
          MultiplyAdd(code, accumulators[i], weight, head.Value(key, d));
        });
    });
    code.Barrier();
  });

  const Head::Normaliser normaliser = head.Normalise(sum);
  for (size_t i = 0; i < accumulators.size(); ++i) {
    code.If(code.AtMost(static_cast<int64_t>(i) * group + local_id, vectors - 1), [&] {
      in_vector(i, [&](const Expr& d) { head.Store(query, d, accumulators[i], normaliser); });
    });
  }
}

}  // namespace

Launch QueryPerGroup(const AttentionProblem& problem, int group_size) {
  return {"attention",
          {{problem.batches, problem.queries, group_size}, group_size},
          problem.flops(),
          [=](Emitter& emitter) { Write(emitter, problem, group_size); }};
}

}  // namespace weft::compiler
