// What the attention ops of ONNX and of ONNX Runtime are both made of.
#pragma once

#include <optional>
#include <vector>

#include "weft/importer/call.h"

namespace weft::onnx {

// Between [batch, length, heads * size] and [batch, heads, length, size].
Value SplitHeads(Value x, int64_t heads);
Value JoinHeads(Value x);

// Turns the first 2 * cos.dim(-1) elements of the last axis, in pairs that are neighbours or else
// half of that apart. `cos` and `sin` broadcast to the other axes.
Value Rotate(Value x, Value cos, Value sin, bool interleaved);

// The same for split heads, by tables with a row for each position. `positions` is [batch or 1,
// length].
Value RotateAt(Value x, Value positions, Value cos, Value sin, bool interleaved);

// ONNX Runtime's attribute, where 0 is the default.
std::optional<double> ContribScale(Call& call);

struct Scoring {
  std::optional<double> scale;  // By default, one over the root of the head's size.
  double softcap = 0;
  // These broadcast to [batch, heads, queries, keys].
  std::vector<Value> biases;
  std::vector<Value> allowed;
  // [heads or 1]: the logit of one more key, whose value is zeros.
  std::optional<Value> sink;
};

// The stages of attention. Where a query may see no key, its shares are zeros.
struct Attended {
  Value scores;
  Value capped;
  Value logits;
  Value shares;
  Value result;
};

// On split heads. Keys and values may have fewer, each for a run of the queries' heads.
Attended Attend(Value query, Value key, Value value, const Scoring& scoring);

// [queries, keys]: how far each key is ahead of each query, if the first of both were level.
Value KeysAhead(Value query, Value key);

}  // namespace weft::onnx
