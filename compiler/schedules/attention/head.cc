#include "weft/compiler/schedules/attention/head.h"

#include <cfloat>
#include <cmath>
#include <utility>

#include "weft/compiler/codegen/math_library.h"

namespace weft::compiler {

using ir::Op;

Head::Head(Emitter& emitter, const AttentionProblem& problem, Expr batch)
    : emitter_(emitter), problem_(problem), batch_(std::move(batch)) {
  for (const ir::NodeId id : {problem.nodes.scores, problem.nodes.logits, problem.nodes.result})
    code().Hoist(At(id, id, 0, 0));
}

Index Head::At(ir::NodeId like, ir::NodeId id, const Expr& row, const Expr& column) const {
  const ir::Shape& shape = emitter_.graph()[like].type.shape;
  Index index = code().Unflatten(batch_, code().Sizes({shape.begin(), shape.end() - 2}));
  index.resize(emitter_.graph()[id].type.rank() - 2);
  index.insert(index.end(), {row, column});
  return index;
}

// Halves are computed as floats already.
Val Head::AsFloat(const Val& x) const {
  return {Spread(x, code().lanes()), kFloat, code().lanes()};
}

Val Head::Operand(ir::NodeId product, int i, const Expr& row, const Expr& column) {
  const ir::NodeId id = emitter_.graph()[product].operands[i];
  return AsFloat(emitter_.Emit(id, At(product, id, row, column)));
}

Val Head::Logit(const Val& score, const Expr& query, const Expr& key) {
  const Attention& nodes = problem_.nodes;
  emitter_.Bind(nodes.scores, {score.text, emitter_.graph()[nodes.scores].type.dtype, score.lanes});
  return AsFloat(emitter_.Emit(nodes.logits, At(nodes.logits, nodes.logits, query, key)));
}

Expr Head::Clamped(const char* name, const Expr& position, const Expr& extent) const {
  const Expr size = code().Size(extent);
  return code().NameIndex(name, code().Int(Min(position, size - 1)), size);
}

void Head::Raise(const Val& max, const Val& x) const {
  code().Line(max.text, " = ", x.text, " > ", max.text, " ? ", x.text, " : ", max.text, ";");
}

Val Head::InitialMax() { return Literal(kFloat, -FLT_MAX); }

Val Head::ExpBelow(const Val& x, const Val& max) const {
  const Val below = Do(Op::kSub, {x, max});
  return Let(code(), kFloat, below.lanes,
             absl::StrCat(ExpOfNegativeFunction(code(), below.lanes), "(", below.text, ")"));
}

Val Head::IfKey(const Expr& position, const Val& logit) const {
  const Predicate is_key = code().AtMost(position, code().Size(problem_.keys) - 1);
  return Do(Op::kSelect,
            {{"(" + is_key.text() + ")", DType::kBool}, logit, Literal(kFloat, -INFINITY)});
}

Val Head::Dot(const Expr& key, const Cooperation& items,
              absl::FunctionRef<Val(const Expr&)> element) {
  const Val vectors = Zeros(problem_.key_lanes);
  const Val rest = Zeros(1);
  ForEachVector(code(), problem_.key_size, problem_.key_lanes, {.items = items},
                [&](const Expr& d) {
                  const Val left = element(d);
                  MultiplyAdd(code(), code().lanes() > 1 ? vectors : rest, left, Key(key, d));
                });
  return Do(Op::kAdd, {FoldLanes(code(), Op::kAdd, vectors), rest});
}

void Head::Rescale(const Val& variable, const Val& factor) const {
  Assign(code(), variable, Do(Op::kMul, {variable, factor}));
}

Val Head::AddWeight(const Val& logit, const Val& max, const Val& sum) const {
  Val weight = ExpBelow(logit, max);
  Assign(code(), sum, Do(Op::kAdd, {sum, weight}));
  return weight;
}

Head::Normaliser Head::Normalise(const Val& sum) const {
  const Val factor = Do(Op::kDiv, {Literal(kFloat, 1), sum});
  const Attention::Zeros zeros = problem_.nodes.zeros;
  if (zeros == Attention::Zeros::kNone)
    return {factor, code().AtMost(1, code().Size(problem_.keys))};
  return {factor,
          Predicate(sum.text + (zeros == Attention::Zeros::kAnyNaN ? " > 0.0f" : " != 0.0f"))};
}

void Head::Store(const Expr& query, const Expr& d, const Val& accumulator,
                 const Normaliser& normaliser) {
  Val result = Do(Op::kMul, {accumulator, normaliser.factor});
  if (!normaliser.has_keys.always())
    result =
        Do(Op::kSelect,
           {{"(" + normaliser.has_keys.text() + ")", DType::kBool}, result, Literal(kFloat, 0)});
  result.dtype = emitter_.anchor().type.dtype;
  emitter_.Finish(At(problem_.nodes.result, problem_.nodes.result, query, d), result);
}

void Head::StoreRow(const Expr& query, const Val& sum,
                    absl::FunctionRef<Val(const Expr&)> accumulator) {
  const Normaliser normaliser = Normalise(sum);
  ForEachVector(code(), problem_.value_size, problem_.value_lanes,
                {.whole_tail = emitter_.writes_texels()},
                [&](const Expr& d) { Store(query, d, accumulator(d), normaliser); });
}

}  // namespace weft::compiler
