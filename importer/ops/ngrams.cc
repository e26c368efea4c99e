// TfIdfVectorizer, for integers.
#include <algorithm>

#include "weft/importer/call.h"

namespace weft::onnx {
namespace {

// How often each row of `pool` occurs in each row of `x`, with its items `step` apart.
Value Occurrences(Value x, Value pool, int64_t length, int64_t step) {
  const Expr starts = Max(x.dim(1) - (length - 1) * step, 0);
  Value all = x.builder().Scalar(DType::kBool, 1);
  for (int64_t i = 0; i < length; ++i) {
    const Value items = Unsqueeze(SliceAxis(x, 1, i * step, starts), 1);
    all = all & Equal(items, SliceAxis(pool, 1, i, 1));
  }
  return ReshapeAxes(Reduce(Op::kReduceSum, Cast(all, DType::kF32), {2}), 2, 1, {});
}

Value TfIdfVectorizer(Call& call) {
  constexpr int64_t kLongest = 64;
  ir::Builder& builder = call.builder();
  const Value pool = builder.Constant(call.ListAsTensor("pool_int64s", /*floats=*/false));
  const Dims places = call.IntList("ngram_indexes");
  const int64_t shortest = std::max<int64_t>(call.Int("min_gram_length", 1), 1);
  const int64_t longest = call.Int("max_gram_length", 1);
  const int64_t skips = call.Int("max_skip_count", 0);
  const std::string mode = call.String("mode", "");
  Shape firsts = ir::ToShape(call.IntList("ngram_counts"));
  firsts.push_back(pool.dim(0));
  if (places.empty() || firsts.size() < 2 || (mode != "TF" && mode != "IDF" && mode != "TFIDF"))
    return call.Fail("needs a pool, and the mode TF, IDF or TFIDF");
  if (std::ssize(firsts) > kLongest || skips > kLongest)
    return call.Refuse("n-grams and skips of up to ", kLongest, " are supported");
  const Value x = Cast(call[0].rank() == 1 ? Unsqueeze(call[0], 0) : call[0], DType::kI64);
  std::vector<Value> counts;
  for (int64_t n = 1; n < std::ssize(firsts); ++n) {
    const Expr size = firsts[n] - firsts[n - 1];
    const Value grams = Reshape(SliceAxis(pool, 0, firsts[n - 1], size), {FloorDiv(size, n), n});
    Value total = builder.Full({x.dim(0), grams.dim(0)}, DType::kF32, 0);
    for (int64_t skip = 0; skip <= (n == 1 ? 0 : skips) && n >= shortest && n <= longest; ++skip)
      total = total + Occurrences(x, grams, n, skip + 1);
    counts.push_back(total);
  }
  const Value zeros = builder.Full({x.dim(0), Expr(std::ranges::max(places)) + 1}, DType::kF32, 0);
  const Value at = builder.Constant(HostTensor::OfInts(DType::kI64, places));
  Value y = Scatter(zeros, {0, -1}, {at}, ir::Concat(counts, 1), 1);
  if (mode == "IDF") y = Minimum(y, 1.0);
  call.Ignore("weights");
  if (mode != "TF" && call.Has("weights"))
    y = y * builder.Constant(call.ListAsTensor("weights", /*floats=*/true));
  return call[0].rank() == 1 ? Flatten(y) : y;
}

}  // namespace

Lowerings NgramLowerings() { return {{"TfIdfVectorizer", TfIdfVectorizer}}; }

}  // namespace weft::onnx
