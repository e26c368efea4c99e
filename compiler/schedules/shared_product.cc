// A product through local memory. A work-group computes a block with as many rows as it has items,
// and each item brings in one row of the left operand and a share of the right.
#include "weft/compiler/schedules/loops.h"
#include "weft/compiler/schedules/tiled_product.h"

namespace weft::compiler {

// With tiles of r rows and one vector, the group's items form a grid that is r wide.
void TiledProduct::EmitShared(absl::FunctionRef<void()> sum, Place place) {
  const int64_t group = emitter_.profile().work_group_size;
  const int64_t across = tile_.rows;
  const Index item =
      code_.WorkItem({Product(problem_.batch), CeilDiv(Product(problem_.rows), group),
                      CeilDiv(problem_.columns, across * lanes_), group});
  batch_ = code_.Unflatten(item[0], code_.Sizes(problem_.batch));
  first_column_ = item[2] * across * lanes_;
  member_ = item[3];
  AddRow(item[1] * group + member_);
  StartTotals();
  sum();
  const Expr panel = item[2] * across + Mod(member_, across);
  const Expr panels = code_.Size(CeilDiv(problem_.columns, lanes_));
  code_.If(code_.AtMost(panel, panels - 1));
  Store(item[1] * group + FloorDiv(member_, across) * tile_.rows,
        code_.NameIndex("panel", code_.Int(panel), panels), place);
  code_.Close();
}

void TiledProduct::SumShared(const Expr& depth, Left left, Right right) {
  const Profile& profile = emitter_.profile();
  const int64_t group = profile.work_group_size;
  const int64_t across = tile_.rows;
  const int64_t block = profile.shared_depth;
  const DType dtype = totals_[0].dtype;
  const Expr extent = code_.Size(depth);
  Scratch lefts = Scratch::Local(code_, dtype, 1, static_cast<int>(block * group));
  Scratch rights = Scratch::Local(code_, dtype, lanes_, static_cast<int>(block * across));

  const std::vector<Val> earlier = StartPartialSums(depth);
  const Expr part = code_.For("block", code_.Size(CeilDiv(depth, block)));
  const Expr first = part * block;
  const Expr count = Min(block, extent - first);
  ForEachVector(
      code_, extent, profile.depth_lanes, {part, block / profile.depth_lanes}, [&](const Expr& k) {
        const Val value = left(0, k);
        for (int lane = 0; lane < code_.lanes(); ++lane) {
          lefts.Write(
              code_.Int(((code_.Varies(k) ? code_.AtLane(k, lane) : k) - first) * group + member_),
              Lane(value, lane));
        }
      });
  const Expr slot = code_.For("j", CeilDiv(block * across, group)) * group + member_;
  code_.If(code_.AtMost(FloorDiv(slot, across), count - 1));
  const Expr k = code_.NameIndex("k", code_.Int(first + FloorDiv(slot, across)), extent);
  const Expr start = first_column_ + Mod(slot, across) * lanes_;
  const Expr columns = code_.Size(problem_.columns);
  const auto load = [&](bool clamp) {
    const Expr column = start + code_.OpenLanes(lanes_);
    rights.Write(
        code_.Int(slot),
        {Spread(right(k, clamp ? Min(column, columns - 1) : column), lanes_), dtype, lanes_});
    code_.Close();
  };
  const std::string whole = whole_panels_ ? "" : code_.AtMost(start + lanes_, columns);
  code_.If(whole);
  load(false);
  if (!whole.empty()) {
    code_.Else();
    load(true);
  }
  for (int scope = 0; scope < 3; ++scope) code_.Close();

  code_.Barrier();
  const Expr step = code_.For("k", 0, count, block);
  const Val vector = rights.Read(code_.Int(step * across + Mod(member_, across)), lanes_);
  for (int r = 0; r < tile_.rows; ++r) {
    AddProducts(code_, totals_[r],
                lefts.Read(code_.Int(step * group + FloorDiv(member_, across) * tile_.rows + r), 1),
                {vector});
  }
  code_.Close();
  if (!earlier.empty()) {
    code_.If(code_.AtMost(Mod(part + 1, kStepsPerPartialSum / block), 0));
    MoveSums(totals_, earlier);
    code_.Close();
  }
  code_.Barrier();
  code_.Close();
  MoveSums(earlier, totals_);
}

}  // namespace weft::compiler
