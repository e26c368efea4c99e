// Rows of activations as bytes, block by block. A block's record is its bytes in words, in the
// order that the weights' fields want them, and then its scale and the sum of its bytes.
#pragma once

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "weft/compiler/codegen/emitter.h"

namespace weft::compiler {

struct ByteRows {
  int64_t words() const { return block / 4; }
  int64_t scale_at() const { return words(); }
  int64_t sum_at() const { return words() + 1; }
  int64_t record() const { return words() + 2; }  // In ints.

  int64_t block = 0;
  bool even_first = false;  // Of each eight bytes, for weights that have two fields in a byte.
  bool is_whole = false;    // The product is of integers, which are bytes already.
};

// Makes the record of block number `block` of the anchor's left operand, in `row`.
void WriteRecord(Emitter& emitter, const ByteRows& form, const Index& row, const Expr& block,
                 absl::FunctionRef<void(const Expr& position, const Val& word)> store);

// `sums` plus, in each lane, the dot product of the unsigned bytes of `weights` with the signed
// ones of `word`. With `small`, those of `weights` are below 64.
Val DotBytes(Code& code, const Val& sums, const Val& weights, const Val& word, bool small);

}  // namespace weft::compiler
