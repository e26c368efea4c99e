// RNN, GRU and LSTM. The inputs of all steps are projected at once, and a loop does the rest.
#include <array>

#include "weft/importer/call.h"
#include "weft/importer/ops/quantisation.h"
#include "weft/ir/body.h"
#include "weft/ir/control.h"

namespace weft::onnx {
namespace {

using Values = std::vector<Value>;

// The activations of all directions, which take alphas and betas from two lists in turn.
std::vector<Activation> ReadActivations(Call& call, const std::vector<std::string>& defaults) {
  const std::array lists = {call.FloatList("activation_alpha"), call.FloatList("activation_beta")};
  std::array<size_t, 2> used = {};
  const auto next = [&](int list, double otherwise) {
    return used[list] < lists[list].size() ? lists[list][used[list]++] : otherwise;
  };
  std::vector<Activation> activations;
  for (const std::string& name : call.StringList("activations", defaults))
    activations.push_back(FindActivation(call, name, next));
  if (activations.size() < defaults.size()) call.Fail("there are too few activations");
  return activations;
}

// One direction's parameters, within the loop.
struct Cell {
  Value Gate(Value all, int64_t i, int64_t count = 1) const {
    return SliceAxis(all, -1, i * size, count * size);
  }
  // The recurrent part of some gates, with its bias.
  Value Recur(Value h, int64_t i, int64_t count) const {
    return MatMul(in_bytes ? ThroughBytes(h) : h, Gate(weights, i, count)) + Gate(bias, i, count);
  }
  // Activation number `i` of a gate's sum.
  Value Activate(int i, Value sum) const {
    const double clip = call.Float("clip", 0);
    return f[i](clip > 0 ? Minimum(Maximum(sum, -clip), clip) : sum);
  }

  Call& call;
  Expr size;
  Value weights;  // [size, gates * size]
  Value bias;
  std::optional<Value> peepholes;
  absl::Span<const Activation> f;
  bool in_bytes = false;
};

Values SimpleStep(const Cell& cell, Value x, const Values& state) {
  return {cell.Activate(0, x + cell.Recur(state[0], 0, 1))};
}

Values GruStep(const Cell& cell, Value x, const Values& state) {
  const Value h = state[0];
  const bool linear_first = cell.call.Int("linear_before_reset", 0) != 0;
  const Value recurrent = cell.Recur(h, 0, linear_first ? 3 : 2);
  const auto gate = [&](int i) {
    return cell.Activate(0, cell.Gate(x, i) + cell.Gate(recurrent, i));
  };
  const Value update = gate(0);
  const Value reset = gate(1);
  const Value gated = linear_first ? reset * cell.Gate(recurrent, 2) : cell.Recur(reset * h, 2, 1);
  const Value candidate = cell.Activate(1, cell.Gate(x, 2) + gated);
  return {candidate + update * (h - candidate)};
}

Values LstmStep(const Cell& cell, Value x, const Values& state) {
  const Value all = x + cell.Recur(state[0], 0, 4);
  const auto gate = [&](int i, Value c) {
    const Value sum = cell.Gate(all, i);
    return cell.Activate(0, cell.peepholes ? sum + cell.Gate(*cell.peepholes, i) * c : sum);
  };
  const Value input = gate(0, state[1]);
  const Value kept =
      (cell.call.Int("input_forget", 0) != 0 ? 1.0 - input : gate(2, state[1])) * state[1];
  const Value c = kept + input * cell.Activate(1, cell.Gate(all, 3));
  const Value output = gate(1, c);
  return {output * cell.f[2](c), c};
}

// With `in_bytes`, the weights are quantised and transposed, and so are the operands that meet
// them.
Results Recurrent(Call& call, int states, std::vector<std::string> defaults,
                  Values (*step)(const Cell&, Value, const Values&), bool in_bytes = false) {
  ir::Builder& builder = call.builder();
  const std::string direction = call.String("direction", "forward");
  if (direction != "forward" && direction != "reverse" && direction != "bidirectional")
    return call.Fail("unknown direction ", direction);
  const int directions = direction == "bidirectional" ? 2 : 1;
  const size_t each = defaults.size();
  for (size_t i = 0; i < each * (directions - 1); ++i) defaults.push_back(defaults[i]);
  const std::vector<Activation> activations = ReadActivations(call, defaults);
  const bool batch_first = call.Int("layout", 0) != 0;
  const auto time_first = [&](Value x) { return batch_first ? SwapAxes(x, 0, 1) : x; };
  const Value x = time_first(call[0]);
  const Expr size = call[2].dim(in_bytes ? 1 : 2);
  const Expr width = call[2].dim(in_bytes ? 2 : 1);
  // Input 1 or 2 of a direction, as [depth, gates * size].
  const auto matrix = [&](int i, int d) {
    if (!in_bytes) return SwapAxes(Pick(call[i], 0, d), 0, 1);
    const auto row = [&](int input) { return Unsqueeze(Flatten(Pick(call[input], 0, d)), 0); };
    const Value scales = row(6 + 2 * i);
    const Value zeros = row(7 + 2 * i);
    return Dequantise(Pick(call[i], 0, d), scales, zeros, {.length = width});
  };
  call.Ignore("hidden_size");

  std::vector<Values> parts(1 + states);
  for (int d = 0; d < directions && call.ok(); ++d) {
    const bool backwards = d == 1 || direction == "reverse";
    const Value bias =
        call.HasInput(3) ? Pick(call[3], 0, d) : builder.Full({2 * width}, x.dtype(), 0);
    const Value product = MatMul(in_bytes ? ThroughBytes(x) : x, matrix(1, d));
    const Value projected = product + SliceAxis(bias, 0, 0, width);
    const Value weights = matrix(2, d);
    Values initial;
    for (int i = 5; i < 5 + states; ++i) {
      const Value state =
          initial.emplace_back(call.HasInput(i) ? Pick(time_first(call[i]), 0, d)
                                                : builder.Full({x.dim(1), size}, x.dtype(), 0));
      // Broadcasting would let the state's shape change between the steps.
      builder.Require(Eq(state.dim(0), x.dim(1)), "the initial state has another batch size");
      builder.Require(Eq(state.dim(1), size), "the initial state has another hidden size");
    }
    if (call.HasInput(4))
      builder.Require(Eq(call[4].dim(0), x.dim(1)), "the lengths have another batch size");
    Values results = While(
        builder, x.dim(0), initial, [&](ir::Builder& body, const Expr& trip, const Values& state) {
          body.Require(Lt(trip, x.dim(0)), "a trip is past the end");
          const Expr time = backwards ? x.dim(0) - 1 - trip : trip;
          const Cell cell = {
              call,
              size,
              Use(body, weights),
              SliceAxis(Use(body, bias), 0, width, width),
              call.HasInput(7) ? std::optional(Pick(Use(body, call[7]), 0, d)) : std::nullopt,
              absl::MakeSpan(activations).subspan(d * each),
              in_bytes};
          ir::Trip next = {1, step(cell, Pick(Use(body, projected), 0, time), state)};
          Value y = next.carried[0];
          if (call.HasInput(4)) {
            const Value lengths = Cast(Unsqueeze(Use(body, call[4]), 1), DType::kI64);
            const Value running = Less(body.Dim(time), lengths);
            for (int i = 0; i < states; ++i)
              next.carried[i] = Select(running, next.carried[i], state[i]);
            y = Select(running, y, body.Scalar(y.dtype(), 0));
          }
          if (call.HasOutput(0)) next.stacked = {y};
          return next;
        });
    if (!call.ok()) break;
    const Value y = results.back();
    parts[0].push_back(Unsqueeze(backwards && call.HasOutput(0) ? Reverse(y, 0) : y, 1));
    for (int i = 0; i < states; ++i) {
      // The last state of an empty sequence is zeros, and not the initial one.
      if (call.HasInput(4)) {
        const Value has_steps = Less(0.0, Unsqueeze(call[4], 1));
        results[i] = Select(has_steps, results[i], builder.Scalar(x.dtype(), 0));
      }
      parts[1 + i].push_back(Unsqueeze(results[i], 0));
    }
  }
  if (!call.ok()) return x;
  const Value y = ir::Concat(parts[0], 1);
  Values outputs = {batch_first ? MoveAxis(y, 2, 0) : y};
  for (int i = 0; i < states; ++i) outputs.push_back(time_first(ir::Concat(parts[1 + i], 0)));
  return outputs;
}

}  // namespace

Lowerings RecurrentLowerings() {
  return {{"GRU", [](Call& c) { return Recurrent(c, 1, {"Sigmoid", "Tanh"}, GruStep); }},
          {"LSTM", [](Call& c) { return Recurrent(c, 2, {"Sigmoid", "Tanh", "Tanh"}, LstmStep); }},
          {"com.microsoft.DynamicQuantizeLSTM",
           [](Call& c) {
             return Recurrent(c, 2, {"Sigmoid", "Tanh", "Tanh"}, LstmStep, /*in_bytes=*/true);
           }},
          {"RNN", [](Call& c) { return Recurrent(c, 1, {"Tanh"}, SimpleStep); }}};
}

}  // namespace weft::onnx
