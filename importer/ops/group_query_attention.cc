// ONNX Runtime's attention over a cache. Each sequence has a length of its own there, and the rest
// of the cache is zeros.
#include <array>

#include "weft/importer/ops/heads.h"
#include "weft/importer/ops/quantisation.h"
#include "weft/ir/composites.h"

namespace weft::onnx {
namespace {

enum Input : uint8_t {
  kPastKey = 3,
  kLengths = 5,
  kTotalLength,
  kCos,
  kSin,
  kPositions,
  kBias,
  kSink,
  kKeyScale,
  kQueryNorm = 14,
  kQueryLengths = 16
};

// The query, the key and the value, with split heads.
std::vector<Value> Projections(Call& call) {
  const std::array heads = {call.Int("num_heads", 0), call.Int("kv_num_heads", 0),
                            call.Int("kv_num_heads", 0)};
  std::vector<Value> parts;
  for (int64_t i = 0, start = 0; i < 3; start += heads[i++]) {
    if (heads[i] < 1 || heads[i] > INT32_MAX)
      return std::vector(3, call.Fail("the numbers of heads are not positive"));
    parts.push_back(call.HasInput(1) ? SplitHeads(call[static_cast<int>(i)], heads[i])
                                     : SliceAxis(SplitHeads(call[0], heads[0] + 2 * heads[1]), 1,
                                                 start, heads[i]));
  }
  for (const int i : {0, 1}) {
    const double epsilon = call.Float(i == 0 ? "q_norm_epsilon" : "k_norm_epsilon",
                                      call.Float("qk_norm_epsilon", 1e-6));
    if (call.HasInput(kQueryNorm + i))
      parts[i] = RmsNormalize(parts[i], {-1}, epsilon) * call[kQueryNorm + i];
  }
  return parts;
}

// The scale of a cache of bytes, for keys or for values.
std::optional<Value> CacheScale(Call& call, int i, Value fresh) {
  const std::string kind = call.String(i == 0 ? "k_quant_type" : "v_quant_type", "NONE");
  const int64_t bits = call.Int("kv_cache_bit_width", 0);
  if (kind == "NONE") return std::nullopt;
  if (bits != 8 || call[kPastKey + i].dtype() != DType::kI8)
    return call.Refuse("a quantised cache is supported in int8 alone");
  return Reshape(Cast(call[kKeyScale + i], DType::kF32),
                 kind == "PER_TENSOR" ? Shape() : Shape{fresh.dim(1), 1, fresh.dim(3)});
}

// `old`, with room for `total` rows, and those of `fresh` from `cached` on, [batch, 1, 1, 1].
Value Cache(Value old, Value fresh, Value cached, const Expr& total) {
  ir::Builder& builder = old.builder();
  const Expr room = Max(total, old.dim(2));
  const Value at = AlongAxis(builder.Iota(room), 2, 4);
  const Value is_past = Less(at, cached);
  const Value since = Minimum(at - cached, builder.Dim(fresh.dim(2)));
  const Value index = Select(is_past, at, since + builder.Dim(old.dim(2)));
  const Value source = ir::Concat({old, PadAxis(fresh, 2, 0, 1)}, 2);
  return TakeAlong(source, BroadcastTo(index, {source.dim(0), source.dim(1), room, source.dim(3)}),
                   2);
}

// The same in the form that the compiler does in place, for a cache that has had every token so
// far. What lies past a sequence's length is not cleared, since nobody sees it.
Value AppendedCache(Value old, Value fresh, Value cached, const Expr& total) {
  ir::Builder& builder = old.builder();
  const Expr added = fresh.dim(2);
  builder.Require(Eq(total, old.dim(2) + added),
                  "the total length must count the tokens that the state holds, and the new ones");
  const Value padded = PadAxis(old, 2, 0, added);
  const Value at = BroadcastTo(cached + AlongAxis(builder.Iota(added), 2, 4), fresh.shape());
  return builder.Add({Op::kScatter,
                      {padded.id(), fresh.id(), at.id()},
                      {{"axes", {0, 1, -1, 3}}, {"combine", {0}}, {"appends", {2}}}});
}

Results GroupQueryAttention(Call& call) {
  ir::Builder& builder = call.builder();
  call.RefuseInputsFrom(kQueryLengths + 1);
  call.RefuseIfSet("sliding_window_cache");
  std::vector<Value> parts = Projections(call);
  const Expr fresh = parts[0].dim(2);
  // A layer that shares another's cache adds no keys: the cache has them already.
  const Expr added = parts[1].dim(2);
  builder.Require(Eq(Min(added, Max(fresh - added, added - fresh)), 0),
                  "the keys must be as many as the queries, or none");
  const Expr total = call.Size(kTotalLength);
  const auto column = [&](int i) {
    return Cast(Reshape(call[i], {parts[0].dim(0), 1}), DType::kI64);
  };
  const Value lengths = column(kLengths) + 1.0;
  // A first prompt may be padded on the right, and has no past whatever its lengths.
  const bool is_chunk = call.HasInput(kQueryLengths);
  if (!is_chunk)
    builder.Require(Ge(total, fresh), "total_sequence_length is below the length of the query");
  const Value has_past = builder.Dim(is_chunk ? 1 : Min(total - fresh, 1));
  const Value past =
      Maximum(lengths - (is_chunk ? column(kQueryLengths) : builder.Dim(fresh)), 0.0) * has_past;
  const bool interleaved = call.Int("rotary_interleaved", 0) != 0;
  if (call.Int("do_rotary", 0) != 0) {
    Value positions = past + builder.Iota(fresh);
    if (is_chunk) positions = Minimum(positions, lengths - 1.0);
    // Of a first prompt's positions only the very first is read, and the others follow it.
    if (call.HasInput(kPositions)) {
      const Value counted = Pick(Flatten(call[kPositions]), 0, 0) + positions;
      positions = Select(Equal(has_past, 0.0), counted, call[kPositions]);
    }
    for (const int i : {0, 1}) {
      parts[i] = RotateAt(parts[i], SliceAxis(positions, 1, 0, parts[i].dim(2)), call[kCos],
                          call[kSin], interleaved);
    }
  }

  const Value offset = ReshapeAxes(past, 1, 1, {1, 1, 1});
  const Value cached = offset + builder.Dim(fresh - added);
  std::vector<Value> results = parts;
  for (const int i : {0, 1}) {
    Value rows = parts[1 + i];
    const std::optional<Value> scale = CacheScale(call, i, rows);
    if (scale) {
      const Value zero = builder.Scalar(DType::kI8, 0);
      rows = Quantised(Cast(rows, DType::kF32) / *scale, zero, DType::kI8);
    }
    const Value old = call.HasInput(kPastKey + i) ? call[kPastKey + i] : SliceAxis(rows, 2, 0, 0);
    const bool appends = call.datum(kPastKey + i).is_state && !is_chunk && added == fresh;
    results[1 + i] = parts[1 + i] = (appends ? AppendedCache : Cache)(old, rows, cached, total);
    if (scale) parts[1 + i] = Cast(Cast(results[1 + i], DType::kF32) * *scale, parts[0].dtype());
  }

  const Expr keys = parts[1].dim(2);
  Scoring scoring = {ContribScale(call), call.Float("softcap", 0)};
  const Value ahead = KeysAhead(parts[0], parts[1]) - offset;
  if (call.Int("causal", 1) != 0) scoring.allowed.push_back(LessEqual(ahead, 0.0));
  // No query sees a prompt's padding, not even that of the padding.
  scoring.allowed.push_back(Less(builder.Iota(keys), ReshapeAxes(lengths, 1, 1, {1, 1, 1})));
  if (const auto window = static_cast<double>(call.Int("local_window_size", -1)); window >= 0)
    scoring.allowed.push_back(Less(-window, ahead));
  if (call.HasInput(kBias))
    scoring.biases.push_back(PadAxis(call[kBias], 3, 0, keys - call[kBias].dim(3)));
  if (call.Int("smooth_softmax", -1) == 1) scoring.sink = builder.Full({1}, DType::kF32, 0);
  if (call.HasInput(kSink)) scoring.sink = call[kSink];
  const Attended attended = Attend(parts[0], parts[1], parts[2], scoring);
  results[0] = JoinHeads(attended.result);
  if (call.Int("qk_output", 0) == 2) results.push_back(SliceAxis(attended.shares, 3, 0, total));
  return results;
}

}  // namespace

Lowerings GroupQueryAttentionLowerings() {
  return {{"com.microsoft.GroupQueryAttention", GroupQueryAttention}};
}

}  // namespace weft::onnx
