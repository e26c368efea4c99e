// Lanes lie along the channels, and a work-item keeps a few neighbours of the last axis in
// registers. Their taps along that axis are unrolled, so that each input is tested and loaded once.
#include <algorithm>
#include <map>
#include <optional>

#include "weft/compiler/schedules/loops.h"
#include "weft/compiler/schedules/schedules.h"
#include "weft/compiler/schedules/slide.h"
#include "weft/ir/op_kind.h"

namespace weft::compiler {
namespace {

constexpr int64_t kMaxUnrolledTaps = 7;

class WindowSchedule {
 public:
  explicit WindowSchedule(Emitter& emitter)
      : emitter_(emitter),
        code_(emitter.code()),
        node_(emitter.anchor()),
        slide_(emitter),
        last_(slide_.rank() - 1),
        tile_(static_cast<int>(
            std::clamp<int64_t>(node_.type.shape.back().AsConstant().value_or(kInt64Max), 1,
                                emitter.profile().window_tile))) {}

  Expr Run() {
    ir::Shape tiles = node_.type.shape;
    tiles.back() = CeilDiv(tiles.back(), tile_);
    const Expr taps = Product(slide_.window);
    ForEachElement(emitter_,
                   {tiles, Layout::ChannelsLast(node_.type.rank()), 1,
                    emitter_.profile().wide_lanes, taps * tile_},
                   [&](const Index& index) { EmitTile(index); });
    return Product(node_.type.shape) * taps * (node_.op == ir::Op::kConv ? 2 : 1);
  }

 private:
  Val Weight(const Expr& channel, const Index& taps) {
    Index index = {channel, 0};
    index.insert(index.end(), taps.begin(), taps.end());
    const ir::NodeId id = node_.operands[1];
    if (emitter_.graph()[id].op != ir::Op::kConst) return emitter_.Emit(id, index);
    Layout channels_inner = Layout::RowMajor(node_.type.rank());
    std::ranges::rotate(channels_inner.order, channels_inner.order.begin() + 1);
    return emitter_.Constant(id, emitter_.graph()[id].value, channels_inner).Load(index);
  }

  // Adds `count` taps of the last axis, from the one in `taps` on, to every output of the tile.
  void AddTaps(const Index& first, Index taps, int64_t count, const std::vector<Val>& totals) {
    const Expr start = taps.back();
    Index at = first;
    std::vector<Val> weights;
    for (int64_t tap = 0; tap < count && node_.op == ir::Op::kConv; ++tap) {
      taps.back() = start + tap;
      weights.push_back(Weight(first[1], taps));
    }
    if (!weights.empty()) {
      const Expr channels = emitter_.graph()[node_.operands[0]].type.shape[1];
      at[1] = FloorDiv(first[1], FloorDiv(node_.type.shape[1], channels));
    }
    for (int i = 0; i < last_; ++i) at[i + 2] = slide_.Source(i, first[i + 2], taps[i]);

    // The outputs and taps that meet each input, by its distance from the first.
    std::map<int64_t, std::vector<std::pair<int, int64_t>>> uses;
    for (int t = 0; t < tile_; ++t) {
      for (int64_t tap = 0; tap < count; ++tap)
        uses[(t * slide_.strides[last_] + tap * slide_.dilations[last_]).constant()].emplace_back(
            t, tap);
    }
    for (const auto& [distance, pairs] : uses) {
      at.back() = slide_.Source(last_, first.back(), start) + distance;
      code_.If(code_.InRange(at.back(), slide_.input[last_]));
      const Val x = emitter_.Emit(node_.operands[0], at);
      for (const auto& [t, tap] : pairs) {
        if (weights.empty()) {
          Assign(code_, totals[t], Apply(code_, Combiner(node_.op), x.dtype, {totals[t], x}));
        } else {
          MultiplyAdd(code_, totals[t], x, weights[tap]);
        }
      }
      code_.Close();
    }
  }

  void EmitTile(Index first) {
    first.back() = first.back() * tile_;
    const int lanes = code_.lanes();
    std::vector<Val> totals(tile_);
    for (Val& total : totals)
      total = Variable(code_, Literal(IdentityOf(Combiner(node_.op), node_.type.dtype)), lanes);

    Index taps(slide_.rank());
    for (int i = 0; i < last_; ++i) {
      taps[i] = code_.For("k", slide_.window[i]);
      code_.If(slide_.padded[i]
                   ? code_.InRange(slide_.Source(i, first[i + 2], taps[i]), slide_.input[i])
                   : "");
    }
    const int64_t count = slide_.window[last_].constant();
    const int64_t unrolled = count > kMaxUnrolledTaps ? 1 : count;
    taps.back() = code_.For("k", count / unrolled);
    AddTaps(first, taps, unrolled, totals);
    for (int i = 0; i < 2 * last_ + 1; ++i) code_.Close();

    Scratch results(code_, node_.type.dtype, lanes, tile_);
    for (int t = 0; t < tile_; ++t) results.Write(absl::StrCat(t), totals[t]);
    const Expr t = code_.For("j", tile_);
    first.back() = first.back() + t;
    code_.If(code_.AtMost(first.back(), code_.Size(node_.type.shape.back()) - 1));
    emitter_.Finish(first, results.Read(code_.Int(t), lanes));
    code_.Close();
    code_.Close();
  }

  Emitter& emitter_;
  Code& code_;
  const ir::Node& node_;
  SlideGeometry slide_;
  int last_;  // The last spatial axis.
  int tile_;
};

}  // namespace

Expr ScheduleWindow(Emitter& emitter) { return WindowSchedule(emitter).Run(); }

}  // namespace weft::compiler
