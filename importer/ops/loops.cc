// Loop and Scan.
#include <algorithm>

#include "weft/importer/call.h"
#include "weft/ir/body.h"
#include "weft/ir/control.h"

namespace weft::onnx {
namespace {

// Stands for no limit, and leaves room for arithmetic.
constexpr int64_t kEndless = int64_t{1} << 60;

// How a sequence goes round a loop.
struct Carriage {
  bool operator==(const Carriage&) const = default;

  SequenceForm form;
  // Each trip only appends tensors of one shape. Those are then stacked, where carrying the
  // sequence would copy all of it in each trip.
  bool appends = true;
};

class LoopLowering {
 public:
  explicit LoopLowering(Call& call) : call_(call) {
    limit_ = call.HasInput(0) ? Min(call.Size(0), kEndless) : kEndless;
    if (call.HasInput(1)) limit_ = Max(limit_, 0) * call.Size(1);
    call.Ignore("body");
    for (int i = 2; i < call.input_count(); ++i) {
      initial_.push_back(call.datum(i));
      if (const std::optional<Sequence>& sequence = initial_.back().sequence) {
        carriages_[i - 2] = {FormOf(*sequence)};
        if (sequence->is_read) *sequence->is_read = true;
      }
    }
  }

  std::vector<Datum> Run() {
    // Trials find what the sequences' tensors have in common. Each can only lose some of that.
    for (bool again = !carriages_.empty(); again && call_.ok();) {
      ir::Body trial(&call_.builder());
      Build(trial);
      again = learnt_ != carriages_;
      carriages_ = learnt_;
    }
    return Build(call_.builder());
  }

 private:
  std::vector<Datum> Build(ir::Builder& builder) {
    learnt_ = carriages_;
    std::vector<Value> carried;
    for (size_t i = 0; i < initial_.size(); ++i) Flatten(builder, i, initial_[i], carried);
    const std::vector<Value> values =
        While(builder, limit_, carried, std::bind_front(&LoopLowering::MakeTrip, this));
    if (!builder.ok()) return {};
    size_t stacked = carried.size();
    std::vector<Datum> results = Unflatten(values);
    for (const auto& [i, carriage] : carriages_) {
      if (!carriage.appends) continue;
      const Sequence before = *Use(builder, initial_[i]).sequence;
      const Value stack = values[stacked++];  // [trips, tensors in each, ...]
      const Packed added = Unstack(ReshapeAxes(stack, 0, 2, {stack.dim(0) * stack.dim(1)}));
      results[i].sequence->packed =
          before.length() == 0 ? added : Join({Pack(builder, before), added});
    }
    results.insert(results.end(), values.begin() + static_cast<ptrdiff_t>(stacked), values.end());
    return results;
  }

  // Adds what is carried for the loop's value number `i`.
  void Flatten(ir::Builder& builder, size_t i, const Datum& given, std::vector<Value>& carried) {
    const Datum datum = Use(builder, given);
    const auto carriage = carriages_.find(i);
    if (carriage == carriages_.end()) {
      carried.push_back(TensorOf(builder, datum));
    } else if (!datum.sequence) {
      builder.Fail(Invalid("carried value ", i, " stops being a sequence"));
    } else {
      // One that is appended to is an empty stand-in, which tells whether the body looks at it.
      const auto& [form, appends] = carriage->second;
      const Packed packed = Pack(builder, appends ? Sequence() : *datum.sequence, form);
      carried.insert(carried.end(), {packed.flat, packed.dims});
    }
  }

  std::vector<Datum> Unflatten(const std::vector<Value>& values) const {
    std::vector<Datum> data;
    for (size_t i = 0, next = 0; i < initial_.size(); ++i) {
      const auto carriage = carriages_.find(i);
      if (carriage == carriages_.end()) {
        data.emplace_back(values[next++], initial_[i].narrow);
        continue;
      }
      Sequence sequence = {.dtype = carriage->second.form.dtype,
                           .is_read = std::make_shared<bool>(false)};
      if (const auto& common = carriage->second.form.common)
        sequence.packed = {values[next], values[next + 1], *common};
      next += 2;
      data.emplace_back(std::move(sequence));
    }
    return data;
  }

  void Learn(Carriage& carriage, const Sequence& before, const Sequence& after) const {
    carriage.form = Merge(carriage.form, FormOf(after), call_.builder());
    const auto& common = carriage.form.common;
    carriage.appends &= !*before.is_read && after.is_read == before.is_read &&
                        !after.loose.empty() && common &&
                        std::ranges::count(*common, std::optional<Expr>()) == 0;
  }

  ir::Trip MakeTrip(ir::Builder& body, const Expr& trip, const std::vector<Value>& carried) {
    const auto declared = [&](Value x, int i) {
      return Reshape(x, Shape(std::min(call_.BodyInputRank("body", i), 1), 1));
    };
    std::vector<Datum> inputs = Unflatten(carried);
    inputs.insert(inputs.begin(),
                  {declared(body.Dim(trip), 0), declared(body.Scalar(DType::kBool, 1), 1)});
    const std::vector<Datum> outputs = call_.Body("body", body, inputs);
    if (outputs.size() <= initial_.size()) body.Fail(Invalid("the body has too few outputs"));
    for (auto& [i, carriage] : learnt_) {
      if (body.ok() && outputs[i + 1].sequence) {
        Learn(carriage, *inputs[i + 2].sequence, *outputs[i + 1].sequence);
      } else {
        carriage.appends = false;
      }
    }
    if (!body.ok()) return {};
    ir::Trip next = {1, carried};
    if (call_.HasInput(1)) {
      const Shape again = ReadValues(Reshape(TensorOf(body, outputs[0]), {}));
      if (body.ok()) next.again = again[0];
    }
    if (learnt_ != carriages_) {
      body.Fail(Unsupported("a sequence's form is not settled"));
      return {};
    }
    next.carried.clear();
    for (size_t i = 0; i < initial_.size(); ++i) Flatten(body, i, outputs[i + 1], next.carried);
    for (const auto& [i, carriage] : carriages_) {
      if (!carriage.appends) continue;
      std::vector<Value> added = outputs[i + 1].sequence->loose;
      for (Value& x : added) x = Unsqueeze(x, 0);
      next.stacked.push_back(ir::Concat(added, 0));
    }
    for (size_t i = initial_.size() + 1; i < outputs.size(); ++i)
      next.stacked.push_back(TensorOf(body, outputs[i]));
    return next;
  }

  Call& call_;
  Expr limit_;
  std::vector<Datum> initial_;
  std::map<size_t, Carriage> carriages_;  // By position among the carried values.
  std::map<size_t, Carriage> learnt_;
};

// For `inputs` of which the last `count` are scanned. `directions` names that attribute.
std::vector<Value> ScanOver(Call& call, ir::Builder& builder, const std::vector<Value>& inputs,
                            int64_t count, const char* directions) {
  const int64_t states = std::ssize(inputs) - count;
  const auto nth = [&](const char* name, size_t i) {
    const Dims list = call.IntList(name);
    return i < list.size() ? list[i] : 0;
  };
  const Expr length = inputs[states].dim(nth("scan_input_axes", 0));
  for (int i = 1; i < count; ++i)
    builder.Require(Eq(length, inputs[states + i].dim(nth("scan_input_axes", i))),
                    "the scanned inputs differ in length");
  std::vector<Value> results =
      While(builder, length, {inputs.begin(), inputs.begin() + states},
            [&](ir::Builder& body, const Expr& trip, const std::vector<Value>& carried) {
              body.Require(Lt(trip, length), "a trip is past the end");
              std::vector<Datum> data(carried.begin(), carried.end());
              for (int i = 0; i < count; ++i) {
                const Expr position = nth(directions, i) != 0 ? length - 1 - trip : trip;
                data.emplace_back(
                    Pick(ir::Use(body, inputs[states + i]), nth("scan_input_axes", i), position));
              }
              ir::Trip next;
              for (const Datum& output : call.Body("body", body, data))
                (std::ssize(next.carried) < states ? next.carried : next.stacked)
                    .push_back(TensorOf(body, output));
              return next;
            });
  for (size_t i = states; i < results.size(); ++i) {
    if (nth("scan_output_directions", i - states) != 0) results[i] = Reverse(results[i], 0);
    results[i] = MoveAxis(results[i], 0, nth("scan_output_axes", i - states));
  }
  call.Ignore("scan_output_directions");
  call.Ignore("scan_output_axes");
  return results;
}

// Opset 8 has a first axis of sequences, each with a length of its own, and pads what it stacks.
Results ScanBatch(Call& call, int64_t count) {
  const int states = call.input_count() - 1 - static_cast<int>(count);
  const Expr batch = call[1].dim(0);
  const Expr longest = call[1 + states].dim(1);
  return While(call.builder(), batch, {}, [&](ir::Builder& body, const Expr& trip, const auto&) {
    body.Require(Lt(trip, batch), "a trip is past the end");
    const auto row = [&](int i) { return Pick(ir::Use(body, call[i]), 0, trip); };
    const Shape length = call.HasInput(0) ? ReadValues(row(0)) : Shape{longest};
    if (!body.ok()) return ir::Trip();
    std::vector<Value> inputs;
    for (int i = 1; i < call.input_count(); ++i)
      inputs.push_back(i > states ? SliceAxis(row(i), 0, 0, length[0]) : row(i));
    std::vector<Value> results = ScanOver(call, body, inputs, count, "directions");
    for (size_t i = states; i < results.size(); ++i)
      results[i] = PadAxis(results[i], 0, 0, longest - length[0]);
    return ir::Trip{.stacked = results};
  });
}

Results Scan(Call& call) {
  const int64_t count = call.Int("num_scan_inputs", 0);
  if (count < 1 || count > call.input_count() - (call.opset() < 9 ? 1 : 0))
    return call.Fail("num_scan_inputs does not suit the inputs");
  if (call.opset() < 9) return ScanBatch(call, count);
  return ScanOver(call, call.builder(), call.Inputs(), count, "scan_input_directions");
}

}  // namespace

Lowerings LoopLowerings() {
  return {{"Loop", [](Call& c) { return LoopLowering(c).Run(); }}, {"Scan", Scan}};
}

}  // namespace weft::onnx
