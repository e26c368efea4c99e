// Where tensors are stored under the adreno profile, and that the results are right there.
#include <algorithm>

#include "weft/ir/composites.h"
#include "weft/runtime/loaded_program.h"
#include "weft/tensor/random.h"
#include "weft/testing/device.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using ir::Value;
using Role = StepList::Role;

class ScenarioTest : public testing::Test {
 protected:
  ScenarioTest() { profile_.winograd_tiles.clear(); }

  Value Input(const ir::Shape& shape = {1, 32, 40, 40}) {
    return builder_.Input("x", {DType::kF32, shape});
  }
  Value Named(const std::string& name, Value value) {
    builder_.graph().SetName(value.id(), name);
    return value;
  }
  Value Weights(const std::string& name, const Dims& dims) {
    return Named(name,
                 builder_.Constant(
                     RandomTensor(DType::kF32, dims, builder_.graph().size(), -0.2, 0.2).value()));
  }
  static Value Convolve(Value x, Value weights, int64_t stride = 1, const ir::Shape& low = {0, 0},
                        const ir::Shape& high = {0, 0}) {
    return Conv(x, weights, {{stride, stride}, {1, 1}, low, high}, 1);
  }
  static Value Relu(Value x) { return Maximum(x, 0.0); }

  // Compiles, and compares the device with the interpreter.
  void Finish(Value result, const std::vector<Bindings>& shapes = {{}}) {
    ASSERT_OK(builder_.status());
    builder_.graph().AddOutput("result", result.id());
    ASSERT_OK_AND_ASSIGN(program_, Compile(builder_.graph(), options_, profile_));
    EXPECT_OK(ProgramMatches(builder_.graph(), program_, shapes,
                             options_.fp16 ? kHalfTolerance : Tolerance()));
  }

  // T or B for each tensor that has one of the names.
  std::string Scopes(const std::vector<std::string>& names) const {
    std::string scopes;
    for (const std::string& name : names) {
      for (const StepList::Tensor& tensor : program_.regions[0].main.tensors) {
        if (tensor.name == name) scopes += tensor.is_texture() ? 'T' : 'B';
      }
    }
    return scopes;
  }
  int64_t Copies() const {
    return std::ranges::count(program_.regions[0].main.steps, true, &StepList::Step::is_copy);
  }

  void Residual() {
    const Value a = Named("a", Relu(Convolve(Input(), Weights("w1", {32, 32, 2, 2}), 2) +
                                    Weights("bias", {1, 32, 1, 1})));
    const Value b = Named("b", Relu((Convolve(a, Weights("w2", {32, 32, 1, 1})) + a) * 0.15));
    Finish(Relu(Convolve(b, Weights("w3", {32, 32, 2, 2}), 2)));
  }

  void TwoConvolutionsAndAMean(bool swapped) {
    const Value a = Named("a", Convolve(Input(), Weights("w1", {32, 32, 3, 3}), 1, {1, 1}, {1, 1}));
    const Value b = Named("b", Convolve(a, Weights("w2", {32, 32, 3, 3}), 1, {1, 1}, {1, 1}));
    const Value mean = Mean(b, {1});
    Finish((swapped ? mean + a : a + mean) * b);
    EXPECT_EQ(Scopes({"a", "b", "result"}), "TTB");
    EXPECT_EQ(Copies(), 0);
  }

  ir::Builder builder_;
  CompileOptions options_;
  Profile profile_ = BuiltInProfile("adreno").value();
  Program program_;
};

TEST_F(ScenarioTest, Residual) {
  Residual();
  EXPECT_EQ(Scopes({"a", "b", "result"}), "TTB");
  EXPECT_EQ(Scopes({"w1", "w2", "w3", "bias"}), "BTBT");
  EXPECT_EQ(Scopes({"x"}), "BT");  // Packed, which is no copy.
  EXPECT_EQ(Copies(), 0);
}

TEST_F(ScenarioTest, ResidualInHalves) {
  options_.fp16 = true;
  Residual();
  EXPECT_EQ(Scopes({"w1", "w2", "w3", "bias"}), "TTTT");
}

TEST_F(ScenarioTest, ABufferOnlyConsumerCostsOneCopy) {
  const Value a = Named("a", Convolve(Input(), Weights("w1", {96, 32, 2, 2}), 2));
  const Value picked = Take(a, builder_.Constant(HostTensor::OfInts(DType::kI64, {5, 90, 7})), 1);
  Finish(ir::Concat({Convolve(a, Weights("w2", {32, 96, 1, 1})), picked,
                     Convolve(a, Weights("w3", {8, 96, 1, 1}))},
                    1));
  EXPECT_EQ(Scopes({"a"}), "BT");
  EXPECT_EQ(Copies(), 1);
}

TEST_F(ScenarioTest, PoolingFeedsThreeConvolutions) {
  const Value a = Named("a", Convolve(Input(), Weights("w1", {32, 32, 1, 1})));
  const Value pool =
      Named("pool", Pool(ir::Op::kWindowSum, a, {2, 2}, {{2, 2}, {1, 1}, {0, 0}, {0, 0}}) * 0.25);
  const Value b = Convolve(pool, Weights("w2", {32, 32, 2, 2}), 1, {0, 0}, {1, 1});
  const Value c = Named("c", Convolve(pool, Weights("w3", {32, 32, 1, 1})));
  const Value d = Named("d", Convolve(pool, Weights("w4", {32, 32, 2, 2}), 1, {1, 1}));
  Finish(b + c + d);
  EXPECT_EQ(Scopes({"a", "pool", "c", "d", "result"}), "TTTTB");
  EXPECT_EQ(Scopes({"w1", "w2", "w3", "w4"}), "TBTB");
}

TEST_F(ScenarioTest, ASharedWeightIsOneTexture) {
  const Value w = Weights("w", {32, 32, 1, 1});
  Finish(Convolve(Named("b", Convolve(Named("a", Convolve(Input(), w)), w)), w));
  EXPECT_EQ(Scopes({"a", "b", "result", "w"}), "TTBT");
}

TEST_F(ScenarioTest, AFusedAddAndMultiply) { TwoConvolutionsAndAMean(false); }
TEST_F(ScenarioTest, AFusedAddAndMultiplySwapped) { TwoConvolutionsAndAMean(true); }

TEST_F(ScenarioTest, ThreeChannelsArePaddedAndStayInTextures) {
  Finish(Convolve(Named("a", Convolve(Input({1, 256, 200, 200}), Weights("w1", {3, 256, 1, 1}))),
                  Weights("w2", {2, 3, 1, 1})));
  EXPECT_EQ(Scopes({"x", "a"}), "BTT");
}

TEST_F(ScenarioTest, WeightsWithAnExtentOfOneOrGivenAtRunTimeAreTextures) {
  const Value a = Convolve(Input({1, 8, 9, 9}), Weights("w", {8, 8, 1, 7}));
  Finish(Convolve(a, builder_.Input("given", {DType::kF32, {4, 8, 3, 3}})));
  EXPECT_EQ(Scopes({"w", "given"}), "TBT");
}

TEST_F(ScenarioTest, AShapeWiderThanAnImageIsFoldedAndOneLargerRunsOnBuffers) {
  profile_.texture_limits.max_side = 4;
  const Value x = Input({1, 2, 1, Expr::Symbol("w")});
  Finish(
      Convolve(Named("a", Convolve(x, Weights("w1", {5, 2, 1, 1}))), Weights("w2", {3, 5, 1, 1})),
      {{{"w", 9}}, {{"w", 70001}}, {{"w", 10}}});
  ASSERT_OK_AND_ASSIGN(const auto model, LoadedProgram::Load(TestDevice(), program_));
  EXPECT_EQ(Scopes({"a"}), "T");
  const LoadedProgram& loaded = LoadedProgram::Of(*model);
  EXPECT_EQ(&loaded.At(0, {{"w", 9}}), &loaded.main(0));
  EXPECT_NE(&loaded.At(0, {{"w", 70001}}), &loaded.main(0));
}

// The tile, and whether the weights are a texture.
class WinogradTest : public ScenarioTest,
                     public testing::WithParamInterface<std::tuple<int, bool>> {};
INSTANTIATE_TEST_SUITE_P(All, WinogradTest,
                         testing::Combine(testing::Values(2, 4), testing::Bool()));

TEST_P(WinogradTest, MatchesAtAnyHeightAndWidth) {
  const auto [tile, texture] = GetParam();
  profile_.winograd_tiles = {tile};
  profile_.texture_limits.window_weights_in_buffers = !texture;
  const Value x = Input({Expr::Symbol("n"), 33, Expr::Symbol("h"), Expr::Symbol("w")});
  const Value y =
      Named("y", Relu(Named("conv", Convolve(x, Weights("w", {42, 33, 3, 3}), 1, {1, 0}, {1, 2}))));
  Finish(Reverse(y, 3), {{{"n", 2}, {"h", 7}, {"w", 10}},
                         {{"n", 1}, {"h", 1}, {"w", 1}},
                         {{"n", 1}, {"h", 8}, {"w", 4}}});
  EXPECT_EQ(Scopes({"conv/patches", "conv/products", "y", "w"}), texture ? "TTTT" : "TTTB");
}

// The sum is written over neither of its terms while a later band still needs it.
TEST_P(WinogradTest, MatchesInBands) {
  const auto [tile, texture] = GetParam();
  profile_.winograd_tiles = {tile};
  profile_.winograd_transform_cost = 0;
  profile_.band_bytes = 0;
  const Value x = Input({Expr::Symbol("n"), 4, Expr::Symbol("h"), Expr::Symbol("w")});
  const Value a = Convolve(x, Weights("u", {4, 4, 3, 3}), 1, {1, 1}, {1, 1});
  const Value b = Convolve(a, Weights("v", {4, 4, 3, 3}), 1, {1, 1}, {1, 1}) + a;
  const Value y = Convolve(b, Weights("w", {4, 4, 3, 3}), 1, {1, 1}, {1, 1}) + x;
  options_.textures = texture;
  Finish(y, {{{"n", 2}, {"h", 75}, {"w", 61}},
             {{"n", 1}, {"h", 5}, {"w", 3}},
             {{"n", 0}, {"h", 5}, {"w", 3}}});
  EXPECT_EQ(std::ranges::count(program_.regions[0].main.steps, true, &StepList::Step::starts_bands),
            3);
}

TEST(WinogradRuleTest, MindsTheChannelsAndTheWeights) {
  const auto is_winograd = [](int64_t channels) {
    ir::Builder builder;
    const Value x =
        builder.Input("x", {DType::kF32, {1, channels, Expr::Symbol("h"), Expr::Symbol("w")}});
    const Value w =
        builder.Constant(RandomTensor(DType::kF32, {channels, channels, 3, 3}, 1).value());
    builder.graph().AddOutput("y", Conv(x, w, {{1, 1}, {1, 1}, {1, 1}, {1, 1}}, 1).id());
    return Compile(builder.graph(), {"gpu"})
        .value()
        .regions[0]
        .main.steps[0]
        .tuning_key.starts_with("winograd_in");
  };
  EXPECT_FALSE(is_winograd(4));
  EXPECT_TRUE(is_winograd(64));
  EXPECT_FALSE(is_winograd(512));
}

}  // namespace
}  // namespace weft
