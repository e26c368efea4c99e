// Sequences and optionals.
#include "weft/importer/call.h"

namespace weft::onnx {
namespace {

// Each loose tensor is a few nodes.
constexpr int64_t kMostLoose = 64;

Sequence SequenceOf(const Call& call, int i) {
  if (call.datum(i).sequence) return *call.datum(i).sequence;
  call.Fail("input ", i, " is not a sequence");
  return {};
}

Sequence FromPacked(const Packed& packed) { return {packed.flat.dtype(), packed}; }

// Input `i`, counted from the end if it is negative. It may be up to `spare` past the last.
Expr Position(const Call& call, int i, const Sequence& sequence, int spare) {
  if (sequence.is_read) *sequence.is_read = true;
  const Expr given = call.HasInput(i) ? call.Size(i) : -1;
  const Expr position = call.facts().Simplify(given + Min(Max(-given, 0), 1) * sequence.length());
  call.builder().Require(Ge(position, 0), "the position is before the sequence's start");
  call.builder().Require(Lt(position, sequence.length() + spare),
                         "the position is past the sequence's end");
  return position;
}

// Puts `inserted` in the place of `erased` tensors.
Datum Splice(const Call& call, Sequence sequence, const Expr& position, int erased,
             const std::vector<Value>& inserted) {
  if (!call.ok()) return sequence;
  if (!sequence.packed && position.is_constant()) {
    const auto place = sequence.loose.begin() + position.constant();
    sequence.loose.insert(sequence.loose.erase(place, place + erased), inserted.begin(),
                          inserted.end());
    return sequence;
  }
  const Packed all = Pack(call.builder(), sequence);
  std::vector<Packed> parts = {Subsequence(all, 0, position)};
  for (const Value x : inserted) parts.push_back(Unstack(Unsqueeze(x, 0)));
  parts.push_back(Subsequence(all, position + erased, all.count()));
  return FromPacked(Join(parts));
}

Datum Insert(Call& call) {
  Sequence sequence = SequenceOf(call, 0);
  if (call.HasInput(2)) return Splice(call, sequence, Position(call, 2, sequence, 1), 0, {call[1]});
  sequence.loose.push_back(call[1]);
  return sequence;
}

Datum Erase(Call& call) {
  const Sequence sequence = SequenceOf(call, 0);
  return Splice(call, sequence, Position(call, 1, sequence, 0), 1, {});
}

Value At(Call& call) {
  const Sequence sequence = SequenceOf(call, 0);
  const Expr position = Position(call, 1, sequence, 0);
  if (!call.ok()) return call[1];
  const Expr among_loose = position - sequence.length() + std::ssize(sequence.loose);
  if (among_loose.AsConstant().value_or(-1) >= 0) return sequence.loose[among_loose.constant()];
  return ElementAt(Pack(call.builder(), sequence), position);
}

Value Length(Call& call) {
  const Sequence sequence = SequenceOf(call, 0);
  if (sequence.is_read) *sequence.is_read = true;
  return call.builder().Dim(sequence.length());
}

Datum SplitToSequence(Call& call) {
  ir::Builder& builder = call.builder();
  const Value x = call[0];
  const int64_t axis = x.Axis(call.Int("axis", 0));
  const bool keeps_axis = call.Int("keepdims", 1) != 0 || call.HasInput(1);
  const Expr dim = x.dim(axis);
  const bool has_list = call.HasInput(1) && call[1].rank() == 1;
  const Expr each = call.HasInput(1) && !has_list ? call.Size(1) : 1;
  builder.Require(Ge(each, 1), "the length of a part is not positive");
  const Expr count = has_list ? call[1].dim(0) : CeilDiv(dim, each);
  if (!call.ok()) return x;
  if (count.AsConstant().value_or(kInt64Max) > kMostLoose) {
    if (!keeps_axis) return FromPacked(Unstack(MoveAxis(x, axis, 0)));
    if (has_list) return FromPacked(SplitAlong(x, axis, Cast(call[1], DType::kI64)));
    const Value most = BroadcastTo(builder.Dim(each), {count});
    if (each == 1) return FromPacked(SplitAlong(x, axis, builder.Full({count}, DType::kI64, 1)));
    const Value before = builder.Iota(count) * most;
    return FromPacked(SplitAlong(x, axis, Minimum(most, builder.Dim(dim) - before)));
  }
  Shape lengths = has_list ? call.Sizes(1) : Shape(count.constant(), each);
  if (!has_list && !lengths.empty()) lengths.back() = dim - (count - 1) * each;
  Sequence sequence = {x.dtype()};
  Expr start = 0;
  for (const Expr& length : lengths) {
    sequence.loose.push_back(keeps_axis ? SliceAxis(x, axis, start, length) : Pick(x, axis, start));
    start = start + length;
  }
  builder.Require(Eq(start, dim), "the parts do not add up to the dim");
  return sequence;
}

Value ConcatFromSequence(Call& call) {
  Sequence sequence = SequenceOf(call, 0);
  const int64_t axis = call.Int("axis", 0);
  const bool is_new = call.Int("new_axis", 0) != 0;
  if (sequence.packed || sequence.loose.empty())
    return JoinAlong(Pack(call.builder(), sequence), axis, is_new);
  for (Value& x : sequence.loose) x = is_new ? Unsqueeze(x, axis) : x;
  return ir::Concat(sequence.loose, axis);
}

Results SequenceMap(Call& call) {
  call.Ignore("body");
  const size_t count = SequenceOf(call, 0).loose.size();
  std::vector<Datum> results(call.output_count(), Sequence());
  for (int i = 0; i < call.input_count(); ++i) {
    const std::optional<Sequence>& sequence = call.datum(i).sequence;
    if (sequence && sequence->packed)
      return call.Refuse("the length of the sequence must be known at compile time");
    if (sequence && sequence->loose.size() != count)
      return call.Fail("the sequences differ in length");
  }
  for (size_t n = 0; n < count && call.ok(); ++n) {
    std::vector<Datum> inputs;
    for (int i = 0; i < call.input_count(); ++i)
      inputs.push_back(call.datum(i).sequence ? call.datum(i).sequence->loose[n] : call.datum(i));
    const std::vector<Datum> outputs = call.Body("body", call.builder(), inputs);
    if (outputs.size() < results.size()) return call.Fail("the body has too few outputs");
    for (size_t i = 0; i < results.size(); ++i)
      results[i].sequence->loose.push_back(TensorOf(call.builder(), outputs[i]));
  }
  return results;
}

Datum OptionalGetElement(Call& call) {
  return call.HasInput(0) ? call.datum(0) : call.Fail("the optional is empty");
}

}  // namespace

Lowerings SequenceLowerings() {
  return {{"ConcatFromSequence", ConcatFromSequence},
          {"Optional",
           [](Call& c) {
             c.Ignore("type");
             return c.datum(0);
           }},
          {"OptionalGetElement", OptionalGetElement},
          {"OptionalHasElement",
           [](Call& c) { return c.builder().Scalar(DType::kBool, c.HasInput(0) ? 1 : 0); }},
          {"SequenceAt", At},
          {"SequenceConstruct",
           [](Call& c) { return Datum(Sequence{c[0].dtype(), std::nullopt, c.Inputs()}); }},
          {"SequenceEmpty",
           [](Call& c) { return Datum(Sequence{c.ElementType("dtype", DType::kF32)}); }},
          {"SequenceErase", Erase},
          {"SequenceInsert", Insert},
          {"SequenceLength", Length},
          {"SequenceMap", SequenceMap},
          {"SplitToSequence", SplitToSequence}};
}

}  // namespace weft::onnx
