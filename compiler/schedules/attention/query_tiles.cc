#include "weft/compiler/schedules/attention/query_tiles.h"

#include "weft/compiler/schedules/loops.h"
#include "weft/symbolic/arithmetic.h"

namespace weft::compiler {

namespace {

constexpr int64_t kKeysPerStep = QueryTiling::kKeysPerStep;

Scratch Floats(Code& code, int64_t count, int lanes) {
  return {code, Head::kFloat, lanes, static_cast<int>(count / lanes)};
}

}  // namespace

KeyBlock::KeyBlock(Code& code, int64_t keys, int64_t size, int lanes)
    : size(size),
      lanes(lanes),
      stride(RoundUp(size, lanes)),
      elements(Floats(code, keys * stride, lanes)) {}

QueryTiles::QueryTiles(Code& code, const AttentionProblem& problem, const QueryTiling& tiling)
    : code_(code),
      problem_(problem),
      tiling_(tiling),
      queries_(Rows(tiling.tiles * problem.key_size)),
      accumulators_(Rows(tiling.tiles * problem.value_size)),
      max_(Rows(tiling.tiles)),
      sum_(Rows(tiling.tiles)),
      rescale_(Rows(1)),
      weights_(Rows(tiling.block)) {}

Scratch QueryTiles::Rows(int64_t count) const {
  return Floats(code_, count * tiling_.width(), tiling_.lanes);
}

Expr QueryTiles::Transposed(const Expr& i, const Expr& d, int64_t rows) const {
  return (FloorDiv(i, tiling_.width()) * rows + d) * tiling_.width() + Mod(i, tiling_.width());
}

std::string QueryTiles::Slot(const Expr& row, const Expr& vector) const {
  return code_.Int(row * tiling_.vectors + vector);
}

void QueryTiles::Start(Head& head, const Expr& first, const Expr& tiles) {
  first_ = first;
  code_.For("i", 0, tiles * tiling_.width(), tiling_.tiles * tiling_.width(), [&](const Expr& i) {
    const Expr query = head.Clamped("query", first + i, problem_.queries);
    ForEachVector(code_, problem_.key_size, problem_.key_lanes, {}, [&](const Expr& d) {
      queries_.WriteAt(Transposed(i, d, problem_.key_size), head.Query(query, d));
    });
  });
  accumulators_.Fill(Literal(Head::kFloat, 0));
  max_.Fill(Head::InitialMax());
  sum_.Fill(Literal(Head::kFloat, 0));
}

void QueryTiles::Attend(Head& head, const Expr& tile, const Expr& start, const Expr& count,
                        KeyBlock& keys, KeyBlock& values) {
  Score(head, tile, count, keys);
  code_.For("v", tiling_.vectors, [&](const Expr& v) {
    code_.InLanes(tiling_.lanes, [&](const Expr& lane) {
      const Expr query = first_ + tile * tiling_.width() + v * tiling_.lanes + lane;
      Softmax(head, tile, v, Min(query, code_.Size(problem_.queries) - 1), start, count);
    });
  });
  Accumulate(head, tile, count, values);
}

void QueryTiles::Store(Head& head, const Expr& i) {
  const Val sum = sum_.ReadAt(i);
  head.StoreRow(
      code_.NameIndex("query", code_.Int(first_ + i), code_.Size(problem_.queries)), sum,
      [&](const Expr& d) { return accumulators_.ReadAt(Transposed(i, d, problem_.value_size)); });
}

void QueryTiles::AddOuterProduct(const std::vector<Val>& totals,
                                 absl::FunctionRef<Val(int64_t r)> left, Scratch& right,
                                 const Expr& k) {
  std::vector<Val> vectors(tiling_.vectors);
  for (int v = 0; v < tiling_.vectors; ++v) vectors[v] = right.Read(Slot(k, v), tiling_.lanes);
  for (int64_t r = 0; r < std::ssize(totals) / tiling_.vectors; ++r) {
    const Val scalar = left(r);
    for (int v = 0; v < tiling_.vectors; ++v)
      MultiplyAdd(code_, totals[r * tiling_.vectors + v], scalar, vectors[v]);
  }
}

void QueryTiles::Score(Head& head, const Expr& tile, const Expr& count, KeyBlock& keys) {
  code_.For("j", 0, CeilDiv(count, kKeysPerStep), tiling_.block, [&](const Expr& step) {
    const Expr j = step * kKeysPerStep;
    std::vector<Val> scores(kKeysPerStep * tiling_.vectors);
    for (Val& score : scores) score = head.Zeros(tiling_.lanes);
    code_.For("k", problem_.key_size, [&](const Expr& d) {
      AddOuterProduct(
          scores, [&](int64_t r) { return keys.elements.ReadAt((j + r) * keys.stride + d); },
          queries_, tile * problem_.key_size + d);
    });
    for (int i = 0; i < std::ssize(scores); ++i) weights_.Write(Slot(j, i), scores[i]);
  });
}

// For vector `v` of the tile. The scores become logits, and then weights, in place.
void QueryTiles::Softmax(Head& head, const Expr& tile, const Expr& v, const Expr& query,
                         const Expr& start, const Expr& count) {
  const int lanes = tiling_.lanes;
  const Val before = max_.Read(Slot(tile, v), lanes);
  const Val max = Variable(code_, before, lanes);
  code_.For("key", start, start + count, code_.Size(problem_.keys), [&](const Expr& key) {
    const Val logit = head.Logit(weights_.Read(Slot(key - start, v), lanes), query, key);
    weights_.Write(Slot(key - start, v), logit);
    head.Raise(max, logit);
  });
  const Val rescale = head.ExpBelow(before, max);
  const Val sum = head.Zeros(lanes);
  code_.For("j", 0, count, tiling_.block, [&](const Expr& j) {
    const Val weight = head.ExpBelow(weights_.Read(Slot(j, v), lanes), max);
    weights_.Write(Slot(j, v), weight);
    Assign(code_, sum, head.Do(ir::Op::kAdd, {sum, weight}));
  });
  MultiplyAdd(code_, sum, sum_.Read(Slot(tile, v), lanes), rescale);
  sum_.Write(Slot(tile, v), sum);
  max_.Write(Slot(tile, v), max);
  rescale_.Write(Slot(0, v), rescale);
}

void QueryTiles::Accumulate(Head& head, const Expr& tile, const Expr& count, KeyBlock& values) {
  const int lanes = tiling_.lanes;
  int64_t rows = kKeysPerStep;  // The elements of a value that are in registers at a time.
  while (problem_.value_size % rows != 0) --rows;
  code_.For("d", problem_.value_size / rows, [&](const Expr& step) {
    const Expr d = step * rows;
    const Expr first = tile * problem_.value_size + d;
    std::vector<Val> totals(rows * tiling_.vectors);
    for (int i = 0; i < std::ssize(totals); ++i) {
      const Val before = accumulators_.Read(Slot(first, i), lanes);
      const Val rescale = rescale_.Read(Slot(0, i % tiling_.vectors), lanes);
      totals[i] = Variable(code_, head.Do(ir::Op::kMul, {before, rescale}), lanes);
    }
    code_.For("j", 0, count, tiling_.block, [&](const Expr& j) {
      AddOuterProduct(
          totals, [&](int64_t r) { return values.elements.ReadAt(j * values.stride + d + r); },
          weights_, j);
    });
    for (int i = 0; i < std::ssize(totals); ++i) accumulators_.Write(Slot(first, i), totals[i]);
  });
}

}  // namespace weft::compiler
