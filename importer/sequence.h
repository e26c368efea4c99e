// ONNX's sequences of tensors, as tensors.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "weft/ir/builder.h"

namespace weft::onnx {

// For each axis, the dim that all elements have, if there is one.
using CommonDims = std::vector<std::optional<Expr>>;

// Any number of tensors of one rank.
struct Packed {
  Expr count() const { return dims.dim(0); }

  ir::Value flat;  // All their elements, one tensor after another.
  ir::Value dims;  // int64 [count, rank]
  CommonDims common;
};

// What a sequence must be packed as, where it crosses a branch or a loop.
struct SequenceForm {
  bool operator==(const SequenceForm&) const = default;

  DType dtype = DType::kF32;
  std::optional<CommonDims> common;  // Empty if the sequence has never had an element.
};

// The packed tensors, and then the loose ones. While its length is known, all are loose, and cost
// nothing.
struct Sequence {
  Expr length() const { return (packed ? packed->count() : 0) + std::ssize(loose); }

  DType dtype = DType::kF32;
  std::optional<Packed> packed;
  std::vector<ir::Value> loose;
  // If there is one, it is set when anything but an append looks at the packed tensors.
  std::shared_ptr<bool> is_read;
};

SequenceForm FormOf(const Sequence& sequence);
// A form for both, with only dims that `outer` knows.
SequenceForm Merge(const SequenceForm& a, const SequenceForm& b, ir::Builder& outer);
Packed Pack(ir::Builder& builder, const Sequence& sequence, const SequenceForm& form);
Packed Pack(ir::Builder& builder, const Sequence& sequence);
// Those along the first axis of `stack`.
Packed Unstack(ir::Value stack);
Packed Join(const std::vector<Packed>& parts);

// Positions are not negative.
ir::Value ElementAt(const Packed& packed, const Expr& position);
Packed Subsequence(const Packed& packed, const Expr& begin, const Expr& end);
// Cuts `x` along `axis` into parts, whose `lengths` are an int64 vector that adds up to that dim.
Packed SplitAlong(ir::Value x, int64_t axis, ir::Value lengths);
// With `is_new`, the result has one more axis.
ir::Value JoinAlong(const Packed& packed, int64_t axis, bool is_new);

}  // namespace weft::onnx
