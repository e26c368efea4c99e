// Losses of classifiers.
#include "weft/importer/call.h"
#include "weft/ir/composites.h"

namespace weft::onnx {
namespace {

// `scores` are logarithms of probabilities, with the classes along axis 1.
Value NegativeLogLikelihood(Call& call, Value scores) {
  ir::Builder& builder = call.builder();
  const Value zero = builder.Scalar(scores.dtype(), 0);
  Value labels = Cast(call[1], DType::kI64);
  Value counts = builder.Full(labels.shape(), DType::kBool, 1);
  if (call.Has("ignore_index")) {
    counts = Not(Equal(labels, builder.Dim(call.Int("ignore_index", 0))));
    labels = labels * Cast(counts, DType::kI64);
  }
  const Value weights =
      Select(counts, call.HasInput(2) ? Take(call[2], labels, 0) : zero + 1.0, zero);
  const Value picked = Reshape(TakeAlong(scores, Unsqueeze(labels, 1), 1), labels.shape());
  const Value losses = Select(counts, -picked * weights, zero);
  const auto total = [](Value x) {
    return Reshape(Reduce(Op::kReduceSum, x, AxisRange(0, x.rank())), {});
  };
  const std::string reduction = call.String("reduction", "mean");
  if (reduction == "none") return losses;
  const Value sum = total(losses);
  if (reduction == "sum") return sum;
  return reduction == "mean" ? sum / total(weights) : call.Fail("unknown reduction ", reduction);
}

Results SoftmaxCrossEntropy(Call& call) {
  const Value scores = LogSoftmax(call[0], {1});
  return std::vector{NegativeLogLikelihood(call, scores), scores};
}

}  // namespace

Lowerings LossLowerings() {
  return {{"NegativeLogLikelihoodLoss", [](Call& c) { return NegativeLogLikelihood(c, c[0]); }},
          {"SoftmaxCrossEntropyLoss", SoftmaxCrossEntropy}};
}

}  // namespace weft::onnx
