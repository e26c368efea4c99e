#include "weft/compiler/schedules/sweep.h"

#include <algorithm>
#include <utility>

namespace weft::compiler {

namespace {

// A guess at a size, for spreading work.
int64_t Typical(const Expr& size) {
  return std::clamp<int64_t>(size.AsConstant().value_or(256), 1, 1 << 20);
}

struct Plan {
  Sweep sweep;
  Expr length;  // Of the vector axis.
  Dims row_axes;
  ir::Shape row_dims;
  int lanes = 1;
  bool texels = false;
  bool rows_fastest = false;  // Neighbouring work-items take neighbouring rows, and not vectors.
  int64_t items = 1;          // That visit each element.
  // For each work-item.
  int64_t vectors = 1;
  int64_t rows = 1;
};

Plan Decide(const Task& task, const Sweep& sweep) {
  Plan plan = {sweep, sweep.vector_axis < 0 ? 1 : sweep.shape[sweep.vector_axis],
               sweep.layout.order};
  std::erase(plan.row_axes, sweep.vector_axis);
  for (const int64_t axis : plan.row_axes) plan.row_dims.push_back(sweep.shape[axis]);
  plan.texels = task.writes_texels() && sweep.vector_axis >= 0;
  // Across an unfolded image lies the last axis, whichever is packed.
  plan.rows_fastest = plan.texels && sweep.vector_axis + 1 < std::ssize(sweep.shape) &&
                      task.group().result.packing.scope != texture::Scope::kTextureFolded;
  plan.lanes = plan.texels ? texture::kTexelLanes : LanesFor(plan.length, sweep.most_lanes);
  if (sweep.cooperative) {
    plan.items = task.profile().work_group_size;
  } else {
    const int64_t budget = task.profile().elements_per_item / Typical(sweep.cost);
    plan.vectors = std::max<int64_t>(1, budget / plan.lanes);
    plan.rows = std::max<int64_t>(1, budget / Typical(plan.length));
  }
  return plan;
}

void Write(Emitter& emitter, const Plan& plan, const Visit& visit) {
  Code& code = emitter.code();
  Index item = code.WorkItem();
  if (plan.rows_fastest) std::swap(item[0], item[1]);
  const Expr first = item[0] * plan.rows;
  const Expr count = code.Size(Product(plan.row_dims));
  code.For("row", first, Min(first + plan.rows, count), count, [&](const Expr& number) {
    const Index row = code.Unflatten(number, code.Sizes(plan.row_dims));
    if (plan.sweep.cost != 1 || plan.vectors > 1) code.Hoist(row);
    Index index(plan.sweep.shape.size());
    for (size_t i = 0; i < row.size(); ++i) index[plan.row_axes[i]] = row[i];
    const auto at = [&](const Expr& position) {
      if (plan.sweep.vector_axis >= 0) index[plan.sweep.vector_axis] = position;
      visit(emitter, index, {plan.items, item[2]});
    };
    if (plan.items == 1) {
      ForEachVector(code, code.Size(plan.length), plan.lanes, {item[1], plan.vectors, plan.texels},
                    at);
      return;
    }
    // Barriers cannot stand in a branch for leftovers, so the last lanes repeat the last element.
    code.InLanes(plan.lanes, [&](const Expr& lane) {
      at(code.Simplify(Min(item[1] * plan.lanes + lane, code.Size(plan.length) - 1)));
    });
  });
}

}  // namespace

Launch SweepLaunch(const Task& task, std::string name, const Sweep& sweep, Expr flops,
                   Visit visit) {
  const Plan plan = Decide(task, sweep);
  Grid grid = {{CeilDiv(Product(plan.row_dims), plan.rows),
                CeilDiv(plan.length, plan.vectors * plan.lanes), plan.items},
               task.profile().work_group_size};
  if (plan.rows_fastest) std::swap(grid.extents[0], grid.extents[1]);
  return {std::move(name), grid, std::move(flops),
          [plan, visit = std::move(visit)](Emitter& emitter) { Write(emitter, plan, visit); }};
}

}  // namespace weft::compiler
