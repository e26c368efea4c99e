// fp16 against fp32, on random graphs whose values have several readers, some of which cannot bear
// rounding.
#include <random>

#include "weft/ir/composites.h"
#include "weft/ir/text.h"
#include "weft/tensor/random.h"
#include "weft/testing/device.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using ir::Op;
using ir::Value;

constexpr int64_t kWidth = 12;

class GraphMaker {
 public:
  explicit GraphMaker(int seed) : random_(seed) {}

  ir::Graph Make() {
    values_ = {builder_.Input("x", {DType::kF32, {Expr::Symbol("n"), kWidth}})};
    for (int i = 0; i < 3; ++i) values_.push_back(Layer(Any()));
    // Only the first values have readers that are sensitive, so that the later ones may be halves.
    for (int i = 0; i < 2; ++i) Output(Sensitive(Any()));
    for (int i = 0; i < 3; ++i) values_.push_back(Layer(i == 0 ? Any() : values_.back()));
    Output(values_.back());
    Output(Layer(Any()));
    EXPECT_OK(builder_.status());
    return builder_.graph();
  }

 private:
  Value Any() { return values_[random_() % values_.size()]; }

  Value Project(Value x) {
    return MatMul(
        x, builder_.Constant(RandomTensor(DType::kF32, {kWidth, kWidth}, random_()).value()));
  }

  Value Layer(Value x) {
    const Value y = Project(x) * 0.5;
    switch (random_() % 5) {
      case 0:
        return Maximum(y, 0.0);
      case 1:
        return Unary(Op::kTanh, y);
      case 2:
        return y + Any();
      case 3:
        return Softmax(y, {1});
      default:
        return y;
    }
  }

  // A product's operand and result are stored, which is where a half would do harm.
  Value Sensitive(Value x) {
    switch (random_() % 9) {
      case 0:
        return ArgExtreme(Op::kReduceMax, x, 1, false);
      case 1:
        return Less(x, Any());
      case 2:
        return Cast(x * 500.0, DType::kI64);
      case 3:
        return Unary(Op::kSin, Project(x) * 300.0);
      case 4:
        return Unary(Op::kLog, Square(Project(x * 1e-7)) + 1e-16);
      case 5:
        return Project(Project(x * 1e6)) * 1e-6;
      case 6:
        return Project(Accumulate(Op::kCumSum, x * x * 400.0, 0));
      case 7:
        return Sort(x, 0, 5, true);
      default:
        return Project(Project(x * 1e-8)) * 1e8;
    }
  }

  static Value Square(Value x) { return x * x; }

  void Output(Value x) {
    builder_.graph().AddOutput(absl::StrCat("y", builder_.graph().outputs().size()), x.id());
  }

  std::mt19937 random_;
  ir::Builder builder_;
  std::vector<Value> values_;
};

TEST(HalfPropertyTest, DecisionsAreTheSameAndFloatsAreClose) {
  constexpr int kGraphs = 12;
  int with_halves = 0;
  for (int seed = 0; seed < kGraphs; ++seed) {
    const ir::Graph graph = GraphMaker(seed).Make();
    const NamedTensors inputs = RandomInputs(graph, {{"n", 700}}).value();
    std::vector<std::vector<HostTensor>> results;
    for (const bool fp16 : {false, true}) {
      ASSERT_OK_AND_ASSIGN(
          Program program,
          Compile(graph, {.target = BuiltInProfileNames()[seed % 4], .fp16 = fp16}));
      with_halves += std::ranges::any_of(program.regions[0].main.tensors,
                                         [](const StepList::Tensor& tensor) {
                                           return tensor.dtype == DType::kF16 &&
                                                  tensor.role == StepList::Role::kActivation;
                                         })
                         ? 1
                         : 0;
      ASSERT_OK_AND_ASSIGN(results.emplace_back(),
                           StartSession(std::move(program)).value().Run(inputs));
    }
    for (size_t i = 0; i < results[0].size(); ++i) {
      EXPECT_OK(CompareTensors(results[1][i], results[0][i], kHalfTolerance))
          << "seed " << seed << ", output " << i << "\n"
          << ToString(graph, 4);
    }
  }
  EXPECT_GE(with_halves, kGraphs - 1);
}

}  // namespace
}  // namespace weft
