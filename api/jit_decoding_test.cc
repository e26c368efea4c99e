// Sampling and beam search, each traced once, saved, loaded and compared with plain C++.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "weft/api/jit.h"
#include "weft/runtime/session.h"
#include "weft/support/status.h"
#include "weft/tensor/random.h"
#include "weft/testing/status_matchers.h"
#include "weft/testing/test_device.h"

namespace weft {
namespace {

constexpr int64_t kWords = 13;
constexpr int64_t kWidth = 8;
constexpr int64_t kEnd = 0;

using Row = std::vector<double>;

// The next word's scores follow from the mean embedding of all words so far, and the last one's.
struct LanguageModel {
  // From [..., length] to [..., kWords].
  Tensor Logits(const Tensor& words) const {
    const Tensor vectors = Take(Tensor(embedding), words);
    return MatMul(Tanh(ReduceMean(vectors, {-2}) + Take(vectors, -1, -2)), Tensor(projection));
  }

  Row Logits(const Dims& words) const {
    Row logits(kWords);
    for (int64_t i = 0; i < kWidth; ++i) {
      double sum = 0;
      for (const int64_t word : words) sum += embedding.GetDouble(word * kWidth + i);
      const double hidden =
          std::tanh(sum / words.size() + embedding.GetDouble(words.back() * kWidth + i));
      for (int64_t j = 0; j < kWords; ++j)
        logits[j] += hidden * projection.GetDouble(i * kWords + j);
    }
    return logits;
  }

  HostTensor embedding = RandomTensor(DType::kF32, {kWords, kWidth}, 1).value();
  HostTensor projection = RandomTensor(DType::kF32, {kWidth, kWords}, 2).value();
};

// Positions of the `count` greatest.
Dims Best(const Row& scores, int64_t count) {
  Dims order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int64_t i) { return -scores[i]; });
  order.resize(count);
  return order;
}

HostTensor Integer(int64_t value) { return HostTensor::OfInts(DType::kI64, {value}).Reshaped({}); }
HostTensor Real(double value) { return HostTensor::OfDoubles(DType::kF32, {value}).Reshaped({}); }

Dims RowOf(const HostTensor& x, int64_t row) {
  const Dims all = x.ToVector<int64_t>();
  const int64_t length = x.dims().back();
  return {all.begin() + row * length, all.begin() + (row + 1) * length};
}

JitOptions::Parameter Symbols(const char* name, int count) {
  JitOptions::Parameter parameter = {name};
  for (int axis = 0; axis < count; ++axis) parameter.marks[axis] = Mark::Dynamic();
  return parameter;
}

absl::StatusOr<Session> SaveAndLoad(const absl::StatusOr<std::shared_ptr<const ir::Graph>>& trace,
                                    const char* target) {
  const std::string path = testing::TempDir() + "decoding.weft";
  WEFT_RETURN_IF_ERROR(SaveTrace(trace, path, {.target = target}));
  WEFT_ASSIGN_OR_RETURN(const auto model, Model::LoadFile(TestDevice(), path));
  return Session::Create(model);
}

// Adds a word to each row for each column of `random`, which is uniform in [0, 1). Words that a row
// has already are less likely, and at a temperature of 0 the best is taken.
Tensor Sample(const LanguageModel& model, const Tensor& prompt, const Tensor& random,
              const SymInt& k, const Tensor& temperature) {
  return While(random.dim(1), prompt, [&](const SymInt& step, const Tensor& words) {
    const Tensor logits = Scatter(model.Logits(words), words, -0.5, 1, ScatterMode::kAdd);
    const auto draw = [&] {
      const auto [best, candidates] = TopK(logits, k);
      const Tensor passed =
          CumSum(Softmax(best / temperature, 1), 1) <= Slice(random, 1, step, step + 1);
      const Tensor choice = ReduceSum(Cast(passed, DType::kI64), {1}, true);
      return TakeAlong(candidates, Minimum(choice, k - 1), 1);
    };
    return Concat({words, If(temperature > 0, draw, [&] { return ArgMax(logits, 1, true); })}, 1);
  });
}

Dims Sample(const LanguageModel& model, Dims words, const Row& random, int64_t k,
            double temperature) {
  for (const double draw : random) {
    Row logits = model.Logits(words);
    for (const int64_t word : words) logits[word] -= 0.5;
    const Dims best = Best(logits, k);
    int64_t choice = 0;
    if (temperature > 0) {
      const auto weight = [&](int64_t i) { return std::exp(logits[best[i]] / temperature); };
      double total = 0;
      for (int64_t i = 0; i < k; ++i) total += weight(i);
      for (double left = draw * total; choice < k - 1 && left >= weight(choice); ++choice)
        left -= weight(choice);
    }
    words.push_back(best[choice]);
  }
  return words;
}

TEST(DecodingTest, TopKSampling) {
  const LanguageModel model;
  const auto sample =
      Jit(InterpreterBackend(),
          [&](const Tensor& prompt, const Tensor& random, const SymInt& k,
              const Tensor& temperature) { return Sample(model, prompt, random, k, temperature); },
          {.parameters = {
               Symbols("prompt", 2), Symbols("random", 2), Symbols("k", 1), {"temperature"}}});
  const auto trace = sample.GraphFor(Full({2, 3}, 1, DType::kI64), Full({2, 4}, 0), 5, Real(1));
  ASSERT_OK_AND_ASSIGN(Session session, SaveAndLoad(trace, "auto"));
  uint32_t seed = 0;
  for (const auto [batch, length, steps, k] : std::vector<std::array<int64_t, 4>>{
           {2, 3, 4, 5}, {1, 1, 9, 3}, {5, 7, 1, kWords}, {3, 2, 0, 2}, {4, 1, 6, 1}}) {
    for (const double temperature : {0.0, 0.75, 4.0}) {
      SCOPED_TRACE(++seed);
      const auto prompt = RandomTensor(DType::kI64, {batch, length}, seed, 0, kWords - 1).value();
      const auto random = RandomTensor(DType::kF32, {batch, steps}, seed + 100, 0, 1).value();
      ASSERT_OK_AND_ASSIGN(const auto saved, session.Run({{"prompt", prompt},
                                                          {"random", random},
                                                          {"k", Integer(k)},
                                                          {"temperature", Real(temperature)}}));
      ASSERT_EQ(saved[0].dims(), (Dims{batch, length + steps}));
      const Row draws = random.ToDoubles();
      for (int64_t row = 0; row < batch; ++row) {
        const Row own(draws.begin() + row * steps, draws.begin() + (row + 1) * steps);
        EXPECT_EQ(RowOf(saved[0], row), Sample(model, RowOf(prompt, row), own, k, temperature));
      }
      EXPECT_TRUE(sample(prompt, random, k, Real(temperature)).value().Read().value() == saved[0]);
      EXPECT_TRUE(Sample(model, prompt, random, k, Real(temperature)).Read().value() == saved[0]);
    }
  }
  EXPECT_EQ(sample.stats().traces, 1);
}

// Gives [beams, length] words and their log probabilities, the best first. A beam that has ended
// goes on with kEnd at no cost, and the search stops when the best one has.
std::pair<Tensor, Tensor> Search(const LanguageModel& model, const Tensor& prompt,
                                 const SymInt& beams, const SymInt& limit) {
  using State = std::pair<Tensor, Tensor>;
  const auto goes_on = [](const State& state) {
    return Not(Equal(Take(Take(state.first, 0), -1), kEnd));
  };
  const auto extend = [&](const SymInt&, const State& state) {
    const auto& [words, scores] = state;
    const Tensor ended = Equal(Reshape(Take(words, -1, 1), {-1, 1}), kEnd);
    const Tensor only_end = Where(Equal(Arange(kWords), kEnd), Full({}, 0), -1e9);
    const Tensor next = Where(ended, only_end, LogSoftmax(model.Logits(words), 1));
    const Tensor all = Reshape(Reshape(scores, {words.dim(0), 1}) + next, {-1});
    const auto [best, at] = TopK(all, Least(beams, all.dim(0)));
    return State(Concat({Take(words, at / kWords), Reshape(at % kWords, {-1, 1})}, 1), best);
  };
  return While(limit, State(Reshape(prompt, {1, -1}), Full({1}, 0)), goes_on, extend);
}

std::pair<std::vector<Dims>, Row> Search(const LanguageModel& model, const Dims& prompt,
                                         int64_t beams, int64_t limit) {
  std::vector<Dims> words = {prompt};
  Row scores = {0};
  for (int64_t step = 0; step < limit && words[0].back() != kEnd; ++step) {
    std::vector<Dims> longer;
    Row all;
    for (size_t beam = 0; beam < words.size(); ++beam) {
      const Row logits = model.Logits(words[beam]);
      double total = 0;
      for (const double logit : logits) total += std::exp(logit);
      for (int64_t word = 0; word < kWords; ++word) {
        if (words[beam].back() == kEnd && word != kEnd) continue;
        longer.push_back(words[beam]);
        longer.back().push_back(word);
        all.push_back(scores[beam] +
                      (words[beam].back() == kEnd ? 0 : logits[word] - std::log(total)));
      }
    }
    words.clear();
    scores.clear();
    for (const int64_t i : Best(all, std::min(beams, std::ssize(all)))) {
      words.push_back(longer[i]);
      scores.push_back(all[i]);
    }
  }
  return {words, scores};
}

TEST(DecodingTest, BeamSearch) {
  const LanguageModel model;
  const auto search =
      Jit(InterpreterBackend(),
          [&](const Tensor& prompt, const SymInt& beams, const SymInt& limit) {
            return Search(model, prompt, beams, limit);
          },
          {.parameters = {Symbols("prompt", 1), Symbols("beams", 1), Symbols("limit", 1)}});
  ASSERT_OK_AND_ASSIGN(Session session, SaveAndLoad(search.GraphFor(Arange(3), 4, 5), "gpu"));
  uint32_t seed = 0;
  int stopped_early = 0;
  int reached_limit = 0;
  for (const int64_t length : {1, 2, 6}) {
    for (const auto [beams, limit] :
         std::vector<std::array<int64_t, 2>>{{4, 5}, {1, 8}, {3, 0}, {2, 1}, {20, 3}, {6, 12}}) {
      SCOPED_TRACE(++seed);
      const auto prompt = RandomTensor(DType::kI64, {length}, seed, 1, kWords - 1).value();
      const auto [words, scores] = Search(model, RowOf(prompt, 0), beams, limit);
      ++(std::ssize(words[0]) < length + limit ? stopped_early : reached_limit);
      ASSERT_OK_AND_ASSIGN(
          const auto saved,
          session.Run({{"prompt", prompt}, {"beams", Integer(beams)}, {"limit", Integer(limit)}}));
      ASSERT_EQ(saved[0].dims(), (Dims{std::ssize(words), std::ssize(words[0])}));
      for (int64_t beam = 0; beam < std::ssize(words); ++beam)
        EXPECT_EQ(RowOf(saved[0], beam), words[beam]);
      EXPECT_THAT(saved[1].ToDoubles(), testing::Pointwise(testing::DoubleNear(1e-4), scores));
      EXPECT_TRUE(search(prompt, beams, limit).value().first.Read().value() == saved[0]);
    }
  }
  EXPECT_EQ(search.stats().traces, 1);
  EXPECT_GT(stopped_early, 0);
  EXPECT_GT(reached_limit, 0);
}

}  // namespace
}  // namespace weft
