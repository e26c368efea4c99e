// One query for each work-item, which walks all the keys. Lanes lie along the head. It suits
// decoding on a CPU.
//
//     for (int key = 0; key < keys; ++key) {
//       const float logit = dot(q, k[key]) * scale + mask[key];
//       if (logit > max) ...raise max, and rescale sum and acc...
//       const float weight = exp(logit - max);
//       sum += weight;
//       acc += weight * v[key];
//     }
//     y = acc / sum;
#include "weft/compiler/codegen/scratch.h"
#include "weft/compiler/schedules/attention/head.h"
#include "weft/compiler/schedules/loops.h"

namespace weft::compiler {

namespace {

void Write(Emitter& emitter, const AttentionProblem& problem) {
  Code& code = emitter.code();
  const Index item = code.WorkItem();
  Head head(emitter, problem, item[0]);
  const Val max = Variable(code, Head::InitialMax(), 1);
  const Val sum = head.Zeros(1);
  Scratch query(code, Head::kFloat, problem.key_lanes,
                VectorsFor(problem.key_size, problem.key_lanes));
  ForEachVector(code, problem.key_size, problem.key_lanes, {},
                [&](const Expr& d) { query.WriteAt(d, head.Query(item[1], d)); });
  Scratch accumulator(code, Head::kFloat, problem.value_lanes,
                      VectorsFor(problem.value_size, problem.value_lanes));
  accumulator.Fill(Literal(Head::kFloat, 0));
  const auto along_value = [&](Code::BlockOf<Expr> body) {
    ForEachVector(code, problem.value_size, problem.value_lanes, {}, body);
  };

  code.For("key", code.Size(problem.keys), [&](const Expr& key) {
    const Val logit =
        head.Logit(head.Dot(key, {}, [&](const Expr& d) { return query.ReadAt(d); }), item[1], key);
    code.If(Predicate(logit.text + " > " + max.text), [&] {
      const Val rescale = head.ExpBelow(max, logit);
      Assign(code, max, logit);
      head.Rescale(sum, rescale);
      along_value([&](const Expr& d) {
        accumulator.WriteAt(d, head.Do(ir::Op::kMul, {accumulator.ReadAt(d), rescale}));
      });
    });
    const Val weight = head.AddWeight(logit, max, sum);
    along_value([&](const Expr& d) {
      const Val part = Variable(code, accumulator.ReadAt(d), code.lanes());
      MultiplyAdd(code, part, weight, head.Value(key, d));
      accumulator.WriteAt(d, part);
    });
  });
  head.StoreRow(item[1], sum, [&](const Expr& d) { return accumulator.ReadAt(d); });
}

}  // namespace

Launch QueryPerItem(const AttentionProblem& problem) {
  return {
      "attention", {{problem.batches, problem.queries}}, problem.flops(), [=](Emitter& emitter) {
        Write(emitter, problem);
      }};
}

}  // namespace weft::compiler
