// The transforms around a Winograd product (ir/winograd.h). A work-item transforms one patch, for
// one vector of channels, by columns and then by rows. For the input of a tile of 2:
//
//     for (int j = 0; j < 4; ++j) {
//       x0 = in[h][w + j]; ... x3 = in[h + 3][w + j];
//       t[0][j] = x0 - x2; t[1][j] = x1 + x2; t[2][j] = x2 - x1; t[3][j] = x1 - x3;
//     }
//     for (int i = 0; i < 4; ++i) ...the same along t[i], into out[4 * i + j][tile]...
#include "weft/ir/winograd.h"

#include <cmath>

#include "weft/compiler/codegen/prefetch.h"
#include "weft/compiler/codegen/scratch.h"
#include "weft/compiler/schedules/schedules.h"
#include "weft/compiler/schedules/sweep.h"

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

using Load = absl::FunctionRef<Val(int64_t row, const Expr& column)>;
using Store = absl::FunctionRef<void(const Expr& row, const Expr& column, const Val&)>;

// With no loop and no array, which a GPU would keep in private memory. It goes row by row, and
// loads a row of x only when that is needed, so that few are in registers at a time. Unless it may
// `keep` one, it loads it again.
void TransformInRegisters(Code& code, const Matrix& matrix, Load x, Store store, bool keep) {
  const int64_t from = std::ssize(matrix[0]);
  std::vector<std::vector<Val>> columns(from, std::vector<Val>(from));
  for (int64_t i = 0; i < std::ssize(matrix); ++i) {
    std::vector<Val> halfway;
    for (int64_t j = 0; j < from; ++j) {
      for (int64_t k = 0; k < from; ++k) {
        if (matrix[i][k] != 0 && (!keep || columns[j][k].text.empty())) columns[j][k] = x(k, j);
      }
      halfway.push_back(Multiply(code, {matrix[i]}, columns[j])[0]);
    }
    const std::vector<Val> results = Multiply(code, matrix, halfway);
    for (int64_t j = 0; j < std::ssize(matrix); ++j) store(i, j, results[j]);
  }
}

// For a small result and few registers: a loop adds one column of x at a time to all of it.
void TransformByColumns(Code& code, DType dtype, const Matrix& matrix, Load x, Store store) {
  const int64_t from = std::ssize(matrix[0]);
  const int64_t to = std::ssize(matrix);
  std::vector<Val> totals(to * to);
  for (Val& total : totals) total = Variable(code, Literal(dtype, 0), code.lanes());
  code.ForRolled("j", from, [&](const Expr& j) {
    std::vector<Val> column(from);
    for (int64_t i = 0; i < from; ++i) column[i] = x(i, j);
    const std::vector<Val> halfway = Multiply(code, matrix, column);
    for (int64_t k = 0; k < to; ++k) {
      std::string choice;
      for (int64_t n = 0; n < from; ++n)
        absl::StrAppend(&choice, code.Int(j), " == ", n, " ? ", Literal(dtype, matrix[k][n]).text,
                        " : ");
      const Val factor = Let(code, dtype, 1, choice + Literal(dtype, 0).text);
      for (int64_t i = 0; i < to; ++i) MultiplyAdd(code, totals[i * to + k], factor, halfway[i]);
    }
  });
  for (int64_t i = 0; i < to * to; ++i) store(i / to, i % to, totals[i]);
}

// Stores matrix * x * matrix', column by column and then row by row.
void Transform(Emitter& emitter, const Matrix& matrix, Load x, Store store) {
  Code& code = emitter.code();
  const DType dtype = emitter.anchor().type.dtype;
  if (emitter.profile().lockstep) {
    const bool holds_patch = emitter.profile().registers > 64;
    if (!holds_patch && matrix.size() == 2) {
      TransformByColumns(code, dtype, matrix, x, store);
    } else {
      TransformInRegisters(code, matrix, x, store, /*keep=*/holds_patch);
    }
    return;
  }
  const int64_t from = std::ssize(matrix[0]);
  const int64_t to = std::ssize(matrix);
  const int lanes = code.lanes();
  Scratch halfway(code, dtype, lanes, static_cast<int>(from * to));
  std::vector<Val> line(from);
  code.For("j", from, [&](const Expr& column) {
    for (int64_t i = 0; i < from; ++i) line[i] = x(i, column);
    const std::vector<Val> results = Multiply(code, matrix, line);
    for (int64_t i = 0; i < to; ++i) halfway.Write(code.Int(i * from + column), results[i]);
  });
  code.For("i", to, [&](const Expr& row) {
    for (int64_t j = 0; j < from; ++j) line[j] = halfway.Read(code.Int(row * from + j), lanes);
    const std::vector<Val> results = Multiply(code, matrix, line);
    Scratch finished(code, dtype, lanes, static_cast<int>(to));
    for (int64_t j = 0; j < to; ++j) finished.Write(absl::StrCat(j), results[j]);
    code.For("j", to, [&](const Expr& j) { store(row, j, finished.Read(code.Int(j), lanes)); });
  });
}

// `at` is [n, c, tile row, tile column], and `row` numbers the tile rows of the band.
void TransformInput(Emitter& emitter, const Index& at, const Expr& row) {
  Code& code = emitter.code();
  const ir::Node& node = emitter.anchor();
  const ir::Shape& shape = emitter.operand(0).type.shape;
  const int64_t tile = node.ints("tile")[0];
  const Index low = code.Sizes(node.attr("low"));
  const auto load = [&](int64_t i, const Expr& j) {
    const Expr h = at[2] * tile + i - low[0];
    const Expr w = at[3] * tile + j - low[1];
    if (const Accessor result = emitter.Root();
        emitter.profile().blocks_for_cache() && !result.is_texture()) {
      const Expr offset = result.Offset({i * (tile + 2) + j, row, at[3], at[1]});
      code.Line(PrefetchToWrite(
          code, result.IntegerAddress(code.Varies(offset) ? code.AtLane(offset, 0) : offset)));
    }
    Val value = Variable(code, Literal(node.type.dtype, 0), code.lanes());
    code.If(code.InRange(h, code.Size(shape[2])) && code.InRange(w, code.Size(shape[3])),
            [&] { Assign(code, value, emitter.Emit(node.operands[0], {at[0], at[1], h, w})); });
    return value;
  };
  const auto store = [&](const Expr& i, const Expr& j, const Val& value) {
    emitter.Finish({i * (tile + 2) + j, row, at[3], at[1]}, value);
  };
  Transform(emitter, ir::WinogradFor(tile).input, load, store);
}

void TransformOutput(Emitter& emitter, const Index& at, const Expr& row) {
  Code& code = emitter.code();
  const ir::Node& node = emitter.anchor();
  const ir::Shape& shape = node.type.shape;
  const int64_t tile = node.ints("tile")[0];
  const auto load = [&](int64_t i, const Expr& j) {
    return emitter.Emit(node.operands[0], {i * (tile + 2) + j, row, at[3], at[1]});
  };
  const auto store = [&](const Expr& i, const Expr& j, const Val& value) {
    const Index index = {at[0], at[1], at[2] * tile + i, at[3] * tile + j};
    code.If(code.AtMost(index[2], code.Size(shape[2]) - 1) &&
                code.AtMost(index[3], code.Size(shape[3]) - 1),
            [&] { emitter.Finish(index, value); });
  };
  Transform(emitter, ir::WinogradFor(tile).output, load, store);
}

// Over the tiles of a convolution's result, whose shape is `image`.
Launch OverTiles(const Task& task, const char* name, const ir::Shape& image, const Expr& flops,
                 void (*transform)(Emitter&, const Index& at, const Expr& row)) {
  const int64_t tile = task.anchor().ints("tile")[0];
  const ir::Shape rows = {image[0], CeilDiv(image[2], tile)};
  const std::optional<Bands>& bands = task.group().bands;
  const ir::Shape tiles = {bands ? bands->rows : Product(rows), image[1], CeilDiv(image[3], tile)};
  // On a GPU a patch of vectors would take too many registers, so only textures get them.
  const bool scalar = task.profile().lockstep && !task.IsTexture(task.anchor().operands[0]);
  const Sweep sweep = {tiles, Layout::ChannelsLast(3), 1, scalar ? 1 : task.profile().wide_lanes,
                       (tile + 2) * (tile + 2)};
  return SweepLaunch(
      task, name, sweep, flops, [=](Emitter& emitter, const Index& at, const Cooperation&) {
        Code& code = emitter.code();
        const Expr all = code.Size(Product(rows));
        Expr row = bands ? code.Band() * code.Size(bands->rows) + at[0] : at[0];
        // A band of rows from all over the image leaves each core the part that it has in other
        // steps.
        if (bands && emitter.profile().blocks_for_cache())
          row = at[0] * code.Size(bands->count) + code.Band();
        code.If(code.AtMost(row, all - 1), [&] {
          const Index place =
              code.Unflatten(code.NameIndex("row", code.Int(row), all), code.Sizes(rows));
          code.Hoist(place);
          transform(emitter, {place[0], at[1], place[1], at[2]}, at[0]);
        });
      });
}

}  // namespace

Schedule ScheduleWinogradInput(const Task& task) {
  const ir::Node& node = task.anchor();
  const ir::Shape& input = task.operand(0).type.shape;
  const ir::Shape image = {input[0], input[1], node.attr("size")[0], node.attr("size")[1]};
  const Expr flops = Product(node.type.shape) * (node.ints("tile")[0] + 2) * 2;
  return OneLaunch(OverTiles(task, "winograd_in", image, flops, TransformInput),
                   node.type.rank() - 1);
}

Schedule ScheduleWinogradOutput(const Task& task) {
  const ir::Node& node = task.anchor();
  const Expr flops = Product(task.operand(0).type.shape) * node.ints("tile")[0] * 2;
  return OneLaunch(OverTiles(task, "winograd_out", node.type.shape, flops, TransformOutput),
                   /*lane_axis=*/1);
}

}  // namespace weft::compiler
