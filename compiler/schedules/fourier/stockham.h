// Forward Fourier transforms of rows whose size is a power of two, in Stockham's order: each pass
// reads one side of a temporary and writes the other, in whole vectors, and no bits are reversed.
#pragma once

#include <functional>

#include "weft/compiler/schedules/fourier/complex.h"
#include "weft/compiler/schedules/schedule.h"

namespace weft::compiler {

class Stockham {
 public:
  // These take kernel expressions.
  using Element = std::function<Complex(Emitter&, const Expr& row, const Expr& position)>;

  // For `rows` of `size`, which is a power of two and at least the profile's lanes.
  static Stockham Exactly(const Task& task, DType dtype, const Expr& rows, const Expr& size);
  // For the least such size that is at least `size`.
  static Stockham AtLeast(const Task& task, DType dtype, const Expr& rows, const Expr& size);

  // It has to be the variant's first.
  ir::Type Temporary() const { return {dtype_, {rows_ * room_ * lanes_ * 4}}; }
  // Adds the launches that transform the first `rows`, which `input` gives element by element. The
  // first writes `side`, a graph expression that is 0 or 1.
  void Add(const Task& task, Variant& variant, const Expr& rows, const Expr& side,
           const Element& input) const;
  // Where the result then is.
  Expr SideAfter(const Expr& side) const { return Mod(side + CeilDiv(doublings_, 2), 2); }
  Complex Load(Emitter& emitter, const Expr& side, const Expr& row, const Expr& position) const;
  // A kernel expression.
  Expr Size(Code& code) const { return code.Size(vectors_) * lanes_; }

 private:
  Stockham(DType dtype, int lanes, Expr rows, Expr vectors, Expr room, Expr doublings);

  Complex Read(Emitter& emitter, const Expr& side, const Expr& row, const Expr& position) const;
  void Write(Emitter& emitter, const Expr& side, const Expr& row, const Expr& position,
             const Complex& value) const;
  Expr Offset(Code& code, const Expr& side, const Expr& row, int part) const;
  void TransformVector(Emitter& emitter, const Expr& side, const Expr& row, const Expr& vector,
                       const Element& input) const;
  void Join(Emitter& emitter, int radix, const Expr& side, const std::string& done, const Expr& row,
            const Expr& vector) const;

  DType dtype_;
  int lanes_;
  Expr rows_;
  Expr vectors_;  // Of a row.
  Expr room_;     // A short expression that is at least that, for sizes and grids.
  Expr doublings_;
};

}  // namespace weft::compiler
