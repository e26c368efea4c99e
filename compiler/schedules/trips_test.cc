// Loops on the device, against the interpreter: with many trips in a launch, and with launches for
// each trip.
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "weft/ir/body.h"
#include "weft/ir/control.h"
#include "weft/runtime/diagnostics.h"
#include "weft/tensor/random.h"
#include "weft/testing/device.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using ir::Builder;
using ir::Op;
using ir::Trip;
using ir::Value;
using Values = std::vector<Value>;

class TripsTest : public testing::TestWithParam<std::string> {
 protected:
  Value Input(const ir::Shape& shape, DType dtype = DType::kF32) {
    return builder_.Input(absl::StrCat("x", builder_.graph().inputs().size()), {dtype, shape});
  }
  Value Weights(const Dims& dims) {
    return builder_.Constant(RandomTensor(DType::kF32, dims, dims[0], -0.3, 0.3).value());
  }
  void Return(const Values& outputs) {
    for (size_t i = 0; i < outputs.size(); ++i)
      builder_.graph().AddOutput(absl::StrCat("y", i), outputs[i].id());
  }

  // A trip is made within a launch if its work is at most `trip_work`.
  absl::StatusOr<Program> CompileWith(int64_t trip_work) const {
    WEFT_RETURN_IF_ERROR(builder_.status());
    Profile profile = BuiltInProfile(GetParam()).value();
    profile.trip_work = trip_work;
    return Compile(builder_.graph(), {GetParam()}, profile);
  }

  static bool MakesTrips(const Program& program) {
    return absl::StrContains(SourceOf(program), "trips_");
  }

  void ExpectMatches(const std::vector<Bindings>& shapes,
                     const std::vector<int64_t>& limits = {1 << 20, 0}) const {
    for (const int64_t trip_work : limits) {
      ASSERT_OK_AND_ASSIGN(Program program, CompileWith(trip_work));
      EXPECT_EQ(MakesTrips(program), trip_work > 0);
      EXPECT_OK(ProgramMatches(builder_.graph(), std::move(program), shapes)) << trip_work;
    }
  }

  Builder builder_;
  const Expr t_ = Expr::Symbol("t");
  const Expr n_ = Expr::Symbol("n");
};

INSTANTIATE_TEST_SUITE_P(Targets, TripsTest, testing::Values("cpu", "gpu"),
                         [](const auto& info) { return info.param; });

TEST_P(TripsTest, AGatedLayerRunsBackwardsOverAnyBatch) {
  const Value x = Input({t_, n_, 38});
  const Value start = Input({n_, 19});
  const Value weights = Weights({19, 38});
  Return(While(builder_, t_, {start, start}, [&](Builder& body, const Expr& trip, const Values& s) {
    body.Require(Lt(trip, t_), "a trip is past the end");
    const Value sums = MatMul(s[0], Use(body, weights)) + Pick(Use(body, x), 0, t_ - 1 - trip);
    const Value c = s[1] * 0.5 + Unary(Op::kTanh, SliceAxis(sums, 1, 0, 19));
    const Value h = c * Unary(Op::kTanh, SliceAxis(sums, 1, 19, 19));
    return Trip{1, {h, c}, {h}};
  }));
  ExpectMatches({{{"t", 5}, {"n", 1}},
                 {{"t", 2}, {"n", 34}},
                 {{"t", 0}, {"n", 2}},
                 {{"t", 3}, {"n", 0}},
                 {{"t", 1}, {"n", 5}}});
}

TEST_P(TripsTest, MostItemsOfAGroupMayHaveNothingToDo) {
  const Value x = Input({3, 2, 12});
  const Value weights = Weights({3, 12});
  const Value zeros = builder_.Full({2, 3}, DType::kF32, 0);
  Return(While(builder_, 3, {zeros, zeros}, [&](Builder& body, const Expr& trip, const Values& s) {
    const Value sums = MatMul(s[0], Use(body, weights)) + Take(Use(body, x), body.Dim(trip), 0);
    const Value c = s[1] * SliceAxis(sums, 1, 0, 3) + SliceAxis(sums, 1, 3, 3);
    const Value h = Unary(Op::kTanh, c) * SliceAxis(sums, 1, 9, 3);
    return Trip{1, {h, c}, {h}};
  }));
  ExpectMatches({{}}, {1 << 20});
}

TEST_P(TripsTest, ValuesChangePlacesAndAreStackedAsTheyWere) {
  const Value a = Input({n_, 16});
  const Value b = Input({n_, 16});
  const Value x = Input({t_});
  const Value constant = Weights({16});
  Return(While(builder_, t_, {a, b, a, constant}, [&](Builder& body, const Expr&, const Values& s) {
    const Value sum = (s[0] + s[1]) * 0.5;
    return Trip{1,
                {s[1], sum, sum, Use(body, constant)},
                {s[0], sum, sum, s[3], Use(body, x), SliceAxis(s[2], 1, 2, 3)}};
  }));
  ExpectMatches({{{"t", 4}, {"n", 3}}, {{"t", 1}, {"n", 1}}, {{"t", 3}, {"n", 0}}});
}

TEST_P(TripsTest, TheTripsNumberIsAValueAndAPlace) {
  const Value x = Input({4, 9});
  Input({t_});
  Return(While(builder_, t_, {}, [&](Builder& body, const Expr& trip, const Values&) {
    const Expr back = 3 - trip;
    const Value numbers = body.DimList({trip * trip * (int64_t{1} << 33), Mod(back, 3),
                                        FloorDiv(back, 2), Min(Max(trip, 2), t_ - 2)});
    return Trip{1, {}, {numbers, SliceAxis(Use(body, x), 1, 6 + Mod(trip, 3), 3, -2)}};
  }));
  ExpectMatches({{{"t", 8}}});
}

TEST_P(TripsTest, ReductionsAndProductsMayMixTheRows) {
  const Value start = Input({n_, 21});
  const Value matrix = Input({21, 21});
  Input({t_});
  Return(While(builder_, t_, {start}, [&](Builder& body, const Expr&, const Values& s) {
    const Value centred = s[0] - Reduce(Op::kReduceMax, s[0], {0}) * 0.5;
    const Value mixed = MatMul(MatMul(centred, SwapAxes(s[0], 0, 1)), s[0]);
    const Value y = Unary(Op::kTanh, MatMul(mixed, Use(body, matrix)) * 0.01);
    return Trip{1, {y}, {Reduce(Op::kReduceSum, y, {1}), Reduce(Op::kReduceMin, y, {0, 1})}};
  }));
  // With the second limit, only the smaller batch is small enough.
  ExpectMatches({{{"t", 3}, {"n", 2}}, {{"t", 2}, {"n", 9}}},
                {1 << 20, GetParam() == "cpu" ? 12'000 : 60'000});
}

TEST_P(TripsTest, ALoopStopsWhenItsDataSaySo) {
  const Value start = Input({3});
  Input({t_});
  const Value zero = builder_.Scalar(DType::kI64, 0);
  Return(While(builder_, 300, {start, zero}, [&](Builder& body, const Expr&, const Values& s) {
    const Value count = s[1] + 1.0;
    return Trip{ReadValues(Less(count, body.Dim(t_)))[0], {s[0] + 0.25, count}, {s[0]}};
  }));
  ExpectMatches({{{"t", 0}}, {{"t", 5}}, {{"t", 256}}, {{"t", 257}}, {{"t", 400}}});
}

TEST_P(TripsTest, AnIndexOutOfRangeFailsOnlyInATripThatIsMade) {
  const Value x = Input({4});
  Input({t_});
  Return(While(builder_, 10, {}, [&](Builder& body, const Expr& trip, const Values&) {
    return Trip{Min(Max(t_ - trip - 1, 0), 1), {}, {Take(Use(body, x), body.Dim(trip), 0)}};
  }));
  ASSERT_OK_AND_ASSIGN(const Program program, CompileWith(1 << 20));
  EXPECT_TRUE(MakesTrips(program));
  EXPECT_OK(ProgramMatches(builder_.graph(), program, {{{"t", 4}}}));
  ASSERT_OK_AND_ASSIGN(Session session, StartSession(program));
  EXPECT_THAT(session.Run(RandomInputs(builder_.graph(), {{"t", 5}}).value()),
              FailsWith("out of range"));
}

// Some of the steps keep rows apart and some do not. A work-group that read another's row would
// find it in the wrong trip.
TEST_P(TripsTest, WorkGroupsTakeRowsOnlyIfTheyNeverMeet) {
  constexpr int64_t kRows = 3;
  constexpr int64_t kWidth = 258;
  const Value start = Input({kRows, kWidth});
  const Value order = Input({kRows}, DType::kI64) % 3.0;
  Values results;
  for (int i = 0; i < 10; ++i) {
    results.push_back(While(builder_, 3, {start}, [&](Builder& body, const Expr&, const Values& s) {
      const Value x = s[0] * 0.5;
      const Values choices = {
          Reverse(x, 0),
          Reverse(x, 1),
          Reshape(SwapAxes(x, 0, 1), x.shape()),
          Reshape(SwapAxes(Reshape(x, {kRows, 2, kWidth / 2}), 1, 2), x.shape()),
          PadAxis(SliceAxis(x, 0, 0, kRows - 1), 0, 1, 0),
          ir::Concat({SliceAxis(x, 1, 5, kWidth - 5), SliceAxis(x, 1, 0, 5)}, 1),
          Take(x, Use(body, order), 0),
          Reduce(Op::kReduceMax, x, {0}),
          Reduce(Op::kReduceMax, x, {1}),
          MatMul(Use(body, Weights({kRows, kRows})), x)};
      return Trip{1, {choices[i] + s[0] * 0.25}};
    })[0]);
  }
  Return(results);
  ExpectMatches({{}}, {1 << 20});
}

TEST(TripCountTest, ALongLoopTakesFewLaunches) {
  for (const char* target : {"cpu", "gpu"}) {
    Builder builder;
    const Value x = builder.Input("x", {DType::kI32, {5}});
    const Values y = While(builder, 100'000, {x}, [](Builder&, const Expr&, const Values& s) {
      return Trip{1, {s[0] + 1.0}, {s[0]}};
    });
    builder.graph().AddOutput("y", y[1].id());
    ASSERT_OK_AND_ASSIGN(Session session, StartSession(Compile(builder.graph(), {target}).value()));
    ASSERT_OK_AND_ASSIGN(const auto outputs,
                         session.Run({{"x", HostTensor::Zeros(DType::kI32, {5}).value()}}));
    for (int64_t i = 0; i < outputs[0].size(); ++i) ASSERT_EQ(outputs[0].GetInt(i), i / 5);
    // Several, so that none is long.
    EXPECT_THAT(LastRun(session).kernel_launches,
                testing::AllOf(testing::Le(100), testing::Ge(target[0] == 'g' ? 10 : 1)));
  }
}

}  // namespace
}  // namespace weft
