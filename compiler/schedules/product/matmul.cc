// A matrix product, as a problem for product.h. Each row of the left operand is read through a
// pointer that is worked out once, and weights lie in panels, so that the sum reads both in order:
//
//     __global const float* p0 = x + row * depth;
//     for (int k = 0; k < depth; ++k) a0 += p0[k] * weights[(panel * depth + k) * 16];
#include <memory>
#include <utility>
#include <vector>

#include "weft/compiler/codegen/cursor.h"
#include "weft/compiler/schedules/product/dot_tiles.h"
#include "weft/compiler/schedules/product/product.h"
#include "weft/compiler/schedules/product/word_sum.h"
#include "weft/compiler/schedules/schedules.h"

namespace weft::compiler {

namespace {

class MatMulOperands : public ProductOperands {
 public:
  MatMulOperands(Emitter& emitter, std::optional<Accessor> packed)
      : emitter_(emitter), packed_(std::move(packed)) {}

  void Sum(const TileRows& tile, AddSteps add) override {
    const std::vector<ir::NodeId>& operands = emitter_.anchor().operands;
    std::vector<Cursor> left;
    for (const Index& row : tile.rows)
      left.emplace_back(emitter_, operands[0], ResultIndex(tile.batch, row, 0));
    add(
        emitter_.operand(1).type.shape[tile.batch.size()],
        [&](int row, const Expr& k) {
          return left[row].Load(ResultIndex(tile.batch, tile.rows[row], k));
        },
        [&](const Expr& k, const Expr& column) {
          const Index index = ResultIndex(tile.batch, {k}, column);
          return packed_ ? packed_->Load(index) : emitter_.Emit(operands[1], index);
        });
  }

  // The operands' indices have the same form.
  Index ResultIndex(const Index& batch, const Index& row, const Expr& column) const override {
    Index index = batch;
    index.insert(index.end(), row.begin(), row.end());
    index.push_back(column);
    return index;
  }

 private:
  Emitter& emitter_;
  std::optional<Accessor> packed_;
};

}  // namespace

Schedule ScheduleMatMul(const Task& task) {
  const ir::Shape& shape = task.anchor().type.shape;
  const ir::Node& right = task.operand(1);
  const int batch_rank = right.type.rank() - 2;
  const Expr depth = right.type.shape[batch_rank];
  ProductProblem problem = {.name = "matmul",
                            .batch = {shape.begin(), shape.begin() + batch_rank},
                            .rows = {shape.begin() + batch_rank, shape.end() - 1},
                            .columns = shape.back(),
                            .depth = depth,
                            .inner_depth = depth,
                            .row_elements = depth,
                            .is_matmul = true};
  problem.operands = [](Emitter& emitter, std::optional<Accessor> packed) {
    return std::make_unique<MatMulOperands>(emitter, std::move(packed));
  };
  AccessPattern access = {task.anchor().type.rank() - 1};
  if (right.op == ir::Op::kConst) {
    Dims order = Layout::RowMajor(right.type.rank()).order;
    std::swap(order[batch_rank], order[batch_rank + 1]);
    problem.weights = {right.value.dims(), order, batch_rank + 1};
    access.weights = {batch_rank + 1,
                      task.operand(0).op == ir::Op::kWinogradInput ? Dims{3, 3} : Dims()};
  }
  return {WithDotVariant(task, problem,
                         WithWordVariants(task, problem, ProductVariants(task, problem))),
          access};
}

}  // namespace weft::compiler
