// A work-item transforms one patch, for one vector of channels, in registers.
#include "weft/ir/winograd.h"

#include <cmath>

#include "weft/compiler/schedules/loops.h"
#include "weft/compiler/schedules/schedules.h"

namespace weft::compiler {
namespace {

using Matrix = ir::WinogradMatrices::Matrix;

// (matrix * x)', for an `x` with as many rows as the matrix has columns. Both are row by row.
std::vector<Val> MultiplyAndTranspose(Code& code, const Matrix& matrix, const std::vector<Val>& x) {
  const size_t columns = x.size() / matrix[0].size();
  std::vector<Val> result;
  for (size_t column = 0; column < columns; ++column) {
    for (const std::vector<double>& row : matrix) {
      std::string sum;
      for (size_t k = 0; k < row.size(); ++k) {
        if (row[k] == 0) continue;
        const double factor = std::abs(row[k]);
        absl::StrAppend(&sum, row[k] < 0 ? " - " : " + ",
                        factor == 1 ? "" : Literal(x[0].dtype, factor).text + " * ",
                        Spread(x[k * columns + column], code.lanes()));
      }
      result.push_back(Let(code, x[0].dtype, code.lanes(), sum.substr(sum[1] == '+' ? 3 : 1)));
    }
  }
  return result;
}

// matrix * x * matrix', kept so that a loop can pass it on.
Scratch Transform(Code& code, const Matrix& matrix, const std::vector<Val>& x) {
  const std::vector<Val> values =
      MultiplyAndTranspose(code, matrix, MultiplyAndTranspose(code, matrix, x));
  Scratch results(code, x[0].dtype, code.lanes(), static_cast<int>(values.size()));
  for (size_t i = 0; i < values.size(); ++i) results.Write(absl::StrCat(i), values[i]);
  return results;
}

// Visits [n, c, tile row, tile column] of an image of `size`.
void ForEachTile(Emitter& emitter, const ir::Shape& image, const ir::Shape& size, int64_t tile,
                 absl::FunctionRef<void(const Index& at, const Expr& row)> body) {
  const ir::Shape tiles = {image[0], image[1], CeilDiv(size[0], tile), CeilDiv(size[1], tile)};
  ForEachElement(
      emitter,
      {tiles, Layout::ChannelsLast(4), 1, emitter.profile().lanes, (tile + 2) * (tile + 2)},
      [&](const Index& at) { body(at, at[0] * emitter.code().Size(tiles[2]) + at[2]); });
}

}  // namespace

Expr ScheduleWinogradInput(Emitter& emitter) {
  Code& code = emitter.code();
  const ir::Node& node = emitter.anchor();
  const ir::Shape& shape = emitter.graph()[node.operands[0]].type.shape;
  const int64_t tile = node.ints("tile")[0];
  const int64_t patch = tile + 2;
  ForEachTile(emitter, shape, node.attr("size"), tile, [&](const Index& at, const Expr& row) {
    const Index low = code.Sizes(node.attr("low"));
    std::vector<Val> values;
    for (int64_t point = 0; point < patch * patch; ++point) {
      const Expr h = at[2] * tile + point / patch - low[0];
      const Expr w = at[3] * tile + point % patch - low[1];
      values.push_back(Variable(code, Literal(node.type.dtype, 0), code.lanes()));
      code.If(
          Code::All({code.InRange(h, code.Size(shape[2])), code.InRange(w, code.Size(shape[3]))}));
      Assign(code, values.back(), emitter.Emit(node.operands[0], {at[0], at[1], h, w}));
      code.Close();
    }
    Scratch results = Transform(code, ir::WinogradFor(tile).input, values);
    const Expr point = code.For("point", patch * patch);
    emitter.Finish({point, row, at[3], at[1]}, results.Read(code.Int(point), code.lanes()));
    code.Close();
  });
  return Product(node.type.shape) * patch * 2;
}

Expr ScheduleWinogradOutput(Emitter& emitter) {
  Code& code = emitter.code();
  const ir::Node& node = emitter.anchor();
  const ir::Shape& shape = node.type.shape;
  const int64_t tile = node.ints("tile")[0];
  ForEachTile(emitter, shape, {shape[2], shape[3]}, tile, [&](const Index& at, const Expr& row) {
    std::vector<Val> values;
    for (int64_t point = 0; point < (tile + 2) * (tile + 2); ++point)
      values.push_back(emitter.Emit(node.operands[0], {point, row, at[3], at[1]}));
    Scratch results = Transform(code, ir::WinogradFor(tile).output, values);
    const Expr i = code.For("i", tile);
    const Expr j = code.For("j", tile);
    const Index index = {at[0], at[1], at[2] * tile + i, at[3] * tile + j};
    code.If(Code::All({code.AtMost(index[2], code.Size(shape[2]) - 1),
                       code.AtMost(index[3], code.Size(shape[3]) - 1)}));
    emitter.Finish(index, results.Read(code.Int(i * tile + j), code.lanes()));
    for (int scope = 0; scope < 3; ++scope) code.Close();
  });
  return Product(emitter.graph()[node.operands[0]].type.shape) * tile * 2;
}

}  // namespace weft::compiler
