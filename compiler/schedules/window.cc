// Pooling, and convolution in groups of a few channels. Lanes lie along the channels, and a
// work-item keeps a tile of neighbouring outputs of the last axis in registers. Their taps along
// that axis are unrolled, so that each input is loaded once. For a tile of 2 and a window of 3:
//
//     for (int k = 0; k < 3; ++k) {
//       if (h + k is inside) {
//         if (w is inside)     { x = in[h + k][w];     a0 += x * w0; }
//         if (w + 1 is inside) { x = in[h + k][w + 1]; a0 += x * w1; a1 += x * w0; }
//         ...
//       }
//     }
//
// On a processor a row's last tile moves back to be whole, so only its outermost inputs need tests.
#include <algorithm>
#include <bit>
#include <map>
#include <optional>

#include "weft/compiler/codegen/cursor.h"
#include "weft/compiler/codegen/scratch.h"
#include "weft/compiler/schedules/schedules.h"
#include "weft/compiler/schedules/slide.h"
#include "weft/compiler/schedules/sweep.h"
#include "weft/ir/op_kind.h"
#include "weft/ir/queries.h"

namespace weft::compiler {
namespace {

constexpr int64_t kMaxUnrolledTaps = 7;

class WindowWriter {
 public:
  // With `is_whole`, all of a tile is within the result.
  WindowWriter(Emitter& emitter, const SlideGeometry& slide, int tile, bool is_whole)
      : emitter_(emitter),
        code_(emitter.code()),
        node_(emitter.anchor()),
        slide_(slide),
        last_(slide_.rank() - 1),
        tile_(tile),
        is_whole_(is_whole),
        channels_(node_.op == ir::Op::kConv ? emitter.operand(1).type.shape[1].constant() : 1) {}

  // Stores the tile that starts at `first`, but for its first `skipped` outputs.
  void WriteTile(Index first, const Expr& skipped = 0) {
    std::vector<Val> totals(tile_);
    for (Val& total : totals)
      total =
          Variable(code_, Literal(IdentityOf(Combiner(node_.op), node_.type.dtype)), code_.lanes());
    AddWindow(first, {}, totals);
    const Expr start = first.back();
    const auto store = [&](const Expr& t, const Predicate& wanted, const Val& value) {
      first.back() = start + t;
      code_.If(wanted, [&] { emitter_.Finish(first, value); });
    };
    if (is_whole_) {
      for (int t = 0; t < tile_; ++t)
        store(t, t + 1 == tile_ ? Predicate() : code_.AtMost(skipped, t), totals[t]);
      return;
    }
    // The consumers' code is written once, in a loop over the outputs.
    ValueQueue results(code_, totals, 1, /*in_registers=*/emitter_.profile().lockstep);
    code_.For("j", tile_, [&](const Expr& t) {
      store(t, code_.AtMost(start + t, code_.Size(node_.type.shape.back()) - 1), results.At(t, 0));
      results.Advance();
    });
  }

 private:
  Val Weight(const Expr& filter, int64_t channel, const Index& taps) {
    Index index = {filter, channel};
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

  // Of the input at `position`, which is that far from the first of a whole tile, and from its
  // last.
  Predicate Inside(const Expr& position, const Expr& from_first, const Expr& from_last) {
    const auto covers = [&](const Expr& distance, const char* padding) {
      return is_whole_ && distance.is_constant() &&
             emitter_.graph().facts().Proves(Ge(distance, node_.attr(padding)[last_]));
    };
    const Predicate above = covers(from_first, "low") ? Predicate() : code_.AtMost(0, position);
    return covers(from_last, "high") ? above
                                     : above && code_.AtMost(position, slide_.input[last_] - 1);
  }

  // Channel number `channel` of each lane's group. `at` has the lanes' own channels.
  Val InGroup(const Cursor& input, Index at, int64_t channel) {
    if (channels_ == 1) return input.Load(at);
    if (code_.lanes() < channels_) {
      at[1] = at[1] - Mod(at[1], channels_) + channel;
      return input.Load(at);
    }
    Val x = input.Load(at);
    if (x.lanes == 1) return x;
    x.text += ".s";
    for (int lane = 0; lane < x.lanes; ++lane)
      absl::StrAppend(&x.text, absl::Hex(lane - lane % channels_ + channel));
    return Let(code_, x.dtype, x.lanes, x.text);
  }

  // Adds `count` taps of the last axis, from the one in `taps` on, to every output of the tile.
  void AddTaps(const Index& first, Index taps, int64_t count, const std::vector<Val>& totals) {
    const Expr start = taps.back();
    Index at = first;
    std::vector<Val> weights;
    for (int64_t i = 0; i < count * channels_ && node_.op == ir::Op::kConv; ++i) {
      taps.back() = start + i % count;
      weights.push_back(Weight(first[1], i / count, taps));
    }
    if (!weights.empty())
      at[1] = FloorDiv(first[1], FloorDiv(node_.type.shape[1], emitter_.operand(0).type.shape[1]));
    for (int i = 0; i <= last_; ++i)
      at[i + 2] = slide_.Source(i, first[i + 2], i < last_ ? taps[i] : start);
    const Expr origin = at.back();
    const bool from_pointer = is_whole_ && !emitter_.IsTexture(node_.operands[0]);
    Index corner = at;
    if (code_.Varies(corner[1])) corner[1] = code_.AtLane(corner[1], 0);
    const Cursor input = from_pointer ? Cursor(emitter_, node_.operands[0], corner)
                                      : Cursor(emitter_, node_.operands[0]);

    // The outputs and taps that meet each input, by its distance from the first.
    const auto distance = [&](int64_t t, const Expr& tap) {
      return t * slide_.strides[last_] + tap * slide_.dilations[last_];
    };
    std::map<int64_t, std::vector<std::pair<int, int64_t>>> uses;
    for (int t = 0; t < tile_; ++t) {
      for (int64_t tap = 0; tap < count; ++tap)
        uses[distance(t, tap).constant()].emplace_back(t, tap);
    }
    for (const auto& use : uses) {
      at.back() = origin + use.first;
      const Expr from_first = distance(0, start) + use.first;
      const Expr from_last = distance(tile_ - 1, slide_.window[last_] - 1) - from_first;
      code_.If(Inside(at.back(), from_first, from_last), [&] {
        for (int64_t channel = 0; channel < channels_; ++channel) {
          const Val x = InGroup(input, at, channel);
          for (const auto& [t, tap] : use.second) {
            if (weights.empty()) {
              Assign(code_, totals[t], Apply(code_, Combiner(node_.op), x.dtype, {totals[t], x}));
            } else {
              MultiplyAdd(code_, totals[t], x, weights[channel * count + tap]);
            }
          }
        }
      });
    }
  }

  Emitter& emitter_;
  Code& code_;
  const ir::Node& node_;
  const SlideGeometry& slide_;
  int last_;  // The last spatial axis.
  int tile_;
  bool is_whole_;
  int64_t channels_;  // Of a group.
};

// `index` counts tiles along the last axis.
void WriteTile(Emitter& emitter, const SlideGeometry& slide, int tile, Index index) {
  Code& code = emitter.code();
  const Expr start = index.back() * tile;
  index.back() = start;
  if (emitter.profile().lockstep) {
    WindowWriter(emitter, slide, tile, /*is_whole=*/false).WriteTile(index);
    return;
  }
  const Expr width = code.Size(emitter.anchor().type.shape.back());
  const auto whole = [&] {
    index.back() = code.NameIndex("first", code.Int(Min(start, width - tile)), width);
    WindowWriter(emitter, slide, tile, /*is_whole=*/true).WriteTile(index, start - index.back());
  };
  code.If(code.AtMost(tile, width), whole, [&] {
    code.For("j", width, [&](const Expr& position) {
      index.back() = position;
      WindowWriter(emitter, slide, 1, /*is_whole=*/true).WriteTile(index);
    });
  });
}

}  // namespace

bool SuitsWindow(const Task& task) {
  if (IsDepthwise(task.graph(), task.anchor())) return true;
  // A product would have less than a vector of columns.
  const int64_t groups = task.anchor().ints("groups")[0];
  const ir::Shape& weights = task.operand(1).type.shape;
  const int64_t channels = weights[1].constant();
  return !task.profile().lockstep && groups > 1 && weights[0] == groups * channels &&
         std::has_single_bit<uint64_t>(channels) && channels < task.profile().lanes &&
         weights.back().constant() * channels <= 24;
}

Schedule ScheduleWindow(const Task& task) {
  const ir::Node& node = task.anchor();
  const bool is_conv = node.op == ir::Op::kConv;
  const auto tile = static_cast<int>(std::clamp<int64_t>(
      node.type.shape.back().AsConstant().value_or(kInt64Max), 1, task.profile().window_tile));
  ir::Shape tiles = node.type.shape;
  tiles.back() = CeilDiv(tiles.back(), tile);
  const SlideGeometry slide(task);
  const Expr taps = Product(slide.window) * (is_conv ? task.operand(1).type.shape[1] : 1);
  Launch launch = SweepLaunch(
      task, is_conv ? "depthwise" : "pool",
      {tiles, Layout::ChannelsLast(node.type.rank()), 1, task.profile().wide_lanes, taps + tile},
      Product(node.type.shape) * taps * (is_conv ? 2 : 1),
      [slide, tile](Emitter& emitter, Index index, const Cooperation&) {
        WriteTile(emitter, slide.In(emitter.code()), tile, std::move(index));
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
