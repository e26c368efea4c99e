// Attention for many queries. Lanes lie along the queries, so the softmax needs no work across
// lanes, and both products multiply vectors by scalars of a block of keys or values, in whatever
// layout those came.
#include <algorithm>

#include "weft/compiler/schedules/attention_base.h"
#include "weft/compiler/schedules/schedules.h"
#include "weft/symbolic/arithmetic.h"

namespace weft::compiler {
namespace {

constexpr int64_t kKeysPerTile = 6;

// A work-item takes a few tiles of queries or, in a work-group that shares each block through local
// memory, one query.
class ManyQueries : AttentionSchedule {
 public:
  explicit ManyQueries(Emitter& emitter)
      : AttentionSchedule(emitter),
        team_(emitter.profile().work_group_size),
        lanes_(team_ > 1 ? 1 : emitter.profile().lanes),
        vectors_(team_ > 1 ? 1 : 2),
        tiles_(team_ > 1 ? 1 : std::clamp<int64_t>(256 / std::max(head_, mixed_), 1, 4)),
        key_stride_(RoundUp(head_, head_lanes_)),
        value_stride_(RoundUp(mixed_, mixed_lanes_)),
        block_(kKeysPerTile * (team_ == 1 ? 8
                                          : std::clamp<int64_t>(kLocalFloats / kKeysPerTile /
                                                                    (key_stride_ + value_stride_),
                                                                1, 4))),
        query_(Private(tiles_ * head_)),
        mix_(Private(tiles_ * mixed_)),
        peak_(Private(tiles_)),
        total_(Private(tiles_)),
        fade_(Private(1)),
        shares_(Private(block_)),
        key_(Shared(head_lanes_, key_stride_)),
        value_(Shared(mixed_lanes_, value_stride_)) {}

  Expr Run() {
    const Index item =
        code_.WorkItem({Batches(), CeilDiv(queries_, team_ * tiles_ * width()), team_});
    SetBatch(item[0]);
    member_ = item[2];
    first_ = (item[1] * team_ + member_) * tiles_ * width();
    const Expr left = code_.Size(queries_) - first_;
    const Expr tiles = tiles_ == 1 ? 1 : Min(CeilDiv(left, width()), tiles_);
    LoadQueries(tiles);
    mix_.Fill(Literal(kFloat, 0));
    peak_.Fill(LowestPeak());
    total_.Fill(Literal(kFloat, 0));

    const Expr start = code_.For("block", code_.Size(CeilDiv(keys_, block_))) * block_;
    const Expr count = Min(code_.Size(keys_) - start, block_);
    LoadBlock(start, count);
    const Expr tile = code_.For("tile", 0, tiles, tiles_);
    Score(tile, count);
    Soften(tile, start, count);
    Mix(tile, count);
    code_.Close();
    if (team_ > 1) code_.Barrier();
    code_.Close();

    code_.If(team_ > 1 ? code_.AtMost(1, left) : "");
    const Expr i = code_.For("i", 0, team_ > 1 ? 1 : Min(left, tiles_ * width()), tiles_ * width());
    StoreRow(code_.NameIndex("query", code_.Int(first_ + i), code_.Size(queries_)),
             total_.ReadAt(i),
             [&](const Expr& d) { return mix_.ReadAt(Transposed(i, d, mixed_)); });
    code_.Close();
    code_.Close();
    return Flops();
  }

 private:
  static constexpr int64_t kLocalFloats = 4096;

  int64_t width() const { return int64_t{lanes_} * vectors_; }
  Scratch Private(int64_t rows) {
    return {code_, kFloat, lanes_, static_cast<int>(rows * vectors_)};
  }
  Scratch Shared(int lanes, int64_t stride) {
    const auto vectors = static_cast<int>(block_ * stride / lanes);
    return team_ > 1 ? Scratch::Local(code_, kFloat, lanes, vectors)
                     : Scratch(code_, kFloat, lanes, vectors);
  }
  // Where element `d` of the work-item's query `i` is, in an array with `rows` for each tile.
  Expr Transposed(const Expr& i, const Expr& d, int64_t rows) const {
    return (FloorDiv(i, width()) * rows + d) * width() + Mod(i, width());
  }
  std::string Slot(const Expr& row, const Expr& vector) {
    return code_.Int(row * vectors_ + vector);
  }

  void LoadQueries(const Expr& tiles) {
    const Expr i = code_.For("i", 0, tiles * width(), tiles_ * width());
    const Expr query = Clamped("query", first_ + i, queries_);
    ForEachVector(code_, head_, head_lanes_, {},
                  [&](const Expr& d) { query_.WriteAt(Transposed(i, d, head_), Query(query, d)); });
    code_.Close();
  }

  // Fills the rows of whole tiles of keys. Those past the end repeat the last.
  void LoadBlock(const Expr& start, const Expr& count) {
    const Expr rows = CeilDiv(count, kKeysPerTile) * kKeysPerTile;
    const auto load = [&](Scratch& block, int64_t size, int lanes, int64_t stride, auto element) {
      if (team_ == 1) {
        const Expr j = code_.For("j", 0, rows, block_);
        const Expr key = Clamped("key", start + j, keys_);
        ForEachVector(code_, size, lanes, {}, [&](const Expr& d) {
          block.WriteAt(j * stride + d, (this->*element)(key, d));
        });
        code_.Close();
        return;
      }
      // Neighbours in the team read neighbours in memory.
      if (size % lanes != 0) lanes = 1;
      ForEachVector(code_, rows * (size / lanes), 1, {.team = team_, .member = member_},
                    [&](const Expr& slot) {
                      const Expr j = FloorDiv(slot, size / lanes);
                      const Expr key = Clamped("key", start + j, keys_);
                      const Expr d = Mod(slot, size / lanes) * lanes + code_.OpenLanes(lanes);
                      block.WriteAt(j * stride + d, (this->*element)(key, d));
                      code_.Close();
                    });
    };
    load(key_, head_, head_lanes_, key_stride_, &ManyQueries::Key);
    load(value_, mixed_, mixed_lanes_, value_stride_, &ManyQueries::Value);
    if (team_ > 1) code_.Barrier();
  }

  // Adds row `k` of `right` times `left(r)` to row r of `totals`.
  void AddOuterProduct(const std::vector<Val>& totals, absl::FunctionRef<Val(int64_t r)> left,
                       Scratch& right, const Expr& k) {
    std::vector<Val> vectors(vectors_);
    for (int v = 0; v < vectors_; ++v) vectors[v] = right.Read(Slot(k, v), lanes_);
    for (int64_t r = 0; r < std::ssize(totals) / vectors_; ++r) {
      const Val scalar = left(r);
      for (int v = 0; v < vectors_; ++v)
        MultiplyAdd(code_, totals[r * vectors_ + v], scalar, vectors[v]);
    }
  }

  void Score(const Expr& tile, const Expr& count) {
    const Expr j = code_.For("j", 0, CeilDiv(count, kKeysPerTile), block_) * kKeysPerTile;
    std::vector<Val> totals(kKeysPerTile * vectors_);
    for (Val& total : totals) total = Variable(code_, Literal(kFloat, 0), lanes_);
    const Expr d = code_.For("k", head_);
    AddOuterProduct(
        totals, [&](int64_t r) { return key_.ReadAt((j + r) * key_stride_ + d); }, query_,
        tile * head_ + d);
    code_.Close();
    for (int i = 0; i < std::ssize(totals); ++i) shares_.Write(Slot(j, i), totals[i]);
    code_.Close();
  }

  void Soften(const Expr& tile, const Expr& start, const Expr& count) {
    const Expr v = code_.For("v", vectors_);
    const Expr query = Min(first_ + tile * width() + v * lanes_ + code_.OpenLanes(lanes_),
                           code_.Size(queries_) - 1);
    const Val before = peak_.Read(Slot(tile, v), lanes_);
    const Val peak = Variable(code_, before, lanes_);
    const Expr key = code_.For("key", start, start + count, code_.Size(keys_));
    const Val logit = Logit(shares_.Read(Slot(key - start, v), lanes_), query, key);
    shares_.Write(Slot(key - start, v), logit);
    Raise(peak, logit);
    code_.Close();

    const Val fade = ExpBelow(before, peak);
    const Val total = Variable(code_, Literal(kFloat, 0), lanes_);
    const Expr j = code_.For("j", 0, count, block_);
    const Val share = ExpBelow(shares_.Read(Slot(j, v), lanes_), peak);
    shares_.Write(Slot(j, v), share);
    Assign(code_, total, Do(Op::kAdd, {total, share}));
    code_.Close();
    MultiplyAdd(code_, total, total_.Read(Slot(tile, v), lanes_), fade);
    total_.Write(Slot(tile, v), total);
    peak_.Write(Slot(tile, v), peak);
    fade_.Write(Slot(0, v), fade);
    code_.Close();
    code_.Close();
  }

  void Mix(const Expr& tile, const Expr& count) {
    int64_t rows = kKeysPerTile;
    while (mixed_ % rows != 0) --rows;
    const Expr d = code_.For("d", mixed_ / rows) * rows;
    std::vector<Val> totals(rows * vectors_);
    for (int i = 0; i < std::ssize(totals); ++i) {
      const Val before = mix_.Read(Slot(tile * mixed_ + d, i), lanes_);
      totals[i] = Variable(code_, Do(Op::kMul, {before, fade_.Read(Slot(0, i % vectors_), lanes_)}),
                           lanes_);
    }
    const Expr j = code_.For("j", 0, count, block_);
    AddOuterProduct(
        totals, [&](int64_t r) { return value_.ReadAt(j * value_stride_ + d + r); }, shares_, j);
    code_.Close();
    for (int i = 0; i < std::ssize(totals); ++i) mix_.Write(Slot(tile * mixed_ + d, i), totals[i]);
    code_.Close();
  }

  int64_t team_;
  int lanes_;
  int vectors_;    // In a tile of queries.
  int64_t tiles_;  // For each work-item.
  int64_t key_stride_;
  int64_t value_stride_;
  int64_t block_;  // Keys.
  // These have a row of a tile's vectors for each element of a head, or for each key.
  Scratch query_;
  Scratch mix_;
  Scratch peak_;
  Scratch total_;
  Scratch fade_;
  Scratch shares_;
  // The block, key by key.
  Scratch key_;
  Scratch value_;
  Expr member_;
  Expr first_;  // Of the work-item's queries.
};

}  // namespace

Expr ScheduleManyQueries(Emitter& emitter) { return ManyQueries(emitter).Run(); }

}  // namespace weft::compiler
