// One head of attention from within a kernel: its operands, the steps of the softmax, and its
// result. All values are floats.
#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "weft/compiler/schedules/attention/attention.h"
#include "weft/compiler/schedules/loops.h"

namespace weft::compiler {

class Head {
 public:
  static constexpr DType kFloat = DType::kF32;

  // What turns a query's accumulator into its result.
  struct Normaliser {
    Val factor;
    Predicate has_keys;  // Otherwise the result is zeros.
  };

  Head(Emitter& emitter, const AttentionProblem& problem, Expr batch);

  Code& code() const { return emitter_.code(); }
  const AttentionProblem& problem() const { return problem_; }

  // Element `d` of each.
  Val Query(const Expr& query, const Expr& d) {
    return Operand(problem_.nodes.scores, 0, query, d);
  }
  Val Key(const Expr& key, const Expr& d) { return Operand(problem_.nodes.scores, 1, d, key); }
  Val Value(const Expr& key, const Expr& d) { return Operand(problem_.nodes.result, 1, key, d); }
  // Applies the scale, the mask and whatever else lies between the product and the softmax.
  Val Logit(const Val& score, const Expr& query, const Expr& key);
  // Names `position`, or the last one below the graph expression `extent`.
  Expr Clamped(const char* name, const Expr& position, const Expr& extent) const;

  Val Do(ir::Op op, const std::vector<Val>& operands) const {
    return Apply(code(), op, kFloat, operands);
  }
  // exp(x - max), where x is at most max.
  Val ExpBelow(const Val& x, const Val& max) const;
  // max = x, if that is greater. A NaN is dropped here, and reaches the result through its
  // exponential.
  void Raise(const Val& max, const Val& x) const;
  // Not minus infinity, since a masked logit is that, and their difference would be NaN.
  static Val InitialMax();
  Val Zeros(int lanes) const { return Variable(code(), Literal(kFloat, 0), lanes); }

  // This item's part of the score of `key` and the query that `element` reads. Lanes lie along the
  // head, and `items` take its vectors in turns.
  Val Dot(const Expr& key, const Cooperation& items, absl::FunctionRef<Val(const Expr& d)> element);
  // `logit`, or minus infinity if `position` is past the last key.
  Val IfKey(const Expr& position, const Val& logit) const;
  void Rescale(const Val& variable, const Val& factor) const;
  // Returns exp(logit - max), and adds it to `sum`.
  Val AddWeight(const Val& logit, const Val& max, const Val& sum) const;

  Normaliser Normalise(const Val& sum) const;
  void Store(const Expr& query, const Expr& d, const Val& accumulator,
             const Normaliser& normaliser);
  void StoreRow(const Expr& query, const Val& sum,
                absl::FunctionRef<Val(const Expr& d)> accumulator);

 private:
  // An index of `id`, in this head's batch of the node `like`.
  Index At(ir::NodeId like, ir::NodeId id, const Expr& row, const Expr& column) const;
  Val Operand(ir::NodeId product, int i, const Expr& row, const Expr& column);
  Val AsFloat(const Val& x) const;

  Emitter& emitter_;
  const AttentionProblem& problem_;
  Expr batch_;
};

}  // namespace weft::compiler
