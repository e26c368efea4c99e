// Attention with an online softmax: each query keeps the greatest logit so far, the sum of the
// exponentials below it and their mix of values, and rescales the last two when the first rises.
// The scores are never stored.
#pragma once

#include <cfloat>
#include <string>
#include <utility>
#include <vector>

#include "weft/compiler/schedules/loops.h"

namespace weft::compiler {

// What the forms for few and for many queries share.
class AttentionSchedule {
 protected:
  using Op = ir::Op;
  static constexpr DType kFloat = DType::kF32;

  explicit AttentionSchedule(Emitter& emitter)
      : emitter_(emitter),
        code_(emitter.code()),
        attention_(*emitter.group().attention),
        scores_(emitter.graph()[attention_.scores]),
        shape_(emitter.anchor().type.shape),
        queries_(shape_[shape_.size() - 2]),
        keys_(scores_.type.shape.back()),
        head_(emitter.graph()[scores_.operands[0]].type.shape.back().constant()),
        mixed_(shape_.back().constant()),
        head_lanes_(LanesFor(head_, emitter.profile().lanes)),
        mixed_lanes_(emitter.writes_texels() ? texture::kTexelLanes
                                             : LanesFor(mixed_, emitter.profile().lanes)) {}

  Expr Batches() const { return Product(absl::MakeSpan(shape_).first(shape_.size() - 2)); }
  Expr Flops() const { return Batches() * queries_ * keys_ * (2 * (head_ + mixed_)); }

  // An index of `id`, in this work-item's batch of the product `like`.
  Index At(ir::NodeId like, ir::NodeId id, const Expr& row, const Expr& column) {
    const ir::Shape& shape = emitter_.graph()[like].type.shape;
    Index index = code_.Unflatten(batch_, code_.Sizes({shape.begin(), shape.end() - 2}));
    index.resize(emitter_.graph()[id].type.rank() - 2);
    index.insert(index.end(), {row, column});
    return index;
  }

  void SetBatch(const Expr& batch) {
    batch_ = batch;
    for (const ir::NodeId id : {attention_.scores, attention_.logits, attention_.result})
      code_.Hoist(At(id, id, 0, 0));
  }

  Val Operand(ir::NodeId product, int i, const Expr& row, const Expr& column) {
    const ir::NodeId id = emitter_.graph()[product].operands[i];
    return AsFloat(emitter_.Emit(id, At(product, id, row, column)));
  }
  Val Query(const Expr& query, const Expr& d) { return Operand(attention_.scores, 0, query, d); }
  Val Key(const Expr& key, const Expr& d) { return Operand(attention_.scores, 1, d, key); }
  Val Value(const Expr& key, const Expr& d) { return Operand(attention_.result, 1, key, d); }

  Val Logit(const Val& score, const Expr& query, const Expr& key) {
    emitter_.Bind(attention_.scores, {score.text, scores_.type.dtype, score.lanes});
    const ir::NodeId id = attention_.logits;
    return AsFloat(emitter_.Emit(id, At(id, id, query, key)));
  }

  Expr Clamped(const char* name, const Expr& position, const Expr& graph_extent) {
    const Expr extent = code_.Size(graph_extent);
    return code_.NameIndex(name, code_.Int(Min(position, extent - 1)), extent);
  }

  // Halves are computed as floats already.
  Val AsFloat(const Val& x) const { return {Spread(x, code_.lanes()), kFloat, code_.lanes()}; }
  Val Do(Op op, const std::vector<Val>& operands) { return Apply(code_, op, kFloat, operands); }
  Val ExpBelow(const Val& x, const Val& peak) { return Do(Op::kExp, {Do(Op::kSub, {x, peak})}); }
  // A NaN is dropped here, and reaches the result through its exponential.
  void Raise(const Val& peak, const Val& x) {
    code_.Line(peak.text, " = ", x.text, " > ", peak.text, " ? ", x.text, " : ", peak.text, ";");
  }
  // Not minus infinity, which a masked logit would be subtracted from.
  static Val LowestPeak() { return Literal(kFloat, -FLT_MAX); }

  // What a query's mixes are multiplied by, and the condition that they are anything but zeros.
  std::pair<Val, std::string> Normaliser(const Val& total) {
    const Val factor = Do(Op::kDiv, {Literal(kFloat, 1), total});
    if (attention_.zeros == Attention::Zeros::kNone)
      return {factor, code_.AtMost(1, code_.Size(keys_))};
    return {factor,
            total.text + (attention_.zeros == Attention::Zeros::kAnyNaN ? " > 0.0f" : " != 0.0f")};
  }

  void Store(const Expr& query, const Expr& d, const Val& mix,
             const std::pair<Val, std::string>& normaliser) {
    Val result = Do(Op::kMul, {mix, normaliser.first});
    if (!normaliser.second.empty())
      result = Do(Op::kSelect,
                  {{"(" + normaliser.second + ")", DType::kBool}, result, Literal(kFloat, 0)});
    result.dtype = emitter_.anchor().type.dtype;
    emitter_.Finish(At(attention_.result, attention_.result, query, d), result);
  }

  void StoreRow(const Expr& query, const Val& total, absl::FunctionRef<Val(const Expr& d)> mix) {
    const auto normaliser = Normaliser(total);
    ForEachVector(code_, mixed_, mixed_lanes_, {.whole_tail = emitter_.writes_texels()},
                  [&](const Expr& d) { Store(query, d, mix(d), normaliser); });
  }

  Emitter& emitter_;
  Code& code_;
  const Attention& attention_;
  const ir::Node& scores_;
  const ir::Shape& shape_;
  Expr queries_;  // These two are graph expressions.
  Expr keys_;
  int64_t head_;   // Of queries and keys.
  int64_t mixed_;  // Of values.
  int head_lanes_;
  int mixed_lanes_;
  Expr batch_;
};

}  // namespace weft::compiler
