// If, Loop and Scan.
#include "weft/ir/control.h"

#include <algorithm>

#include "weft/importer/call.h"
#include "weft/ir/body.h"

namespace weft::onnx {
namespace {

// Stands for no limit, and leaves room for arithmetic.
constexpr int64_t kEndless = int64_t{1} << 60;

Results If(Call& call) {
  const Expr condition = call.Size(0);
  call.Ignore("then_branch");
  call.Ignore("else_branch");
  return ir::If(
      call.builder(), condition, [&](ir::Builder& body) { return call.Body("then_branch", body); },
      [&](ir::Builder& body) { return call.Body("else_branch", body); });
}

std::vector<Value> InputsFrom(const Call& call, int first, int end) {
  std::vector<Value> inputs;
  for (int i = first; i < end; ++i) inputs.push_back(call[i]);
  return inputs;
}

Results Loop(Call& call) {
  Expr limit = call.HasInput(0) ? Min(call.Size(0), kEndless) : kEndless;
  if (call.HasInput(1)) limit = Max(limit, 0) * call.Size(1);
  const std::vector<Value> initial = InputsFrom(call, 2, call.input_count());
  call.Ignore("body");
  return While(
      call.builder(), limit, initial,
      [&](ir::Builder& body, const Expr& trip, std::vector<Value> inputs) {
        const auto declared = [&](Value x, int i) {
          return Reshape(x, Shape(std::min(call.BodyInputRank("body", i), 1), 1));
        };
        inputs.insert(inputs.begin(),
                      {declared(body.Dim(trip), 0), declared(body.Scalar(DType::kBool, 1), 1)});
        const std::vector<Value> outputs = call.Body("body", body, inputs);
        if (outputs.size() <= initial.size())
          return ir::Trip{.carried = {body.Fail(Invalid("the body has too few outputs"))}};
        const Shape again = call.HasInput(1) ? ReadValues(Reshape(outputs[0], {})) : Shape{1};
        const auto split = outputs.begin() + 1 + std::ssize(initial);
        return ir::Trip{
            body.ok() ? again[0] : 0, {outputs.begin() + 1, split}, {split, outputs.end()}};
      });
}

Results Scan(Call& call) {
  if (call.opset() < 9) return call.Refuse("Scan is supported from opset 9");
  const int64_t count = call.Int("num_scan_inputs", 0);
  if (count < 1 || count > call.input_count())
    return call.Fail("num_scan_inputs does not suit the inputs");
  const int states = call.input_count() - static_cast<int>(count);
  const auto nth = [&](const char* name, size_t i) {
    const Dims list = call.IntList(name);
    return i < list.size() ? list[i] : 0;
  };
  const Expr length = call[states].dim(nth("scan_input_axes", 0));
  for (int i = 1; i < count; ++i)
    call.builder().Require(Eq(length, call[states + i].dim(nth("scan_input_axes", i))),
                           "the scanned inputs differ in length");
  std::vector<Value> results = While(
      call.builder(), length, InputsFrom(call, 0, states),
      [&](ir::Builder& body, const Expr& trip, std::vector<Value> inputs) {
        body.Require(Lt(trip, length), "a trip is past the end");
        for (int i = 0; i < count; ++i) {
          const Expr position = nth("scan_input_directions", i) != 0 ? length - 1 - trip : trip;
          inputs.push_back(Pick(Use(body, call[states + i]), nth("scan_input_axes", i), position));
        }
        const std::vector<Value> outputs = call.Body("body", body, inputs);
        const auto split = outputs.begin() + std::min<int64_t>(states, std::ssize(outputs));
        return ir::Trip{1, {outputs.begin(), split}, {split, outputs.end()}};
      });
  for (size_t i = states; i < results.size(); ++i) {
    if (nth("scan_output_directions", i - states) != 0) results[i] = Reverse(results[i], 0);
    results[i] = MoveAxis(results[i], 0, nth("scan_output_axes", i - states));
  }
  call.Ignore("scan_output_directions");
  call.Ignore("scan_output_axes");
  return results;
}

}  // namespace

Lowerings ControlLowerings() { return {{"If", If}, {"Loop", Loop}, {"Scan", Scan}}; }

}  // namespace weft::onnx
