#include <optional>

#include "weft/compiler/codegen/cursor.h"
#include "weft/compiler/schedules/schedules.h"
#include "weft/compiler/schedules/tiled_product.h"

namespace weft::compiler {

Expr ScheduleMatMul(Emitter& emitter) {
  const ir::Node& node = emitter.anchor();
  const ir::Shape& shape = node.type.shape;
  const ir::Node& right = emitter.graph()[node.operands[1]];
  const int batch_rank = right.type.rank() - 2;
  const Expr depth = right.type.shape[batch_rank];
  TiledProduct product(emitter, {{shape.begin(), shape.begin() + batch_rank},
                                 {shape.begin() + batch_rank, shape.end() - 1},
                                 shape.back(),
                                 depth,
                                 depth,
                                 /*short_tiles=*/true});

  std::optional<Accessor> packed;
  if (right.op == ir::Op::kConst) {
    Dims order = Layout::RowMajor(right.type.rank()).order;
    std::swap(order[batch_rank], order[batch_rank + 1]);
    packed = product.PackRight(right.value, order, batch_rank + 1);
  }
  const auto place = [&](const Index& row, const Expr& last) {
    Index index = product.batch();
    index.insert(index.end(), row.begin(), row.end());
    index.push_back(last);
    return index;
  };
  if (emitter.IsQuantised(node.operands[1]) && !packed) {
    product.OfferStaging([&](const Expr& k, const Expr& column) {
      return emitter.Emit(node.operands[1], place({k}, column));
    });
  }
  const auto sum = [&] {
    std::vector<Cursor> left;
    for (const Index& row : product.rows())
      left.emplace_back(emitter, node.operands[0], place(row, 0));
    product.Sum(
        depth,
        [&](int row, const Expr& k) { return left[row].Load(place(product.rows()[row], k)); },
        [&](const Expr& k, const Expr& column) {
          return packed ? packed->Load(place({k}, column))
                        : emitter.Emit(node.operands[1], place({k}, column));
        });
  };
  product.Emit(sum, place);
  return Product(shape) * depth * 2;
}

}  // namespace weft::compiler
