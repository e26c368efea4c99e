// The attention ops in ONNX Runtime's optimised exports.

#include "weft/importer/call.h"
#include "weft/importer/ops/heads.h"

namespace weft::onnx {
namespace {

// Masked keys get a large negative bias here, and not minus infinity.
// The first `past` keys are from before the first query.
Value AttendWithPadding(Call& call, Value query, Value key, Value value, const Expr& past,
                        int mask_input, int bias_input) {
  Scoring scoring = {ContribScale(call)};
  const double filter = call.Float("mask_filter_value", -10000);
  if (call.HasInput(mask_input)) {
    const Value mask = Cast(call[mask_input], DType::kI64);
    if (mask.rank() == 1)
      call.builder().Require(Eq(mask.dim(0), query.dim(0)),
                             "a mask of lengths is supported with one for each sequence");
    if (mask.rank() > 3) return call.Refuse("a mask of rank 4 is not supported");
    const Value seen = mask.rank() == 1
                           ? Less(call.builder().Iota(key.dim(2)), AlongAxis(mask, 0, 4))
                           : Less(0.0, ReshapeAxes(mask, 1, 0, Shape(4 - mask.rank(), 1)));
    scoring.biases.push_back(Cast(Not(seen), query.dtype()) * filter);
  }
  if (call.HasInput(bias_input)) scoring.biases.push_back(call[bias_input]);
  if (call.Int("unidirectional", 0) != 0) {
    ir::Builder& builder = call.builder();
    Value reach = builder.Dim(past);
    // The last query sees every key, even where there are more new keys than queries.
    if (past + query.dim(2) != key.dim(2)) {
      const Value is_last = Equal(builder.Iota(query.dim(2)), builder.Dim(query.dim(2) - 1));
      reach = Unsqueeze(Select(is_last, builder.Dim(key.dim(2)), reach), 1);
    }
    scoring.allowed.push_back(LessEqual(KeysAhead(query, key), reach));
  }
  return JoinHeads(Attend(query, key, value, scoring).result);
}

Results Attention(Call& call) {
  call.RefuseInputsFrom(6);
  for (const char* name : {"do_rotary", "past_present_share_buffer"}) call.RefuseIfSet(name);
  call.Ignore("rotary_embedding_dim");
  const int64_t heads = call.Int("num_heads", 0);
  Value all = MatMul(call[0], call[1]);
  if (call.HasInput(2)) all = all + call[2];
  const Shape sizes = call.Has("qkv_hidden_sizes") ? ir::ToShape(call.IntList("qkv_hidden_sizes"))
                                                   : Shape(3, FloorDiv(all.dim(-1), 3));
  if (sizes.size() != 3) return call.Fail("qkv_hidden_sizes does not have three sizes");
  std::vector<Value> parts;
  Expr start = 0;
  for (int i = 0; i < 3; ++i) {
    parts.push_back(SplitHeads(SliceAxis(all, -1, start, sizes[i]), heads));
    if (i > 0 && call.HasInput(4)) parts[i] = ir::Concat({Pick(call[4], 0, i - 1), parts[i]}, 2);
    start = start + sizes[i];
  }
  const Value y = AttendWithPadding(call, parts[0], parts[1], parts[2],
                                    call.HasInput(4) ? call[4].dim(3) : 0, 3, 5);
  if (!call.HasOutput(1)) return y;
  return std::vector{y, ir::Concat({Unsqueeze(parts[1], 0), Unsqueeze(parts[2], 0)}, 0)};
}

Results MultiHeadAttention(Call& call) {
  call.RefuseInputsFrom(8);
  const int64_t heads = call.Int("num_heads", 0);
  std::vector<Value> parts;
  Expr start = 0;
  for (int i = 0; i < 3; ++i) {
    // The query may hold all three, and the key both it and the value, as [batch, length, heads,
    // part, size].
    const int holder = call[0].rank() == 5 ? 0 : i > 0 && call[1].rank() == 5 ? 1 : i;
    Value x = call[holder];
    if (x.rank() == 5) x = ReshapeAxes(Pick(x, 3, i - holder), 2, 2, {x.dim(2) * x.dim(4)});
    // Keys and values that are split already have their biases.
    if (x.rank() == 3) {
      if (call.HasInput(3)) x = x + SliceAxis(call[3], 0, start, x.dim(2));
      start = start + x.dim(2);
      x = SplitHeads(x, heads);
    }
    parts.push_back(i > 0 && call.HasInput(5 + i) ? ir::Concat({call[5 + i], x}, 2) : x);
  }
  const Expr past = call.HasInput(6) ? call[6].dim(2) : 0;
  return std::vector{AttendWithPadding(call, parts[0], parts[1], parts[2], past, 4, 5), parts[1],
                     parts[2]};
}

Value RotaryEmbedding(Call& call) {
  call.RefuseIfSet("is_packed_batching");
  call.Ignore("scale");  // The tables have it.
  const bool joined = call[0].rank() == 3;
  const int64_t turned = call.Int("rotary_embedding_dim", 0);
  int64_t heads = call.Int("num_heads", 0);
  if (joined && heads == 0)
    heads = FloorDiv(call[0].dim(2), 2 * call[2].dim(1)).AsConstant().value_or(0);
  const Value x = joined ? SplitHeads(call[0], heads) : call[0];
  // One position alone is that of the first token.
  const Value positions = call[1].rank() == 2
                              ? call[1]
                              : Unsqueeze(call.builder().Iota(x.dim(2)) + Reshape(call[1], {}), 0);
  const auto table = [&](int i) {
    return turned > 0 ? SliceAxis(call[i], 1, 0, turned / 2) : call[i];
  };
  const Value cos = table(2);
  const Value y = RotateAt(x, positions, cos, table(3), call.Int("interleaved", 0) != 0);
  return joined ? JoinHeads(y) : y;
}

}  // namespace

Lowerings ContribAttentionLowerings() {
  return {{"com.microsoft.Attention", Attention},
          {"com.microsoft.MultiHeadAttention", MultiHeadAttention},
          {"com.microsoft.RotaryEmbedding", RotaryEmbedding}};
}

}  // namespace weft::onnx
