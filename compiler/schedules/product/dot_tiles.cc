// Lanes lie along the sum, which is cut into parts. A work-item takes one part of a block of
// results, a tile at a time, and a second launch adds the parts:
//
//     for (int k = begin; k < end; k += 8) {
//       a00 += left[row][k] * right[column][k]; ... a22 += left[row + 2][k] * right[column + 2][k];
//     }
//     parts[part][row][column] = fold_lanes(a00); ...
#include "weft/compiler/schedules/product/dot_tiles.h"

#include <algorithm>
#include <utility>

#include "weft/compiler/codegen/cursor.h"
#include "weft/compiler/codegen/scratch.h"
#include "weft/compiler/schedules/product/staged_panel.h"
#include "weft/compiler/schedules/product/tile.h"
#include "weft/compiler/schedules/sweep.h"
#include "weft/ir/op_kind.h"

namespace weft::compiler {
namespace {

using ir::Op;

// With more results than this the parts are longer, so that their sums take little memory.
constexpr int64_t kFewResults = 1 << 16;

// The axis of a stored tensor, or of a view of one, along which elements are neighbours; or -1.
int64_t InnermostAxis(const Task& task, ir::NodeId id) {
  const ir::Node& node = task.graph()[id];
  if (task.IsLoaded(id)) return task.layout(id).InnermostAxis(node.type.shape);
  if (!IsSimpleView(node.op)) return -1;
  const int64_t inner = InnermostAxis(task, node.operands[0]);
  if (inner < 0) return -1;
  if (node.op == Op::kTranspose) {
    const Dims perm = node.ints("perm");
    return std::ranges::find(perm, inner) - perm.begin();
  }
  if (node.op != Op::kReshape) return inner;
  const ir::Shape& from = task.graph()[node.operands[0]].type.shape;
  return inner == Layout::RowMajor(static_cast<int>(from.size())).InnermostAxis(from)
             ? Layout::RowMajor(node.type.rank()).InnermostAxis(node.type.shape)
             : -1;
}

// In graph expressions.
struct Plan {
  int lanes = 1;
  int rows = 1;  // Of a tile.
  int columns = 1;
  int64_t tiles = 1;  // Along each side of a block.
  Expr vectors;       // Of a part.
  Expr parts;
};

DType SumType(const Task& task) {
  return task.anchor().type.dtype == DType::kF16 ? DType::kF32 : task.anchor().type.dtype;
}

Index Joined(Index first, const Index& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void WriteTile(Emitter& emitter, const ProductProblem& problem, const Plan& plan,
               const Index& batch, const Expr& part, const Expr& first_row,
               const Expr& first_column) {
  Code& code = emitter.code();
  const Expr columns = code.Size(problem.columns);
  std::vector<Index> rows;
  std::vector<Cursor> left;
  for (int r = 0; r < plan.rows; ++r) {
    rows.push_back(Joined(batch, ClampedRow(emitter, problem, first_row + r)));
    left.emplace_back(emitter, emitter.anchor().operands[0], Joined(rows[r], {0}));
  }
  Index across;
  std::vector<Cursor> right;
  for (int c = 0; c < plan.columns; ++c) {
    across.push_back(
        code.NameIndex("column", code.Int(Min(first_column + c, columns - 1)), columns));
    right.emplace_back(emitter, emitter.anchor().operands[1], Joined(batch, {0, across[c]}));
  }
  std::vector<Val> sums(static_cast<size_t>(plan.rows) * plan.columns);
  for (Val& sum : sums) sum = Variable(code, Literal(SumType(emitter), 0), plan.lanes);
  const auto add = [&](const Expr& k) {
    std::vector<Val> loaded(plan.columns);
    for (int c = 0; c < plan.columns; ++c) loaded[c] = right[c].Load(Joined(batch, {k, across[c]}));
    for (int r = 0; r < plan.rows; ++r) {
      const Val x = left[r].Load(Joined(rows[r], {k}));
      for (int c = 0; c < plan.columns; ++c) {
        const Val& sum = sums[r * plan.columns + c];
        MultiplyAdd(code, code.lanes() == plan.lanes ? sum : Lane(sum, 0), x, loaded[c]);
      }
    }
  };
  const Expr depth = code.Size(problem.depth);
  const Expr whole = FloorDiv(depth, plan.lanes);
  const Expr vectors = code.Size(plan.vectors);
  code.For("i", part * vectors, Min((part + 1) * vectors, whole), whole, [&](const Expr& i) {
    code.InLanes(plan.lanes, [&](const Expr& lane) { add(i * plan.lanes + lane); });
  });
  if (Mod(depth, plan.lanes) != 0)
    code.If(code.AtMost(part, 0), [&] { code.For("k", whole * plan.lanes, depth, depth, add); });

  for (int r = 0; r < plan.rows; ++r) {
    for (int c = 0; c < plan.columns; ++c) {
      const Val total = FoldLanes(code, Op::kAdd, sums[r * plan.columns + c]);
      code.If(
          code.AtMost(first_row + r, code.Size(Product(problem.rows)) - 1) &&
              code.AtMost(first_column + c, columns - 1),
          [&] { emitter.Temporary(0).Store(Joined(Joined({part}, rows[r]), {across[c]}), total); });
    }
  }
}

Launch SumParts(const Task& task, const ProductProblem& problem, const Plan& plan) {
  const Expr down = CeilDiv(Product(problem.rows), plan.rows);
  const Expr across = CeilDiv(problem.columns, plan.columns);
  const auto write = [=](Emitter& emitter) {
    Code& code = emitter.code();
    const Index item = code.WorkItem();
    const Index batch = code.Unflatten(item[0], code.Sizes(problem.batch));
    const auto over_block = [&](const Expr& block, const Expr& tiles, Code::BlockOf<Expr> body) {
      const Expr count = code.Size(tiles);
      const Expr first = block * plan.tiles;
      code.For("tile", first, plan.tiles == 1 ? first + 1 : Min(first + plan.tiles, count), count,
               body);
    };
    over_block(item[2], down, [&](const Expr& row) {
      over_block(item[3], across, [&](const Expr& column) {
        WriteTile(emitter, problem, plan, batch, item[1], row * plan.rows, column * plan.columns);
      });
    });
  };
  return {
      "dots",
      {{Product(problem.batch), plan.parts, CeilDiv(down, plan.tiles), CeilDiv(across, plan.tiles)},
       task.profile().work_group_size},
      problem.flops(),
      write,
      0};
}

Launch AddParts(const Task& task, const Expr& parts) {
  const ir::Type& type = task.anchor().type;
  const auto visit = [parts](Emitter& emitter, const Index& index, const Cooperation&) {
    Code& code = emitter.code();
    Val total = Variable(code, Literal(SumType(emitter), 0), code.lanes());
    code.For("part", code.Size(parts), [&](const Expr& part) {
      const Val x = emitter.Temporary(0).Load(Joined({part}, index));
      Assign(code, total, Apply(code, Op::kAdd, total.dtype, {total, x}));
    });
    total.dtype = emitter.anchor().type.dtype;
    emitter.Finish(index, total);
  };
  return SweepLaunch(
      task, "parts",
      {type.shape, Layout::RowMajor(type.rank()), type.rank() - 1, task.profile().lanes, 4},
      Product(type.shape) * parts, visit);
}

}  // namespace

bool LiesAlongSum(const Task& task, int operand) {
  const ir::Node& node = task.operand(operand);
  return task.anchor().op == Op::kMatMul && node.op != Op::kConst &&
         InnermostAxis(task, task.anchor().operands[operand]) == node.type.rank() - 1 - operand;
}

std::vector<Variant> WithDotVariant(const Task& task, const ProductProblem& problem,
                                    std::vector<Variant> general) {
  if (!LiesAlongSum(task, 0) || !LiesAlongSum(task, 1) || task.group().bands) return general;
  const Profile& profile = task.profile();
  const bool has_caches = profile.blocks_for_cache();
  const Expr results = Product(problem.rows) * problem.columns;
  // A processor stages the panels of a short sum, if it knows their size, and a GPU with many
  // results shares its loads.
  const int64_t short_sum = !has_caches                   ? 4096
                            : problem.depth.is_constant() ? kMostStagedDepth
                                                          : 64;
  Expr runs = 1 - IsAtMost(task, problem.depth, short_sum);
  if (!has_caches) runs = runs * IsAtMost(task, results, kFewResults);
  if (runs == 0) return general;

  const int side = profile.lanes >= 16 ? 4 : profile.lockstep ? 2 : 3;
  const auto within = [&](const Expr& size) {
    return static_cast<int>(std::clamp<int64_t>(size.AsConstant().value_or(side), 1, side));
  };
  Plan plan = {profile.lanes, within(Product(problem.rows)), within(problem.columns),
               has_caches ? 8 : 1};
  plan.vectors = Max(CeilDiv(results, kFewResults), 1) * (has_caches ? 128 : 64);
  plan.parts = CeilDiv(problem.depth, plan.vectors * plan.lanes);
  for (Variant& variant : general) variant.runs = variant.runs * (1 - runs);
  ir::Shape shape = task.anchor().type.shape;
  shape.insert(shape.begin(), plan.parts);
  general.push_back({.launches = {SumParts(task, problem, plan), AddParts(task, plan.parts)},
                     .tensors = {.temporaries = {{SumType(task), shape}}},
                     .runs = runs});
  return general;
}

}  // namespace weft::compiler
