// Attention for a few queries, as in decoding. Lanes lie along the head.
#include "weft/compiler/schedules/attention_base.h"
#include "weft/compiler/schedules/schedules.h"

namespace weft::compiler {
namespace {

// One query for each work-item or, where there are work-groups, for each of those.
class FewQueries : AttentionSchedule {
 public:
  explicit FewQueries(Emitter& emitter)
      : AttentionSchedule(emitter), team_(emitter.profile().work_group_size) {}

  Expr Run() {
    const Index item = code_.WorkItem({Batches(), queries_, team_});
    SetBatch(item[0]);
    query_ = item[1];
    peak_ = Variable(code_, LowestPeak(), 1);
    total_ = Variable(code_, Literal(kFloat, 0), 1);
    team_ == 1 ? RunAlone() : RunAsMember(item[2]);
    return Flops();
  }

 private:
  Val LogitOf(const Expr& key, absl::FunctionRef<Val(const Expr& d)> query) {
    const Val products = Variable(code_, Literal(kFloat, 0), head_lanes_);
    const Val rest = Variable(code_, Literal(kFloat, 0), 1);
    ForEachVector(code_, head_, head_lanes_, {}, [&](const Expr& d) {
      const Val left = query(d);
      MultiplyAdd(code_, code_.lanes() > 1 ? products : rest, left, Key(key, d));
    });
    return Logit(Do(Op::kAdd, {FoldLanes(code_, Op::kAdd, products), rest}), query_, key);
  }

  void Scale(const Val& variable, const Val& factor) {
    Assign(code_, variable, Do(Op::kMul, {variable, factor}));
  }
  Val AddShare(const Val& logit) {
    Val share = ExpBelow(logit, peak_);
    Assign(code_, total_, Do(Op::kAdd, {total_, share}));
    return share;
  }

  void RunAlone() {
    Scratch query(code_, kFloat, head_lanes_, VectorsFor(head_, head_lanes_));
    ForEachVector(code_, head_, head_lanes_, {},
                  [&](const Expr& d) { query.WriteAt(d, Query(query_, d)); });
    Scratch mix(code_, kFloat, mixed_lanes_, VectorsFor(mixed_, mixed_lanes_));
    mix.Fill(Literal(kFloat, 0));

    const Expr key = code_.For("key", code_.Size(keys_));
    const Val logit = LogitOf(key, [&](const Expr& d) { return query.ReadAt(d); });
    code_.If(logit.text + " > " + peak_.text);
    const Val fade = ExpBelow(peak_, logit);
    Assign(code_, peak_, logit);
    Scale(total_, fade);
    ForEachVector(code_, mixed_, mixed_lanes_, {},
                  [&](const Expr& d) { mix.WriteAt(d, Do(Op::kMul, {mix.ReadAt(d), fade})); });
    code_.Close();
    const Val share = AddShare(logit);
    ForEachVector(code_, mixed_, mixed_lanes_, {}, [&](const Expr& d) {
      const Val sum = Variable(code_, mix.ReadAt(d), code_.lanes());
      MultiplyAdd(code_, sum, share, Value(key, d));
      mix.WriteAt(d, sum);
    });
    code_.Close();
    StoreRow(query_, total_, [&](const Expr& d) { return mix.ReadAt(d); });
  }

  // Each member scores one key of a block, and then mixes its own part of every value.
  void RunAsMember(const Expr& member) {
    const int vectors = VectorsFor(mixed_, mixed_lanes_);
    std::vector<Val> mixes(VectorsFor(vectors, static_cast<int>(team_)));
    Index owned;
    for (Val& mix : mixes) {
      mix = Variable(code_, Literal(kFloat, 0), mixed_lanes_);
      owned.push_back(Clamped("part", std::ssize(owned) * team_ + member, vectors));
    }
    // Opens the lanes of one of those.
    const auto open = [&](size_t i) {
      return code_.Simplify(
          Min(owned[i] * mixed_lanes_ + code_.OpenLanes(mixed_lanes_), mixed_ - 1));
    };
    Scratch logits = Scratch::Local(code_, kFloat, 1, static_cast<int>(team_));

    const Expr start = code_.For("block", code_.Size(CeilDiv(keys_, team_))) * team_;
    const Expr end = Min(start + team_, code_.Size(keys_));
    logits.WriteAt(member, LogitOf(Clamped("key", start + member, keys_),
                                   [&](const Expr& d) { return Query(query_, d); }));
    code_.Barrier();
    const Val before = Let(code_, kFloat, 1, peak_.text);
    Raise(peak_, logits.ReadAt(code_.For("j", 0, end - start, team_)));
    code_.Close();
    const Val fade = ExpBelow(before, peak_);
    Scale(total_, fade);
    for (const Val& mix : mixes) Scale(mix, fade);
    const Expr key = code_.For("key", start, end, code_.Size(keys_));
    const Val share = AddShare(logits.ReadAt(key - start));
    for (size_t i = 0; i < mixes.size(); ++i) {
      MultiplyAdd(code_, mixes[i], share, Value(key, open(i)));
      code_.Close();
    }
    code_.Close();
    code_.Barrier();
    code_.Close();

    const auto normaliser = Normaliser(total_);
    for (size_t i = 0; i < mixes.size(); ++i) {
      code_.If(code_.AtMost(static_cast<int64_t>(i) * team_ + member, vectors - 1));
      Store(query_, open(i), mixes[i], normaliser);
      code_.Close();
      code_.Close();
    }
  }

  int64_t team_;
  Expr query_;
  Val peak_;
  Val total_;
};

}  // namespace

Expr ScheduleFewQueries(Emitter& emitter) { return FewQueries(emitter).Run(); }

}  // namespace weft::compiler
