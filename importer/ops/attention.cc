// ONNX's attention ops.
#include <array>

#include "weft/importer/call.h"
#include "weft/importer/ops/heads.h"
#include "weft/ir/body.h"
#include "weft/ir/control.h"

namespace weft::onnx {
namespace {

Results Attention(Call& call) {
  ir::Builder& builder = call.builder();
  const bool joined = call[0].rank() == 3;
  const auto heads = [&](int i, const char* count, int past) {
    const int64_t number = call.Int(count, 0);
    const Value x = joined ? SplitHeads(call[i], number) : call[i];
    return call.HasInput(past) ? ir::Concat({call[past], x}, 2) : x;
  };
  const Value query = heads(0, "q_num_heads", call.input_count());
  const Value key = heads(1, "kv_num_heads", 4);
  const Value value = heads(2, "kv_num_heads", 5);
  call.Ignore("softmax_precision");  // Never less than float.
  Scoring scoring = {call.Has("scale") ? std::optional(call.Float("scale", 1)) : std::nullopt,
                     call.Float("softcap", 0)};
  const Value keys = builder.Iota(key.dim(2));
  if (call.HasInput(3)) {
    // Keys that a short mask leaves out are masked.
    const Expr length = call[3].dim(-1);
    Value mask = call[3];
    if (!call.facts().Proves(Eq(length, key.dim(2)))) {
      mask = PadAxis(mask, -1, 0, key.dim(2) - length);
      scoring.allowed.push_back(Less(keys, builder.Dim(length)));
    }
    (mask.dtype() == DType::kBool ? scoring.allowed : scoring.biases).push_back(mask);
  }
  Value offset = builder.Dim(call.HasInput(4) ? call[4].dim(2) : 0);
  if (call.HasInput(6)) {
    const Value lengths = AlongAxis(call[6], 0, 4);
    scoring.allowed.push_back(Less(keys, lengths));
    offset = lengths - builder.Dim(query.dim(2));
  }
  const Value ahead = KeysAhead(query, key) - offset;
  if (call.Int("is_causal", 0) != 0) scoring.allowed.push_back(LessEqual(ahead, 0.0));
  if (const auto left = static_cast<double>(call.Int("left_window_size", -1)); left >= 0)
    scoring.allowed.push_back(LessEqual(-left, ahead));
  if (const auto right = static_cast<double>(call.Int("right_window_size", -1)); right >= 0)
    scoring.allowed.push_back(LessEqual(ahead, right));

  const Attended attended = Attend(query, key, value, scoring);
  const std::array stages = {attended.scores, attended.capped, attended.logits, attended.shares};
  const int64_t stage = call.Int("qk_matmul_output_mode", 0);
  if (stage < 0 || stage >= std::ssize(stages))
    return call.Fail("unknown qk_matmul_output_mode ", stage);
  return std::vector{joined ? JoinHeads(attended.result) : attended.result, key, value,
                     stages[stage]};
}

Value RotaryEmbedding(Call& call) {
  const bool joined = call[0].rank() == 3;
  const int64_t heads = call.Int("num_heads", 0);
  const Value x = joined ? SplitHeads(call[0], heads) : call[0];
  const int64_t turned = call.Int("rotary_embedding_dim", 0);
  const auto table = [&](int i) {
    const Value rows = call.HasInput(3) ? Take(call[i], call[3], 0) : call[i];
    return Unsqueeze(SliceAxis(rows, -1, 0, FloorDiv(turned > 0 ? turned : x.dim(-1), 2)), 1);
  };
  const Value cos = table(1);
  const Value y = Rotate(x, cos, table(2), call.Int("interleaved", 0) != 0);
  return joined ? JoinHeads(y) : y;
}

// The state is [batch, heads, key size, value size].
Results LinearAttention(Call& call) {
  const std::string rule = call.String("update_rule", "gated_delta");
  const bool gated = rule == "gated" || rule == "gated_delta";
  const bool delta = rule == "delta" || rule == "gated_delta";
  if (!gated && !delta && rule != "linear") return call.Fail("unknown update_rule ", rule);
  call.Ignore("chunk_size");
  call.RefuseIfSet("state_window");
  const int64_t heads = call.Int("kv_num_heads", 0);
  const auto split = [&](int i, int64_t count) {
    return SplitHeads(Cast(call[i], DType::kF32), count);
  };
  const Value query = split(0, call.Int("q_num_heads", 0));
  const Value key = split(1, heads);
  const Value value = split(2, heads);
  const Value decay = gated ? split(4, heads) : key;
  const Value rate = delta ? split(5, call[5].dim(2) == 1 ? 1 : heads) : key;
  const Value initial =
      call.HasInput(3)
          ? Cast(call[3], DType::kF32)
          : call.builder().Full({key.dim(0), heads, key.dim(3), value.dim(3)}, DType::kF32, 0);
  const std::vector<Value> results = While(
      call.builder(), key.dim(2), {initial},
      [&](ir::Builder& body, const Expr& trip, const std::vector<Value>& carried) {
        body.Require(Lt(trip, key.dim(2)), "a trip is past the end");
        const auto row = [&](Value x) { return SliceAxis(Use(body, x), 2, trip, 1); };
        Value state = gated ? carried[0] * SwapAxes(Unary(Op::kExp, row(decay)), 2, 3) : carried[0];
        Value added = row(value);
        if (delta) added = added - MatMul(row(key), state);
        if (delta) added = added * row(rate);
        state = state + SwapAxes(row(key), 2, 3) * added;
        const Value queries = ReshapeAxes(row(query), 1, 2, {heads, FloorDiv(query.dim(1), heads)});
        return ir::Trip{
            1,
            {state},
            {Reshape(MatMul(queries, state), {key.dim(0), query.dim(1) * value.dim(3)})}};
      });
  if (!call.ok()) return query;
  const double scale = call.Float("scale", 0);
  const Value y = SwapAxes(results[1], 0, 1);
  const Value scaled =
      scale != 0 ? y * scale
                 : y / Unary(Op::kSqrt, Cast(call.builder().Dim(key.dim(3)), DType::kF32));
  return std::vector{Cast(scaled, call[0].dtype()),
                     Cast(results[0], call[call.HasInput(3) ? 3 : 0].dtype())};
}

}  // namespace

Lowerings AttentionLowerings() {
  return {{"Attention", Attention},
          {"LinearAttention", LinearAttention},
          {"RotaryEmbedding", RotaryEmbedding},
          {"com.microsoft.LinearAttention", LinearAttention}};
}

}  // namespace weft::onnx
