#include "weft/compiler/schedules/product/tile.h"

#include <string>

#include "weft/compiler/codegen/scratch.h"
#include "weft/compiler/schedules/loops.h"

namespace weft::compiler {

Index ClampedRow(Code& code, const ProductProblem& problem, const Expr& row) {
  const Expr count = code.Size(Product(problem.rows));
  const Index dims = code.Sizes(problem.rows);
  Index index = code.Unflatten(code.NameIndex("row", code.Int(Min(row, count - 1)), count), dims);
  // A matrix product's index flattens again, and its divisions cancel.
  if (!problem.is_matmul) code.Hoist(index);
  return index;
}

Tile::Tile(Emitter& emitter, const ProductProblem& problem, const Tiling& tiling)
    : emitter_(emitter),
      code_(emitter.code()),
      problem_(problem),
      tiling_(tiling),
      accumulators_(static_cast<size_t>(tiling.rows) * tiling.vectors) {
  for (Val& accumulator : accumulators_)
    accumulator = Variable(code_, Literal(emitter.anchor().type.dtype, 0), tiling.lanes);
}

bool Tile::StartPartialSums(const Expr& depth) {
  const DType dtype = accumulators_[0].dtype;
  const bool is_long =
      IsFloat(dtype) && emitter_.graph().facts().Bounds(depth).max > 16 * kStepsPerPartialSum;
  earlier_.resize(is_long ? accumulators_.size() : 0);
  for (Val& sum : earlier_) sum = Variable(code_, Literal(dtype, 0), tiling_.lanes);
  return is_long;
}

void Tile::Move(const std::vector<Val>& from, const std::vector<Val>& to) {
  for (size_t i = 0; i < earlier_.size(); ++i) {
    code_.Line(to[i].text, " += ", from[i].text, ";");
    Assign(code_, from[i], Literal(from[i].dtype, 0));
  }
}

void Tile::Store(const ProductOperands& operands, const Index& batch, const Expr& first_row,
                 const Expr& across) {
  // Two vectors are joined where the profile has wider ones: a long chain of consumers, such as an
  // exponential, then has something to overlap with.
  const bool paired = emitter_.profile().wide_lanes >= 2 * tiling_.lanes &&
                      tiling_.vectors % 2 == 0 && !emitter_.writes_texels() &&
                      Mod(problem_.columns, int64_t{2} * tiling_.lanes) == 0;
  const int lanes = paired ? 2 * tiling_.lanes : tiling_.lanes;
  const auto vectors = static_cast<int>(tiling_.columns() / lanes);
  const DType dtype = accumulators_[0].dtype;
  // Through an array, the consumers' code is written once and not for each accumulator.
  Scratch results(code_, dtype, lanes, tiling_.rows * vectors);
  for (size_t i = 0; i < accumulators_.size(); i += paired ? 2 : 1) {
    const std::string text =
        paired ? absl::StrCat("(", RegisterType(dtype, lanes), ")(", accumulators_[i].text, ", ",
                              accumulators_[i + 1].text, ")")
               : accumulators_[i].text;
    results.Write(absl::StrCat(paired ? i / 2 : i), {text, dtype, lanes});
  }

  const Expr count = code_.Size(Product(problem_.rows));
  code_.For("row", first_row, Min(first_row + tiling_.rows, count), count, [&](const Expr& row) {
    const Index row_index = code_.Unflatten(row, code_.Sizes(problem_.rows));
    const Chunk chunk = {
        .index = across, .vectors = vectors, .whole_tail = emitter_.writes_texels()};
    ForEachVector(code_, code_.Size(problem_.columns), lanes, chunk, [&](const Expr& column) {
      const Expr within = (row - first_row - across) * tiling_.columns() +
                          (code_.Varies(column) ? code_.AtLane(column, 0) : column);
      emitter_.Finish(operands.ResultIndex(batch, row_index, column),
                      results.Read(code_.Int(FloorDiv(within, code_.lanes())), code_.lanes()));
    });
  });
}

}  // namespace weft::compiler
