#include "weft/compiler/schedules/product/tile.h"

#include <string>

#include "weft/compiler/codegen/prefetch.h"
#include "weft/compiler/codegen/scratch.h"
#include "weft/compiler/schedules/loops.h"

namespace weft::compiler {

namespace {

// Storing a tile then takes about as long as its sum.
bool IsShort(const ProductProblem& problem) {
  return problem.depth.AsConstant().value_or(kInt64Max) <= 160;
}

}  // namespace

Index ClampedRow(Emitter& emitter, const ProductProblem& problem, const Expr& row) {
  Code& code = emitter.code();
  const Expr count = code.Size(Product(problem.rows));
  const Index dims = code.Sizes(problem.rows);
  Index index = code.Unflatten(code.NameIndex("row", code.Int(Min(row, count - 1)), count), dims);
  // Through a pointer, a matrix product's index flattens again, and its divisions cancel.
  if (!problem.is_matmul || emitter.profile().lockstep) code.Hoist(index);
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

void Tile::StoreVector(const ProductOperands& operands, const Index& batch, const Index& row,
                       const Expr& number, const Val& value) {
  const Chunk chunk = {.index = number, .vectors = 1, .whole_tail = emitter_.writes_texels()};
  const Expr columns = code_.Size(problem_.columns);
  code_.If(code_.AtMost(number * value.lanes, columns - 1), [&] {
    ForEachVector(code_, columns, value.lanes, chunk, [&](const Expr& column) {
      const bool is_whole = code_.lanes() == value.lanes;
      emitter_.Finish(operands.ResultIndex(batch, row, column),
                      is_whole ? value : PickLane(code_, value, column - number * value.lanes));
    });
  });
}

void Tile::StoreFromRegisters(const ProductOperands& operands, const Index& batch,
                              const Expr& first_row, const Expr& across) {
  ValueQueue rows(code_, accumulators_, tiling_.vectors, /*in_registers=*/true);
  const Expr count = code_.Size(Product(problem_.rows));
  code_.For("row", first_row, Min(first_row + tiling_.rows, count), count, [&](const Expr& row) {
    const Index index = code_.Unflatten(row, code_.Sizes(problem_.rows));
    code_.Hoist(index);
    for (int v = 0; v < tiling_.vectors; ++v)
      StoreVector(operands, batch, index, across * tiling_.vectors + v,
                  rows.At(row - first_row, v));
    rows.Advance();
  });
}

// As when a convolution gives its result with the channels first.
bool Tile::ColumnsLieApart(const ProductOperands& operands, const Index& batch) {
  const Accessor root = emitter_.Root();
  if (root.is_texture() || tiling_.rows == 1 || tiling_.lanes == 1) return false;
  const std::string name = code_.Fresh("any");
  const Expr offset = root.Offset(emitter_.RootIndex(
      operands.ResultIndex(batch, Index(problem_.rows.size()), Expr::Symbol(name))));
  const Expr stride = offset.Substitute(name, 1) - offset.Substitute(name, 0);
  return stride != 1 && !(offset - stride * Expr::Symbol(name)).Mentions(name);
}

void Tile::PrefetchResult(const ProductOperands& operands, const TileRows& rows,
                          const Expr& across) {
  const Accessor root = emitter_.Root();
  if (root.is_texture() || ColumnsLieApart(operands, rows.batch) || !IsShort(problem_)) return;
  for (const Index& row : rows.rows) {
    const Index index = operands.ResultIndex(rows.batch, row, across * tiling_.columns());
    const std::string address = root.IntegerAddress(root.Offset(emitter_.RootIndex(index)));
    for (int64_t i = 0; i < tiling_.columns() * root.element_bytes(); i += kCacheLine)
      code_.Line(PrefetchToWrite(code_, absl::StrCat(address, " + ", i)));
  }
}

// Each column then takes a cache line once, and not once for each row.
void Tile::StoreByColumns(const ProductOperands& operands, const Index& batch,
                          const Expr& first_row, const Expr& across, Scratch& finished) {
  const Expr last = code_.Size(Product(problem_.rows)) - 1;
  std::vector<Index> rows;
  for (int r = 0; r < tiling_.rows; ++r) {
    rows.push_back(ClampedRow(emitter_, problem_, first_row + r));
    code_.Hoist(rows.back());
    code_.Hoist({Min(last - first_row, r)});
  }
  const Expr columns = code_.Size(problem_.columns);
  const Expr first = across * tiling_.columns();
  code_.For("column", first, Min(first + tiling_.columns(), columns), columns,
            [&](const Expr& column) {
              for (int r = 0; r < tiling_.rows; ++r) {
                const Val value =
                    finished.ReadAt(Min(last - first_row, r) * tiling_.columns() + column - first);
                emitter_.Root().Store(
                    emitter_.RootIndex(operands.ResultIndex(batch, rows[r], column)), value);
              }
            });
}

void Tile::Store(const ProductOperands& operands, const Index& batch, const Expr& first_row,
                 const Expr& across) {
  if (emitter_.profile().lockstep) {
    StoreFromRegisters(operands, batch, first_row, across);
    return;
  }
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

  std::optional<Scratch> finished;
  if (ColumnsLieApart(operands, batch))
    finished.emplace(code_, emitter_.root().type.dtype, lanes, tiling_.rows * vectors);
  const Expr count = code_.Size(Product(problem_.rows));
  code_.For("row", first_row, Min(first_row + tiling_.rows, count), count, [&](const Expr& row) {
    const Index row_index = code_.Unflatten(row, code_.Sizes(problem_.rows));
    const Chunk chunk = {
        .index = across, .vectors = vectors, .whole_tail = emitter_.writes_texels()};
    const auto each_vector = [&](Code::BlockOf<Expr> body) {
      if (Mod(problem_.columns, tiling_.columns()) != 0 || !IsShort(problem_))
        return ForEachVector(code_, code_.Size(problem_.columns), lanes, chunk, body);
      code_.InLanes(lanes, [&](const Expr& lane) {
        for (int v = 0; v < vectors; ++v) body((across * vectors + v) * lanes + lane);
      });
    };
    each_vector([&](const Expr& column) {
      const Expr within = (row - first_row - across) * tiling_.columns() +
                          (code_.Varies(column) ? code_.AtLane(column, 0) : column);
      const std::string place = code_.Int(FloorDiv(within, code_.lanes()));
      const Index index = operands.ResultIndex(batch, row_index, column);
      emitter_.Bind(emitter_.group().anchor(), results.Read(place, code_.lanes()));
      if (!finished) return emitter_.StoreRoot(index);
      const Val value = emitter_.RootValue(index);
      finished->Write(place, Let(code_, value.dtype, code_.lanes(), Spread(value, code_.lanes())));
    });
  });
  if (finished) StoreByColumns(operands, batch, first_row, across, *finished);
}

}  // namespace weft::compiler
