// A convolution, as a problem for product.h: rows are output positions, columns are filters, and
// the sum runs over the taps and, within each, over the channels.
//
//     for (each tap) {
//       __global const float* p0 = tap is inside for row 0 ? &x[h0 + tap][w0 + tap][0] : zeros;
//       for (int k = 0; k < channels; ++k) a0 += p0[k] * weights[panel][tap][k];
//     }
//
// That is how padding is met where channels are many and contiguous: the inner loop has no test.
// A texture is read outside its edge instead, where it gives zeros.
// Otherwise a CPU tests only the loads of the tiles at the edge, and a GPU, where that branch would
// cost a whole work-group, loads the nearest element and selects a zero in its place.
#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "weft/compiler/codegen/cursor.h"
#include "weft/compiler/schedules/product/product.h"
#include "weft/compiler/schedules/schedules.h"
#include "weft/compiler/schedules/slide.h"

namespace weft::compiler {

namespace {

// With fewer channels, choosing a pointer for each tap costs more than it saves.
constexpr int64_t kMinRun = 8;

// The batch of the product is the convolution's group.
class ConvOperands : public ProductOperands {
 public:
  ConvOperands(Emitter& emitter, std::optional<Accessor> packed)
      : emitter_(emitter),
        code_(emitter.code()),
        input_(emitter.anchor().operands[0]),
        slide_(SlideGeometry(emitter).In(code_)),
        channels_(emitter.operand(1).type.shape[1].constant()),
        filters_(emitter.operand(1).type.shape[0].constant() / emitter.anchor().ints("groups")[0]),
        packed_(std::move(packed)) {}

  void Sum(const TileRows& tile, AddSteps add) override {
    const auto over_taps = [&](auto sum) {
      code_.ForAll("tap", slide_.window, [&](const Index& taps) { (this->*sum)(tile, taps, add); });
    };
    const bool padded = std::ranges::count(slide_.padded, true) > 0;
    if (padded && channels_ >= kMinRun && ChannelsAreContiguous(tile)) {
      over_taps(&ConvOperands::SumThroughPointers);
    } else if (padded && emitter_.group().reads.contains(input_) && emitter_.IsTexture(input_)) {
      over_taps(&ConvOperands::SumThroughBorder);
    } else if (tile.branches == TileRows::Branches::kUniform) {
      // An empty image has no nearest element.
      code_.If(padded ? code_.AtMost(1, Product(slide_.input)) : Predicate(),
               [&] { over_taps(&ConvOperands::SumWithSelects); });
    } else if (tile.branches == TileRows::Branches::kFree) {
      code_.If(
          WindowsAreInside(tile), [&] { SumWithoutTests(tile, add); },
          [&] { over_taps(&ConvOperands::SumWithTests); });
    } else {
      over_taps(&ConvOperands::SumWithTests);
    }
  }

  Index ResultIndex(const Index& batch, const Index& row, const Expr& column) const override {
    Index index = row;
    index.insert(index.begin() + 1, batch[0] * filters_ + column);
    return index;
  }

 private:
  Index InputIndex(const TileRows& tile, size_t row, const Index& taps, const Expr& channel) const {
    const Index& position = tile.rows[row];
    Index index = {position[0], tile.batch[0] * channels_ + channel};
    for (int i = 0; i < slide_.rank(); ++i)
      index.push_back(slide_.Source(i, position[i + 1], taps[i]));
    return index;
  }

  // Whether a row's window, from tap `first` to tap `last`, is within the input.
  Predicate Inside(const TileRows& tile, size_t row, const Index& first, const Index& last) {
    Predicate inside;
    for (int i = 0; i < slide_.rank(); ++i) {
      if (!slide_.padded[i]) continue;
      inside &= code_.AtMost(0, InputIndex(tile, row, first, 0)[i + 2]);
      inside &= code_.AtMost(InputIndex(tile, row, last, 0)[i + 2], slide_.input[i] - 1);
    }
    return inside;
  }

  Predicate WindowsAreInside(const TileRows& tile) {
    Index last = slide_.window;
    for (Expr& tap : last) tap = tap - 1;
    Predicate inside;
    for (size_t row = 0; row < tile.rows.size(); ++row)
      inside &= Inside(tile, row, Index(slide_.rank()), last);
    return inside;
  }

  bool ChannelsAreContiguous(const TileRows& tile) {
    const Expr k = code_.AnyIndex("any", channels_);
    Index index = InputIndex(tile, 0, Index(slide_.rank()), k);
    const std::optional<Accessor> input = emitter_.Locate(input_, index);
    return input && !input->is_texture() &&
           !code_.Simplify(input->Offset(index) - k).Mentions(k.name());
  }

  std::vector<Cursor> Cursors(const TileRows& tile, const Index& taps) {
    std::vector<Cursor> cursors;
    cursors.reserve(tile.rows.size());
    for (size_t row = 0; row < tile.rows.size(); ++row)
      cursors.emplace_back(emitter_, input_, InputIndex(tile, row, taps, 0));
    return cursors;
  }

  void SumChannels(const TileRows& tile, const Index& taps, AddSteps add, Left input) {
    const Expr& group = tile.batch[0];
    add(channels_, input, [&](const Expr& k, const Expr& column) {
      Index index = packed_ ? Index{group, column, k} : Index{group * filters_ + column, k};
      index.insert(index.end(), taps.begin(), taps.end());
      return packed_ ? packed_->Load(index) : emitter_.Emit(emitter_.anchor().operands[1], index);
    });
  }

  void SumThroughPointers(const TileRows& tile, const Index& taps, AddSteps add) {
    const Accessor zeros = emitter_.Zeros(input_, channels_);
    std::vector<Cursor> runs = Cursors(tile, taps);
    for (size_t row = 0; row < runs.size(); ++row)
      runs[row].Redirect(Inside(tile, row, taps, taps), zeros);
    SumChannels(tile, taps, add, [&](int row, const Expr& k) {
      return runs[row].Load(InputIndex(tile, row, taps, k));
    });
  }

  void SumThroughBorder(const TileRows& tile, const Index& taps, AddSteps add) {
    std::vector<Accessor> runs;
    for (size_t row = 0; row < tile.rows.size(); ++row) {
      Index origin = InputIndex(tile, row, taps, 0);
      if (const std::optional<Accessor> input = emitter_.Locate(input_, origin))
        runs.push_back(input->FromOrBorder(origin, Inside(tile, row, taps, taps)));
    }
    SumChannels(tile, taps, add, [&](int row, const Expr& k) {
      return runs[row].Load(InputIndex(tile, row, taps, k));
    });
  }

  void SumWithSelects(const TileRows& tile, const Index& taps, AddSteps add) {
    std::vector<Index> nearest;
    std::vector<std::optional<Val>> inside;
    std::vector<Cursor> cursors;
    for (size_t row = 0; row < tile.rows.size(); ++row) {
      Index& index = nearest.emplace_back(InputIndex(tile, row, taps, 0));
      for (int i = 0; i < slide_.rank(); ++i) {
        const Expr& extent = slide_.input[i];
        if (slide_.padded[i])
          index[i + 2] =
              code_.NameIndex("at", code_.Int(Max(Min(index[i + 2], extent - 1), 0)), extent);
      }
      const Predicate test = Inside(tile, row, taps, taps);
      inside.push_back(test.always() ? std::nullopt
                                     : std::optional(Let(code_, DType::kBool, 1, test.text())));
      cursors.emplace_back(emitter_, input_, index);
    }
    SumChannels(tile, taps, add, [&](int row, const Expr& k) {
      Index index = nearest[row];
      index[1] = index[1] + k;
      const Val value = cursors[row].Load(index);
      const std::optional<Val>& test = inside[row];
      return test ? Apply(code_, ir::Op::kSelect, value.dtype,
                          {*test, value, Literal(value.dtype, 0)})
                  : value;
    });
  }

  void SumWithTests(const TileRows& tile, const Index& taps, AddSteps add) {
    SumChannels(tile, taps, add, [&](int row, const Expr& k) {
      Val value = Variable(code_, Literal(emitter_.anchor().type.dtype, 0), code_.LanesAt({k}));
      code_.If(Inside(tile, row, taps, taps), [&] {
        Assign(code_, value, emitter_.Emit(input_, InputIndex(tile, row, taps, k)));
      });
      return value;
    });
  }

  void SumWithoutTests(const TileRows& tile, AddSteps add) {
    const std::vector<Cursor> corners = Cursors(tile, Index(slide_.rank()));
    code_.ForAll("tap", slide_.window, [&](const Index& taps) {
      SumChannels(tile, taps, add, [&](int row, const Expr& k) {
        return corners[row].Load(InputIndex(tile, row, taps, k));
      });
    });
  }

  Emitter& emitter_;
  Code& code_;
  ir::NodeId input_;
  SlideGeometry slide_;
  int64_t channels_;  // In each group.
  int64_t filters_;   // In each group.
  std::optional<Accessor> packed_;
};

}  // namespace

Schedule ScheduleConv(const Task& task) {
  const ir::Node& weights = task.operand(1);
  const SlideGeometry slide(task);
  const int64_t groups = task.anchor().ints("groups")[0];
  const int64_t filters = weights.type.shape[0].constant() / groups;
  const Expr& channels = weights.type.shape[1];
  ProductProblem problem = {.name = "conv",
                            .batch = {groups},
                            .rows = task.anchor().type.shape,
                            .columns = filters,
                            .depth = Product(slide.window) * channels,
                            .inner_depth = channels,
                            .row_elements = Product(slide.strides) * channels};
  problem.rows.erase(problem.rows.begin() + 1);
  problem.operands = [](Emitter& emitter, std::optional<Accessor> packed) {
    return std::make_unique<ConvOperands>(emitter, std::move(packed));
  };
  // A texel of filters must not straddle two groups.
  const bool fills_texels = groups == 1 || filters % texture::kTexelLanes == 0;
  AccessPattern access = {fills_texels ? 1 : AccessPattern::kNoAxis};
  if (weights.op == ir::Op::kConst) {
    // As [group, filter, channel, taps...], so that each group has panels of its own.
    Dims dims = weights.value.dims();
    access.weights = {0, {dims.begin() + 2, dims.end()}, fills_texels};
    dims[0] = filters;
    dims.insert(dims.begin(), groups);
    Dims order = Layout::RowMajor(static_cast<int>(dims.size())).order;
    std::rotate(order.begin() + 2, order.begin() + 3, order.end());
    problem.weights = {dims, order, 1};
  }
  return {ProductVariants(task, problem), access};
}

}  // namespace weft::compiler
