// A work-item transforms one patch, for one vector of channels, in registers.
#include "weft/ir/winograd.h"

#include <cmath>

#include "weft/compiler/schedules/loops.h"
#include "weft/compiler/schedules/schedules.h"

namespace weft::compiler {
namespace {

using Matrix = ir::WinogradMatrices::Matrix;

// matrix * x
std::vector<Val> Multiply(Code& code, const Matrix& matrix, const std::vector<Val>& x) {
  std::vector<Val> result;
  for (const std::vector<double>& row : matrix) {
    std::string sum;
    for (size_t k = 0; k < row.size(); ++k) {
      if (row[k] == 0) continue;
      const double factor = std::abs(row[k]);
      absl::StrAppend(&sum, row[k] < 0 ? " - " : " + ",
                      factor == 1 ? "" : Literal(x[0].dtype, factor).text + " * ",
                      Spread(x[k], code.lanes()));
    }
    result.push_back(Let(code, x[0].dtype, code.lanes(), sum.substr(sum[1] == '+' ? 3 : 1)));
  }
  return result;
}

// Stores matrix * x * matrix', column by column and then row by row.
void Transform(Code& code, const Matrix& matrix, DType dtype,
               absl::FunctionRef<Val(int64_t row, const Expr& column)> x,
               absl::FunctionRef<void(const Expr& row, const Expr& column, const Val&)> store) {
  const int64_t from = std::ssize(matrix[0]);
  const int64_t to = std::ssize(matrix);
  const int lanes = code.lanes();
  Scratch halfway(code, dtype, lanes, static_cast<int>(from * to));
  std::vector<Val> line(from);
  const Expr column = code.For("j", from);
  for (int64_t i = 0; i < from; ++i) line[i] = x(i, column);
  std::vector<Val> results = Multiply(code, matrix, line);
  for (int64_t i = 0; i < to; ++i) halfway.Write(code.Int(i * from + column), results[i]);
  code.Close();

  const Expr row = code.For("i", to);
  for (int64_t j = 0; j < from; ++j) line[j] = halfway.Read(code.Int(row * from + j), lanes);
  results = Multiply(code, matrix, line);
  Scratch finished(code, dtype, lanes, static_cast<int>(to));
  for (int64_t j = 0; j < to; ++j) finished.Write(absl::StrCat(j), results[j]);
  const Expr j = code.For("j", to);
  store(row, j, finished.Read(code.Int(j), lanes));
  code.Close();
  code.Close();
}

// Visits [n, c, tile row, tile column] of an image of `size`.
void ForEachTile(Emitter& emitter, const ir::Shape& image, const ir::Shape& size, int64_t tile,
                 absl::FunctionRef<void(const Index& at, const Expr& row)> body) {
  const ir::Shape tiles = {image[0], image[1], CeilDiv(size[0], tile), CeilDiv(size[1], tile)};
  ForEachElement(
      emitter,
      {tiles, Layout::ChannelsLast(4), 1, emitter.profile().wide_lanes, (tile + 2) * (tile + 2)},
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
    const auto load = [&](int64_t i, const Expr& j) {
      const Expr h = at[2] * tile + i - low[0];
      const Expr w = at[3] * tile + j - low[1];
      Val value = Variable(code, Literal(node.type.dtype, 0), code.lanes());
      code.If(
          Code::All({code.InRange(h, code.Size(shape[2])), code.InRange(w, code.Size(shape[3]))}));
      Assign(code, value, emitter.Emit(node.operands[0], {at[0], at[1], h, w}));
      code.Close();
      return value;
    };
    Transform(code, ir::WinogradFor(tile).input, node.type.dtype, load,
              [&](const Expr& i, const Expr& j, const Val& value) {
                emitter.Finish({i * patch + j, row, at[3], at[1]}, value);
              });
  });
  return Product(node.type.shape) * patch * 2;
}

Expr ScheduleWinogradOutput(Emitter& emitter) {
  Code& code = emitter.code();
  const ir::Node& node = emitter.anchor();
  const ir::Shape& shape = node.type.shape;
  const int64_t tile = node.ints("tile")[0];
  ForEachTile(emitter, shape, {shape[2], shape[3]}, tile, [&](const Index& at, const Expr& row) {
    const auto load = [&](int64_t i, const Expr& j) {
      return emitter.Emit(node.operands[0], {i * (tile + 2) + j, row, at[3], at[1]});
    };
    Transform(code, ir::WinogradFor(tile).output, node.type.dtype, load,
              [&](const Expr& i, const Expr& j, const Val& value) {
                const Index index = {at[0], at[1], at[2] * tile + i, at[3] * tile + j};
                code.If(Code::All({code.AtMost(index[2], code.Size(shape[2]) - 1),
                                   code.AtMost(index[3], code.Size(shape[3]) - 1)}));
                emitter.Finish(index, value);
                code.Close();
              });
  });
  return Product(emitter.graph()[node.operands[0]].type.shape) * tile * 2;
}

}  // namespace weft::compiler
