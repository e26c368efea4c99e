// The sum runs over the taps and, within each, over the channels. Padding is met in one of two
// ways. Where channels are many and contiguous, a row whose tap lies outside reads a vector of
// zeros, and the inner loop has no test. Otherwise only the tiles at the edge test their loads.
#include <algorithm>
#include <optional>

#include "weft/compiler/codegen/cursor.h"
#include "weft/compiler/schedules/schedules.h"
#include "weft/compiler/schedules/slide.h"
#include "weft/compiler/schedules/tiled_product.h"

namespace weft::compiler {
namespace {

// With fewer channels, choosing a pointer for each tap costs more than it saves.
constexpr int64_t kMinRun = 8;

ir::Shape Positions(ir::Shape shape) {
  shape.erase(shape.begin() + 1);
  return shape;
}

class ConvSchedule {
 public:
  explicit ConvSchedule(Emitter& emitter)
      : emitter_(emitter),
        code_(emitter.code()),
        node_(emitter.anchor()),
        weights_(emitter.graph()[node_.operands[1]]),
        slide_(emitter),
        groups_(node_.ints("groups")[0]),
        channels_(weights_.type.shape[1].constant()),
        filters_(weights_.type.shape[0].constant() / groups_),
        product_(emitter, {{groups_},
                           Positions(node_.type.shape),
                           filters_,
                           Product(slide_.window) * channels_,
                           Product(slide_.strides) * channels_}) {}

  Expr Run() {
    if (weights_.op == ir::Op::kConst) {
      // As [group, filter, channel, taps...], so that each group has panels of its own.
      Dims dims = weights_.value.dims();
      dims[0] = filters_;
      dims.insert(dims.begin(), groups_);
      Dims order = Layout::RowMajor(static_cast<int>(dims.size())).order;
      std::rotate(order.begin() + 2, order.begin() + 3, order.end());
      packed_ = product_.PackRight(weights_.value.Reshaped(dims), order, 1);
    }
    product_.Emit([&] { Sum(); },
                  [&](Index row, const Expr& column) {
                    row.insert(row.begin() + 1, group() * filters_ + column);
                    return row;
                  });
    return Product(node_.type.shape) * Product(slide_.window) * channels_ * 2;
  }

 private:
  const Expr& group() const { return product_.batch()[0]; }
  int row_count() const { return static_cast<int>(product_.rows().size()); }

  Index InputIndex(int row, const Index& taps, const Expr& channel) const {
    const Index& position = product_.rows()[row];
    Index index = {position[0], group() * channels_ + channel};
    for (int i = 0; i < slide_.rank(); ++i)
      index.push_back(slide_.Source(i, position[i + 1], taps[i]));
    return index;
  }

  // The condition that a row's window, from tap `first` to tap `last`, is within the input.
  std::string Inside(int row, const Index& first, const Index& last) {
    std::vector<std::string> conditions;
    for (int i = 0; i < slide_.rank(); ++i) {
      if (!slide_.padded[i]) continue;
      conditions.push_back(code_.AtMost(0, InputIndex(row, first, 0)[i + 2]));
      conditions.push_back(code_.AtMost(InputIndex(row, last, 0)[i + 2], slide_.input[i] - 1));
    }
    return Code::All(conditions);
  }

  void ForEachTap(absl::FunctionRef<void(const Index& taps)> body) {
    Index taps;
    for (const Expr& extent : slide_.window) taps.push_back(code_.For("tap", extent));
    body(taps);
    for (size_t i = 0; i < taps.size(); ++i) code_.Close();
  }

  void SumChannels(const Index& taps, TiledProduct::Left input) {
    product_.Sum(channels_, input, [&](const Expr& k, const Expr& column) {
      Index index = packed_ ? Index{group(), column, k} : Index{group() * filters_ + column, k};
      index.insert(index.end(), taps.begin(), taps.end());
      return packed_ ? packed_->Load(index) : emitter_.Emit(node_.operands[1], index);
    });
  }

  bool ChannelsAreContiguous() {
    const Expr k = code_.AnyIndex("any", channels_);
    Index index = InputIndex(0, Index(slide_.rank()), k);
    const std::optional<Accessor> input = emitter_.Locate(node_.operands[0], index);
    return input && !input->is_texture() &&
           !code_.Simplify(input->Offset(index) - k).Mentions(k.name());
  }

  std::vector<Cursor> Cursors(const Index& taps) {
    std::vector<Cursor> cursors;
    cursors.reserve(row_count());
    for (int row = 0; row < row_count(); ++row)
      cursors.emplace_back(emitter_, node_.operands[0], InputIndex(row, taps, 0));
    return cursors;
  }

  void SumOverRuns(const Index& taps) {
    const Accessor zeros = emitter_.Zeros(node_.operands[0], channels_);
    std::vector<Cursor> runs = Cursors(taps);
    for (int row = 0; row < row_count(); ++row) runs[row].Redirect(Inside(row, taps, taps), zeros);
    SumChannels(taps,
                [&](int row, const Expr& k) { return runs[row].Load(InputIndex(row, taps, k)); });
  }

  void SumWithTests(const Index& taps) {
    SumChannels(taps, [&](int row, const Expr& k) {
      Val value = Variable(code_, Literal(node_.type.dtype, 0), code_.LanesAt({k}));
      code_.If(Inside(row, taps, taps));
      Assign(code_, value, emitter_.Emit(node_.operands[0], InputIndex(row, taps, k)));
      code_.Close();
      return value;
    });
  }

  void Sum() {
    const bool padded = std::ranges::count(slide_.padded, true) > 0;
    if (padded && channels_ >= kMinRun && ChannelsAreContiguous()) {
      ForEachTap([&](const Index& taps) { SumOverRuns(taps); });
      return;
    }
    // The items of a work-group run in step, so a path without tests would gain them nothing.
    if (emitter_.profile().work_group_size > 1) {
      ForEachTap([&](const Index& taps) { SumWithTests(taps); });
      return;
    }
    Index last = slide_.window;
    for (Expr& tap : last) tap = tap - 1;
    std::vector<std::string> conditions(row_count());
    for (int row = 0; row < row_count(); ++row)
      conditions[row] = Inside(row, Index(slide_.rank()), last);
    const std::string inside = Code::All(conditions);
    code_.If(inside);
    const std::vector<Cursor> corners = Cursors(Index(slide_.rank()));
    ForEachTap([&](const Index& taps) {
      SumChannels(taps, [&](int row, const Expr& k) {
        return corners[row].Load(InputIndex(row, taps, k));
      });
    });
    if (!inside.empty()) {
      code_.Else();
      ForEachTap([&](const Index& taps) { SumWithTests(taps); });
    }
    code_.Close();
  }

  Emitter& emitter_;
  Code& code_;
  const ir::Node& node_;
  const ir::Node& weights_;
  SlideGeometry slide_;
  int64_t groups_;
  int64_t channels_;  // In each group.
  int64_t filters_;   // In each group.
  TiledProduct product_;
  std::optional<Accessor> packed_;
};

}  // namespace

Expr ScheduleConv(Emitter& emitter) { return ConvSchedule(emitter).Run(); }

}  // namespace weft::compiler
