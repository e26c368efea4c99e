// The attention ops in ONNX Runtime's optimised exports.
#include <array>

#include "weft/importer/call.h"
#include "weft/importer/ops/heads.h"

namespace weft::onnx {
namespace {

void RefuseInputsFrom(const Call& call, int first) {
  for (int i = first; i < call.input_count(); ++i) {
    if (call.HasInput(i)) call.Refuse("input ", i, " is not supported");
  }
}

void RefuseIfSet(Call& call, const char* name, int64_t unset = 0) {
  if (call.Int(name, unset) != unset) call.Refuse("attribute ", name, " is not supported");
}

std::optional<double> Scale(Call& call) {
  const double scale = call.Float("scale", 0);
  return scale != 0 ? std::optional(scale) : std::nullopt;
}

// Masked keys get a large negative bias here, and not minus infinity.
// The first `past` keys are from before the first query.
Value AttendWithPadding(Call& call, Value query, Value key, Value value, const Expr& past,
                        int mask_input, int bias_input) {
  Scoring scoring = {Scale(call)};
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
  RefuseInputsFrom(call, 6);
  for (const char* name : {"do_rotary", "past_present_share_buffer"}) RefuseIfSet(call, name);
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
  RefuseInputsFrom(call, 8);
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

// `x` has split heads, and `positions` is [batch or 1, length].
Value RotateAt(Value x, Value positions, Value cos, Value sin, bool interleaved) {
  const Value cosines = Unsqueeze(Take(cos, positions, 0), 1);
  return Rotate(x, cosines, Unsqueeze(Take(sin, positions, 0), 1), interleaved);
}

Value RotaryEmbedding(Call& call) {
  RefuseIfSet(call, "is_packed_batching");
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

// Each sequence has a length of its own in the cache, and the rest of that is zeros.
Results GroupQueryAttention(Call& call) {
  ir::Builder& builder = call.builder();
  RefuseInputsFrom(call, 11);
  for (const char* name : {"smooth_softmax", "qk_output"}) {
    if (call.Int(name, 0) > 0) return call.Refuse("attribute ", name, " is not supported");
  }
  const std::array heads = {call.Int("num_heads", 0), call.Int("kv_num_heads", 0),
                            call.Int("kv_num_heads", 0)};
  std::vector<Value> parts;
  for (int64_t i = 0, start = 0; i < 3; start += heads[i++]) {
    if (heads[i] < 1 || heads[i] > INT32_MAX)
      return call.Fail("the numbers of heads are not positive");
    parts.push_back(call.HasInput(1) ? SplitHeads(call[static_cast<int>(i)], heads[i])
                                     : SliceAxis(SplitHeads(call[0], heads[0] + 2 * heads[1]), 1,
                                                 start, heads[i]));
  }
  const Expr fresh = parts[0].dim(2);
  // A layer that shares another's cache adds no keys: the cache has them already.
  const Expr added = parts[1].dim(2);
  builder.Require(Eq(Min(added, Max(fresh - added, added - fresh)), 0),
                  "the keys must be as many as the queries, or none");
  const Expr total = call.Size(6);
  builder.Require(Ge(total, fresh), "total_sequence_length is below the length of the query");
  const Value lengths = Cast(Reshape(call[5], {parts[0].dim(0), 1}), DType::kI64) + 1.0;
  // A first prompt may be padded on the right, and has no past whatever its lengths.
  const Value has_past = builder.Dim(Min(total - fresh, 1));
  const Value past = Maximum(lengths - builder.Dim(fresh), 0.0) * has_past;
  const bool interleaved = call.Int("rotary_interleaved", 0) != 0;
  if (call.Int("do_rotary", 0) != 0) {
    Value positions = past + builder.Iota(fresh);
    // Of a first prompt's positions only the very first is read, and the others follow it.
    if (call.HasInput(9)) {
      const Value counted = Pick(Flatten(call[9]), 0, 0) + positions;
      positions = Select(Equal(has_past, 0.0), counted, call[9]);
    }
    for (const int i : {0, 1}) {
      parts[i] = RotateAt(parts[i], SliceAxis(positions, 1, 0, parts[i].dim(2)), call[7], call[8],
                          interleaved);
    }
  }

  const Value offset = ReshapeAxes(past, 1, 1, {1, 1, 1});
  const Value cached = offset + builder.Dim(fresh - added);
  for (const int i : {1, 2}) {
    const Value old = call.HasInput(2 + i) ? call[2 + i] : SliceAxis(parts[i], 2, 0, 0);
    const Expr room = Max(total, old.dim(2));
    const Value at = AlongAxis(builder.Iota(room), 2, 4);
    const Value is_past = Less(at, cached);
    const Value since = at - cached;
    const Value index =
        Select(is_past, at, Minimum(since, builder.Dim(added)) + builder.Dim(old.dim(2)));
    const Value source = ir::Concat({old, PadAxis(parts[i], 2, 0, 1)}, 2);
    parts[i] = TakeAlong(
        source, BroadcastTo(index, {source.dim(0), source.dim(1), room, source.dim(3)}), 2);
  }
  Scoring scoring = {Scale(call), call.Float("softcap", 0)};
  const Value ahead = KeysAhead(parts[0], parts[1]) - offset;
  scoring.allowed.push_back(LessEqual(ahead, 0.0));
  // No query sees a prompt's padding, not even that of the padding.
  scoring.allowed.push_back(
      Less(builder.Iota(parts[1].dim(2)), ReshapeAxes(lengths, 1, 1, {1, 1, 1})));
  if (const auto window = static_cast<double>(call.Int("local_window_size", -1)); window >= 0)
    scoring.allowed.push_back(Less(-window, ahead));
  if (call.HasInput(10))
    scoring.biases.push_back(PadAxis(call[10], 3, 0, parts[1].dim(2) - call[10].dim(3)));
  return std::vector{JoinHeads(Attend(parts[0], parts[1], parts[2], scoring).result), parts[1],
                     parts[2]};
}

}  // namespace

Lowerings ContribAttentionLowerings() {
  return {{"com.microsoft.Attention", Attention},
          {"com.microsoft.GroupQueryAttention", GroupQueryAttention},
          {"com.microsoft.MultiHeadAttention", MultiHeadAttention},
          {"com.microsoft.RotaryEmbedding", RotaryEmbedding}};
}

}  // namespace weft::onnx
