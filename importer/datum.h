// What a name in an ONNX graph stands for.
#pragma once

#include <optional>
#include <utility>

#include "weft/importer/narrow_types.h"
#include "weft/importer/sequence.h"
#include "weft/ir/builder.h"

namespace weft::onnx {

// A tensor, a sequence, or neither: an optional with no element, or an input that is left out.
struct Datum {
  Datum() = default;
  // NOLINTBEGIN(google-explicit-constructor): lowerings return tensors and sequences as they are.
  Datum(ir::Value value, const NarrowType* type = nullptr) : tensor(value), narrow(type) {}
  Datum(Sequence elements) : sequence(std::move(elements)) {}
  // NOLINTEND(google-explicit-constructor)

  bool empty() const { return !tensor && !sequence; }

  std::optional<ir::Value> tensor;
  const NarrowType* narrow = nullptr;  // The tensor's type in the model, if that is one of these.
  std::optional<ir::Value> packed;     // The bytes of a constant of narrow integers.
  std::optional<Sequence> sequence;
  bool is_state = false;  // It is an input that the session will keep.
};

// The same, as values of `builder`, which may be within the one that made it.
Datum Use(ir::Builder& builder, Datum datum);
// Fails on anything else.
ir::Value TensorOf(ir::Builder& builder, const Datum& datum);

}  // namespace weft::onnx
