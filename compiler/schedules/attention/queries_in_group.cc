// A block of queries for each work-group, for prompts on a GPU. The group's items stand 8 by 8.
// Each has 4 queries: of those, it holds the scores of 4 keys, and the sums of 2 vectors of the
// value. All of that stays in registers.
//
//     for (int start = 0; start < keys; start += 32) {
//       live = whether the mask lets any of the group's queries see any of these keys;
//       for (int d = 0; d < key_size; d += 16) {
//         if (live) ...bring those 16 elements of the 32 queries and keys into local memory...
//         if (live) s[0..3][0..3] += dot(queries[4 * row + 0..3], keys[column + 8 * (0..3)]);
//       }
//       if (live) ...make s logits; share each query's maximum along the row...
//       if (live) weights[key][query] = exp(s - max), and rescale sum and acc;
//       if (live) for (each key) acc[0..3][0..1] += weights[key][4 * row + 0..3] * v[key][column];
//     }
//     y = acc / (the row's sums, added up);
//
// A barrier follows each guarded part.
#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "weft/compiler/codegen/scratch.h"
#include "weft/compiler/schedules/attention/value_share.h"

namespace weft::compiler {

namespace {

using ir::Op;

constexpr int kKeysPerItem = 4;

// Some elements of the block's queries or keys, in local memory. For each element, an item's rows
// make one vector.
struct Stage {
  // The padding spreads the elements over the banks.
  int stride() const { return rows + 4; }

  int rows;
  int lanes;
  bool interleaved;  // An item's rows are far apart, and not neighbours.
  Scratch elements;
};

class Writer {
 public:
  Writer(Emitter& emitter, const AttentionProblem& problem, const ValueShare& share, int queries)
      : code_(emitter.code()),
        problem_(problem),
        share_(share),
        item_(code_.WorkItem()),
        head_(emitter, problem, item_[0]),
        first_query_(item_[1] * share.down * queries),
        first_vector_(share.First(item_[2], column())),
        block_(share.across * kKeysPerItem),
        lanes_(problem.key_size % 4 == 0 ? 4 : 1),
        steps_(16 / lanes_),
        queries_(queries),
        along_row_(Scratch::Local(code_, Head::kFloat, queries, share.items())),
        weights_(Scratch::Local(code_, Head::kFloat, queries, block_ * share.down)) {
    while (problem.key_size / lanes_ % steps_ != 0) --steps_;
    for (int i = 0; i < queries; ++i) {
      Query& query = queries_[i];
      query.index = head_.Clamped("query", QueryAt(i), problem.queries);
      query.max = Variable(code_, Head::InitialMax(), 1);
      query.sum = head_.Zeros(1);
      for (int v = 0; v < share.vectors; ++v) query.totals.push_back(head_.Zeros(share.lanes));
    }
  }

  void Write() {
    std::optional<Scratch> last_live;
    if (problem_.nodes.masked) {
      last_live.emplace(Scratch::Local(code_, DType::kI32, 1, 1));
      code_.If(code_.AtMost(local_id(), 0),
               [&] { last_live->Write("0", Literal(DType::kI32, -1)); });
      code_.Barrier();
    }
    code_.For("block", code_.Size(CeilDiv(problem_.keys, block_)), [&](const Expr& number) {
      start_ = number * block_;
      keys_.clear();
      for (int j = 0; j < kKeysPerItem; ++j)
        keys_.push_back(head_.Clamped("key", start_ + KeyInBlock(j), problem_.keys));
      const Predicate live = last_live ? Vote(*last_live, number) : Predicate();
      Score(live);
      code_.If(live, [&] { MakeLogits(); });
      code_.Barrier();
      code_.If(live, [&] { MakeWeights(); });
      code_.Barrier();
      code_.If(live, [&] { Accumulate(); });
    });
    Store();
  }

 private:
  struct Query {
    Expr index;
    Val max;
    Val sum;  // Over this item's keys.
    std::vector<Val> totals;
    std::vector<Val> scores;  // For the block at hand. They turn into logits.
  };

  int count() const { return static_cast<int>(queries_.size()); }
  const Expr& row() const { return item_[3]; }
  const Expr& column() const { return item_[4]; }
  Expr local_id() const { return row() * share_.across + column(); }
  Expr QueryAt(int i) const { return first_query_ + row() * count() + i; }
  Expr KeyInBlock(int j) const { return column() + Expr(j) * share_.across; }

  // A block is dead if its logits are so far below the maxima that no score could matter.
  Predicate Vote(Scratch& last_live, const Expr& number) {
    code_.InLanes(1, [&](const Expr&) {
      Predicate dead;
      for (const Query& query : queries_) {
        for (const Expr& key : keys_) {
          const Val logit = head_.Logit(Literal(Head::kFloat, 0), query.index, key);
          dead &= Predicate(head_.Do(Op::kSub, {logit, query.max}).text + " < -1e29f");
        }
      }
      code_.If(Predicate("!(" + dead.text() + ")"),
               [&] { last_live.RaiseAtomically("0", code_.Int(number)); });
    });
    code_.Barrier();
    return Predicate(last_live.Read("0", 1).text + " == " + code_.Int(number));
  }

  Stage NewStage(int items, int lanes, bool interleaved) {
    const int rows = items * lanes;
    return {rows, lanes, interleaved,
            Scratch::Local(code_, Head::kFloat, lanes, steps_ * lanes_ * (rows + 4) / lanes)};
  }

  void Fill(Stage& stage, Val (Head::*element)(const Expr&, const Expr&), const Expr& first,
            const Expr& extent, const Expr& first_step) {
    const auto load = [&](const Expr& turn) {
      const Expr slot = local_id() + turn * share_.items();
      code_.If(code_.AtMost(slot, stage.rows * steps_ - 1), [&] {
        const Expr row = code_.Simplify(FloorDiv(slot, steps_));
        const Expr step = code_.Simplify(Mod(slot, steps_));
        const Expr index = head_.Clamped("row", first + row, extent);
        const int items = stage.rows / stage.lanes;
        const Expr place =
            stage.interleaved ? Mod(row, items) * stage.lanes + FloorDiv(row, items) : row;
        code_.InLanes(lanes_, [&](const Expr& lane) {
          const Expr d = step * lanes_ + lane;
          stage.elements.WriteAt(d * stage.stride() + place,
                                 (head_.*element)(index, first_step * lanes_ + d));
        });
      });
    };
    code_.ForRolled("turn", VectorsFor(int64_t{stage.rows} * steps_, share_.items()), load);
  }

  void Score(const Predicate& live) {
    for (Query& query : queries_) {
      query.scores.clear();
      for (int j = 0; j < kKeysPerItem; ++j) query.scores.push_back(head_.Zeros(1));
    }
    Stage queries = NewStage(share_.down, count(), /*interleaved=*/false);
    Stage keys = NewStage(share_.across, kKeysPerItem, /*interleaved=*/true);
    const int unrolled = std::min(lanes_, 8 / count());
    code_.ForRolled("part", problem_.key_size / lanes_ / steps_, [&](const Expr& part) {
      code_.If(live, [&] {
        Fill(queries, &Head::Query, first_query_, problem_.queries, part * steps_);
        Fill(keys, &Head::Key, start_, problem_.keys, part * steps_);
      });
      code_.Barrier();
      code_.If(live, [&] {
        code_.ForRolled("step", steps_ * lanes_ / unrolled, [&](const Expr& step) {
          for (int d = 0; d < unrolled; ++d) AddScores(queries, keys, step * unrolled + d);
        });
      });
      code_.Barrier();
    });
  }

  void AddScores(Stage& queries, Stage& keys, const Expr& d) {
    const auto read = [&](Stage& stage, const Expr& item) {
      return stage.elements.Read(code_.Int(d * (stage.stride() / stage.lanes) + item), stage.lanes);
    };
    const Val left = read(queries, row());
    const Val right = read(keys, column());
    for (int i = 0; i < count(); ++i) {
      for (int j = 0; j < kKeysPerItem; ++j)
        MultiplyAdd(code_, queries_[i].scores[j], Lane(left, i), Lane(right, j));
    }
  }

  // The item's entry in `along_row_` has a lane for each of its queries.
  void Share(int i, const Val& value) { along_row_.WriteAt(local_id() * count() + i, value); }
  void ForEachShared(absl::FunctionRef<void(Query&, const Val&)> take) {
    code_.ForRolled("other", share_.across, [&](const Expr& other) {
      const Val shared = along_row_.Read(code_.Int(row() * share_.across + other), count());
      for (int i = 0; i < count(); ++i) take(queries_[i], Lane(shared, i));
    });
  }

  void MakeLogits() {
    for (int i = 0; i < count(); ++i) {
      const Query& query = queries_[i];
      const Val max = Variable(code_, query.max, 1);
      for (int j = 0; j < kKeysPerItem; ++j) {
        const Val logit = head_.Logit(query.scores[j], query.index, keys_[j]);
        Assign(code_, query.scores[j], head_.IfKey(start_ + KeyInBlock(j), logit));
        head_.Raise(max, query.scores[j]);
      }
      Share(i, max);
    }
  }

  void MakeWeights() {
    std::vector<Val> before(count());
    for (int i = 0; i < count(); ++i) before[i] = Let(code_, Head::kFloat, 1, queries_[i].max.text);
    ForEachShared([&](Query& query, const Val& max) { head_.Raise(query.max, max); });
    for (int i = 0; i < count(); ++i) {
      const Query& query = queries_[i];
      const Val rescale = head_.ExpBelow(before[i], query.max);
      head_.Rescale(query.sum, rescale);
      for (const Val& total : query.totals) head_.Rescale(total, rescale);
      for (int j = 0; j < kKeysPerItem; ++j) {
        weights_.WriteAt((row() * block_ + KeyInBlock(j)) * count() + i,
                         head_.AddWeight(query.scores[j], query.max, query.sum));
      }
    }
  }

  void Accumulate() {
    const Expr keys = code_.Size(problem_.keys);
    code_.For("key", start_, Min(start_ + block_, keys), keys, [&](const Expr& key) {
      const Val weights = weights_.Read(code_.Int(row() * block_ + key - start_), count());
      for (int v = 0; v < share_.vectors; ++v) {
        share_.InVector(code_, first_vector_, v, [&](const Expr& d) {
          const Val value = head_.Value(key, d);
          for (int i = 0; i < count(); ++i)
            MultiplyAdd(code_, queries_[i].totals[v], Lane(weights, i), value);
        });
      }
    });
  }

  void Store() {
    for (int i = 0; i < count(); ++i) {
      Share(i, queries_[i].sum);
      Assign(code_, queries_[i].sum, Literal(Head::kFloat, 0));
    }
    code_.Barrier();
    ForEachShared([&](Query& query, const Val& sum) {
      Assign(code_, query.sum, head_.Do(Op::kAdd, {query.sum, sum}));
    });
    for (int i = 0; i < count(); ++i) {
      const Query& query = queries_[i];
      code_.If(code_.AtMost(QueryAt(i), code_.Size(problem_.queries) - 1), [&] {
        const Head::Normaliser normaliser = head_.Normalise(query.sum);
        for (int v = 0; v < share_.vectors; ++v) {
          code_.If(share_.Has(code_, first_vector_, v), [&] {
            share_.InVector(code_, first_vector_, v, [&](const Expr& d) {
              head_.Store(query.index, d, query.totals[v], normaliser);
            });
          });
        }
      });
    }
  }

  Code& code_;
  const AttentionProblem& problem_;
  const ValueShare& share_;
  const Index item_;
  Head head_;
  const Expr first_query_;  // Of the group.
  const Expr first_vector_;
  const int block_;  // The keys that the group takes at a time.
  // A stage takes `steps_` vectors of `lanes_` from each query or key.
  const int lanes_;
  int steps_;
  std::vector<Query> queries_;
  Scratch along_row_;
  Scratch weights_;
  // Of the block at hand.
  Expr start_;
  Index keys_;
};

}  // namespace

Launch QueriesInGroup(const AttentionProblem& problem, const Profile& profile) {
  const ValueShare share(problem, profile.work_group_size, profile.registers > 64 ? 2 : 1);
  // A query takes about 14 registers, and 4 more for each of its vectors.
  const int queries = profile.registers >= 4 * (14 + 4 * share.vectors) + 40 ? 4 : 2;
  return {"attention",
          {{problem.batches, CeilDiv(problem.queries, Expr(share.down) * queries), share.slices,
            share.down, share.across},
           share.items()},
          problem.flops(),
          [=](Emitter& emitter) { Writer(emitter, problem, share, queries).Write(); }};
}

}  // namespace weft::compiler
