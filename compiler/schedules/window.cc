// Pooling and depthwise convolution. Lanes lie along the channels, and a work-item keeps a tile of
// neighbouring outputs of the last axis in registers. Their taps along that axis are unrolled, so
// that each input is tested and loaded once. For a tile of 2 and a window of 3:
//
//     for (int k = 0; k < 3; ++k) {
//       if (h + k is inside) {
//         if (w is inside)     { x = in[h + k][w];     a0 += x * w0; }
//         if (w + 1 is inside) { x = in[h + k][w + 1]; a0 += x * w1; a1 += x * w0; }
//         ...
//       }
//     }
#include <algorithm>
#include <map>
#include <optional>

#include "weft/compiler/codegen/scratch.h"
#include "weft/compiler/schedules/schedules.h"
#include "weft/compiler/schedules/slide.h"
#include "weft/compiler/schedules/sweep.h"
#include "weft/ir/op_kind.h"

namespace weft::compiler {
namespace {

constexpr int64_t kMaxUnrolledTaps = 7;

class WindowWriter {
 public:
  WindowWriter(Emitter& emitter, SlideGeometry slide, int tile)
      : emitter_(emitter),
        code_(emitter.code()),
        node_(emitter.anchor()),
        slide_(std::move(slide)),
        last_(slide_.rank() - 1),
        tile_(tile) {}

  // `first` counts tiles along the last axis.
  void WriteTile(Index first) {
    first.back() = first.back() * tile_;
    const int lanes = code_.lanes();
    std::vector<Val> totals(tile_);
    for (Val& total : totals)
      total = Variable(code_, Literal(IdentityOf(Combiner(node_.op), node_.type.dtype)), lanes);
    AddWindow(first, {}, totals);

    // The consumers' code is written once, in a loop over the outputs.
    ValueQueue results(code_, totals, 1, /*in_registers=*/emitter_.profile().lockstep);
    code_.For("j", tile_, [&](const Expr& t) {
      first.back() = first.back() + t;
      code_.If(code_.AtMost(first.back(), code_.Size(node_.type.shape.back()) - 1),
               [&] { emitter_.Finish(first, results.At(t, 0)); });
      results.Advance();
    });
  }

 private:
  Val Weight(const Expr& channel, const Index& taps) {
    Index index = {channel, 0};
    index.insert(index.end(), taps.begin(), taps.end());
    const ir::NodeId id = node_.operands[1];
    return emitter_.graph()[id].op == ir::Op::kConst ? emitter_.Weights(id).Load(index)
                                                     : emitter_.Emit(id, index);
  }

  // Loops over the taps of the axes that `taps` lacks.
  void AddWindow(const Index& first, Index taps, const std::vector<Val>& totals) {
    const auto axis = static_cast<int>(taps.size());
    const int64_t count = slide_.window[axis].constant();
    const int64_t unrolled = axis < last_ || count > kMaxUnrolledTaps ? 1 : count;
    code_.For("k", count / unrolled, [&](const Expr& tap) {
      taps.push_back(tap);
      if (axis == last_) {
        AddTaps(first, taps, unrolled, totals);
        return;
      }
      const Expr source = slide_.Source(axis, first[axis + 2], tap);
      code_.If(slide_.padded[axis] ? code_.InRange(source, slide_.input[axis]) : Predicate(),
               [&] { AddWindow(first, taps, totals); });
    });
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
    for (const auto& use : uses) {
      at.back() = slide_.Source(last_, first.back(), start) + use.first;
      code_.If(code_.InRange(at.back(), slide_.input[last_]), [&] {
        const Val x = emitter_.Emit(node_.operands[0], at);
        for (const auto& [t, tap] : use.second) {
          if (weights.empty()) {
            Assign(code_, totals[t], Apply(code_, Combiner(node_.op), x.dtype, {totals[t], x}));
          } else {
            MultiplyAdd(code_, totals[t], x, weights[tap]);
          }
        }
      });
    }
  }

  Emitter& emitter_;
  Code& code_;
  const ir::Node& node_;
  SlideGeometry slide_;
  int last_;  // The last spatial axis.
  int tile_;
};

}  // namespace

Schedule ScheduleWindow(const Task& task) {
  const ir::Node& node = task.anchor();
  const bool is_conv = node.op == ir::Op::kConv;
  const auto tile = static_cast<int>(std::clamp<int64_t>(
      node.type.shape.back().AsConstant().value_or(kInt64Max), 1, task.profile().window_tile));
  ir::Shape tiles = node.type.shape;
  tiles.back() = CeilDiv(tiles.back(), tile);
  const SlideGeometry slide(task);
  const Expr taps = Product(slide.window);
  Launch launch = SweepLaunch(
      task, is_conv ? "depthwise" : "pool",
      {tiles, Layout::ChannelsLast(node.type.rank()), 1, task.profile().wide_lanes, taps * tile},
      Product(node.type.shape) * taps * (is_conv ? 2 : 1),
      [slide, tile](Emitter& emitter, Index index, const Cooperation&) {
        WindowWriter(emitter, slide.In(emitter.code()), tile).WriteTile(std::move(index));
      });
  Schedule schedule = OneLaunch(std::move(launch), /*lane_axis=*/1);
  if (is_conv && task.operand(1).op == ir::Op::kConst) {
    const Dims& dims = task.operand(1).value.dims();
    Layout channels_inner = Layout::RowMajor(node.type.rank());
    std::ranges::rotate(channels_inner.order, channels_inner.order.begin() + 1);
    schedule.variants[0].tensors.weights[node.operands[1]] = {dims, channels_inner};
    schedule.access.weights = {0, {dims.begin() + 2, dims.end()}};
  }
  return schedule;
}

}  // namespace weft::compiler
