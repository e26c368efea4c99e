// One query for each work-item, which walks all the keys, a vector's worth at a time. It suits
// decoding on a CPU.
//
//     for (int start = 0; start < keys; start += 8) {
//       for (each key j of the 8) parts[j] = q * k[start + j];  // Lanes lie along the head.
//       const float8 logits = the sum of each of those * scale + mask;  // And now along the keys.
//       ...raise max, and rescale sum and acc...
//       const float8 weights = exp(logits - max);
//       for (each key j) acc += weights[j] * v[start + j];
//     }
//     y = acc / sum;
#include <cmath>
#include <vector>

#include "weft/compiler/codegen/choices.h"
#include "weft/compiler/codegen/scratch.h"
#include "weft/compiler/schedules/attention/head.h"
#include "weft/compiler/schedules/loops.h"

namespace weft::compiler {

namespace {

using ir::Op;

// A vector whose lane i is the sum of the lanes of `parts[i]`. There are as many as each has lanes.
Val SumEach(Code& code, std::vector<Val> parts) {
  const int lanes = parts[0].lanes;
  while (parts.size() > 1) {
    for (size_t i = 0; i < parts.size() / 2; ++i) {
      const auto both = [&](const char* which) {
        return absl::StrCat("(", RegisterType(Head::kFloat, lanes), ")(", parts[2 * i].text, which,
                            ", ", parts[2 * i + 1].text, which, ")");
      };
      parts[i] = Let(code, Head::kFloat, lanes, both(".even") + " + " + both(".odd"));
    }
    parts.resize(parts.size() / 2);
  }
  return parts[0];
}

// Those of the keys from `start` on. Past the last key, that is repeated.
Val Scores(Head& head, Scratch& query, const Expr& start) {
  Code& code = head.code();
  const AttentionProblem& problem = head.problem();
  const int lanes = problem.key_lanes;
  Scratch products(code, Head::kFloat, lanes, lanes);
  code.For("j", lanes, [&](const Expr& j) {
    const Expr key = head.Clamped("key", start + j, problem.keys);
    const Val total = head.Zeros(lanes);
    ForEachVector(code, problem.key_size, lanes, {}, [&](const Expr& d) {
      const Val element = query.ReadAt(d);
      MultiplyAdd(code, code.lanes() > 1 ? total : Lane(total, 0), element, head.Key(key, d));
    });
    products.Write(code.Int(j), total);
  });
  std::vector<Val> parts;
  for (int j = 0; j < lanes; ++j) parts.push_back(products.Read(absl::StrCat(j), lanes));
  return SumEach(code, parts);
}

void Write(Emitter& emitter, const AttentionProblem& problem) {
  Code& code = emitter.code();
  const Index item = code.WorkItem();
  Head head(emitter, problem, item[0]);
  const int lanes = problem.key_lanes;
  const Val max = Variable(code, Head::InitialMax(), 1);
  const Val sums = head.Zeros(lanes);
  Scratch query(code, Head::kFloat, lanes, VectorsFor(problem.key_size, lanes));
  ForEachVector(code, problem.key_size, lanes, {},
                [&](const Expr& d) { query.WriteAt(d, head.Query(item[1], d)); });
  Scratch accumulator(code, Head::kFloat, problem.value_lanes,
                      VectorsFor(problem.value_size, problem.value_lanes));
  accumulator.Fill(Literal(Head::kFloat, 0));
  const auto along_value = [&](Code::BlockOf<Expr> body) {
    ForEachVector(code, problem.value_size, problem.value_lanes, {}, body);
  };

  const Expr keys = code.Size(problem.keys);
  code.For("block", code.Size(CeilDiv(problem.keys, lanes)), [&](const Expr& block) {
    const Expr start = block * lanes;
    const Val logits = Variable(code, Scores(head, query, start), lanes);
    code.InLanes(lanes, [&](const Expr& lane) {
      const Val logit = head.Logit(logits, item[1], Min(start + lane, keys - 1));
      const Val is_key =
          Apply(code, Op::kLt, DType::kBool, {EmitIota(code, start + lane), EmitIota(code, keys)});
      Assign(code, logits, head.Do(Op::kSelect, {is_key, logit, Literal(Head::kFloat, -INFINITY)}));
    });
    const Val highest = Variable(code, max, lanes);
    head.Raise(highest, logits);
    const Val peak = FoldLanes(code, Op::kMax, highest);
    code.If(Predicate(peak.text + " > " + max.text), [&] {
      const Val rescale = head.ExpBelow(max, peak);
      Assign(code, max, peak);
      head.Rescale(sums, rescale);
      along_value([&](const Expr& d) {
        accumulator.WriteAt(d, head.Do(Op::kMul, {accumulator.ReadAt(d), rescale}));
      });
    });
    Scratch weights(code, Head::kFloat, lanes);
    weights.Write("0", head.AddWeight(logits, max, sums));
    code.For("key", start, Min(start + lanes, keys), keys, [&](const Expr& key) {
      const Val weight = weights.ReadAt(key - start);
      along_value([&](const Expr& d) {
        const Val part = Variable(code, accumulator.ReadAt(d), code.lanes());
        MultiplyAdd(code, part, weight, head.Value(key, d));
        accumulator.WriteAt(d, part);
      });
    });
  });
  head.StoreRow(item[1], FoldLanes(code, Op::kAdd, sums),
                [&](const Expr& d) { return accumulator.ReadAt(d); });
}

}  // namespace

Launch QueryPerItem(const AttentionProblem& problem) {
  return {
      "attention", {{problem.batches, problem.queries}}, problem.flops(), [=](Emitter& emitter) {
        Write(emitter, problem);
      }};
}

}  // namespace weft::compiler
