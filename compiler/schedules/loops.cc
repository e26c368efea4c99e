#include "weft/compiler/schedules/loops.h"

#include <algorithm>

namespace weft::compiler {
namespace {

// A guess at a size, for spreading work.
int64_t Typical(const Expr& size) {
  return std::clamp<int64_t>(size.AsConstant().value_or(256), 1, 1 << 20);
}

}  // namespace

int LanesFor(const Expr& extent, int most) {
  if (!extent.is_constant()) return most;
  // Leftovers are scalar, so a short loop is better off with narrower vectors that divide it.
  const int64_t n = extent.constant();
  int lanes = most;
  while (lanes > 1 && (lanes > n || (lanes > 4 && n % lanes >= 4 && n < int64_t{8} * lanes)))
    lanes /= 2;
  return lanes;
}

void ForEachVector(Code& code, const Expr& extent, int lanes, const Chunk& chunk,
                   absl::FunctionRef<void(const Expr&)> body) {
  const Expr whole = FloorDiv(extent, lanes);
  const Expr begin = chunk.index * chunk.vectors;
  if (whole != 0) {
    const Expr end = chunk.vectors == 0 ? whole : Min(begin + chunk.vectors, whole);
    Expr vector;
    if (chunk.team == 1) {
      vector = code.For("i", begin, end, whole);
    } else {
      const Expr turn =
          code.For("turn", 0, CeilDiv(end - begin - chunk.member, chunk.team), kInt64Max);
      vector = code.NameIndex("i", code.Int(begin + turn * chunk.team + chunk.member), whole);
    }
    body(vector * lanes + code.OpenLanes(lanes));
    code.Close();
    code.Close();
  }
  if (Mod(extent, lanes) == 0) return;
  code.If(Code::All({chunk.vectors == 0 ? "" : code.AtMost(whole + 1, begin + chunk.vectors),
                     code.AtMost(chunk.member, 0),
                     chunk.whole_tail ? code.AtMost(1, Mod(extent, lanes)) : ""}));
  if (chunk.whole_tail) {
    body(Min(whole * lanes + code.OpenLanes(lanes), extent - 1));
  } else {
    body(code.For("i", whole * lanes, extent, extent));
  }
  code.Close();
  code.Close();
}

Val FoldTeam(Code& code, ir::Op combiner, const Val& value, int64_t team, const Expr& member) {
  if (team == 1) return value;
  const int lanes = value.lanes;
  Scratch shared = Scratch::Local(code, value.dtype, lanes, static_cast<int>(team));
  shared.Write(code.Int(member), value);
  code.Barrier();
  // Each round folds four values, which takes fewer barriers than halving.
  for (int64_t count = team; count > 1; count = (count + 3) / 4) {
    const int64_t stride = (count + 3) / 4;
    code.If(code.AtMost(member, stride - 1));
    Val total = shared.Read(code.Int(member), lanes);
    for (int64_t next = stride; next < count; next += stride)
      total =
          Apply(code, combiner, total.dtype, {total, shared.Read(code.Int(member + next), lanes)});
    shared.Write(code.Int(member), total);
    code.Close();
    code.Barrier();
  }
  Val total = shared.Read("0", lanes);
  code.Barrier();  // A loop around this may write the array again.
  return total;
}

void ForEachElement(Emitter& emitter, const Sweep& sweep,
                    absl::FunctionRef<void(const Index&)> body, int64_t team, Expr* member) {
  Code& code = emitter.code();
  const Expr length = sweep.vector_axis < 0 ? 1 : sweep.shape[sweep.vector_axis];
  const bool texels = emitter.writes_texels() && sweep.vector_axis >= 0;
  const int lanes = texels ? texture::kTexelLanes : LanesFor(length, sweep.most_lanes);
  Dims row_axes = sweep.layout.order;
  std::erase(row_axes, sweep.vector_axis);
  ir::Shape row_dims;
  for (const int64_t axis : row_axes) row_dims.push_back(sweep.shape[axis]);
  const Expr rows = Product(row_dims);

  const int64_t budget = team > 1 ? 1 : emitter.profile().elements_per_item / Typical(sweep.cost);
  const int64_t vectors = std::max<int64_t>(1, budget / lanes);
  const int64_t rows_per_item = std::max<int64_t>(1, budget / Typical(length));
  const Index item =
      code.WorkItem({CeilDiv(rows, rows_per_item), CeilDiv(length, vectors * lanes), team});
  if (member != nullptr) *member = item[2];

  const Expr first = item[0] * rows_per_item;
  const Expr count = code.Size(rows);
  const Index row = code.Unflatten(code.For("row", first, Min(first + rows_per_item, count), count),
                                   code.Sizes(row_dims));
  if (sweep.cost != 1) code.Hoist(row);
  Index index(sweep.shape.size());
  for (size_t i = 0; i < row.size(); ++i) index[row_axes[i]] = row[i];
  const auto visit = [&](const Expr& position) {
    if (sweep.vector_axis >= 0) index[sweep.vector_axis] = position;
    body(index);
  };
  if (team == 1) {
    ForEachVector(code, code.Size(length), lanes, {item[1], vectors, texels}, visit);
  } else {
    // A team has barriers, so leftovers get no branch; the last lanes repeat the last element.
    const Expr position = item[1] * lanes + code.OpenLanes(lanes);
    visit(code.Simplify(Min(position, code.Size(length) - 1)));
    code.Close();
  }
  code.Close();
}

}  // namespace weft::compiler
