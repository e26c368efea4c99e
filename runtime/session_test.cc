#include "weft/runtime/session.h"

#include "weft/runtime/diagnostics.h"
#include "weft/runtime/sample_programs.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using testing::ElementsAre;

HostTensor Ids(const Dims& ids) { return HostTensor::OfInts(DType::kI64, ids); }
HostTensor Ones(int64_t n) { return HostTensor::OfInts(DType::kF32, Dims(n, 1)); }

class SessionTest : public testing::Test {
 protected:
  Session session_ = StartSample(LookupProgram()).value();
};

TEST_F(SessionTest, NamesTheInputAtFault) {
  EXPECT_THAT(session_.Run({{"ids", Ids({0})}}), FailsWith("input \"scale\" is missing"));
  EXPECT_THAT(session_.Run({{"id", Ids({0})}, {"scale", Ones(1)}}),
              FailsWith("input \"id\" is unknown; the model's inputs are [\"ids\", \"scale\"]"));
  EXPECT_THAT(session_.Run({{"ids", Ones(1)}, {"scale", Ones(1)}}),
              FailsWith("input \"ids\": has dtype float32, but the model takes int64"));
  EXPECT_THAT(session_.Run({{"ids", Ids({0}).Reshaped({1, 1})}, {"scale", Ones(1)}}),
              FailsWith("input \"ids\": has rank 2"));
  EXPECT_THAT(session_.Run({{"ids", Ids({0})}, {"scale", Ones(2)}}),
              FailsWith("input \"scale\": dim 0 (\"n\") is 2, but it is 1 in input \"ids\""));
}

TEST_F(SessionTest, AnIndexOutOfRangeFailsOneRun) {
  for (const int64_t id : Dims{3, -4, int64_t{1} << 32, kInt64Min}) {
    EXPECT_THAT(session_.Run({{"ids", Ids({0, 0, 0, 0, 0, id, 0, 0, 0})}, {"scale", Ones(9)}}),
                FailsWith("an index is out of range"));
  }
  ASSERT_OK_AND_ASSIGN(const auto outputs,
                       session_.Run({{"ids", Ids({0, 2})}, {"scale", Ones(2)}}));
  EXPECT_THAT(outputs[0].ToDoubles(), ElementsAre(10, 30));
}

TEST_F(SessionTest, SmallerShapesBuildAndAllocateNothing) {
  ASSERT_OK(session_.Run({{"ids", Ids(Dims(100, 0))}, {"scale", Ones(100)}}));
  const opencl::Device::Counters before = TestDevice()->counters();
  for (int n = 0; n < 100; ++n) {
    ASSERT_OK_AND_ASSIGN(const auto outputs,
                         session_.Run({{"ids", Ids(Dims(n, 1))}, {"scale", Ones(n)}}));
    ASSERT_EQ(outputs[0].ToDoubles(), std::vector<double>(n, 20));
    ASSERT_EQ(LastRun(session_).kernel_launches, n == 0 ? 0 : 1);
  }
  EXPECT_EQ(TestDevice()->counters().source_builds, before.source_builds);
  EXPECT_EQ(TestDevice()->counters().allocations, before.allocations);
}

TEST(ModelTest, RefusesAnIndexThatKernelsCannotHold) {
  Program program = ChainProgram(1);
  program.regions[0].main.index_extents = {Expr::Symbol("n") * Expr::Symbol("n")};
  ASSERT_OK_AND_ASSIGN(const Session session, StartSample(program));
  EXPECT_OK(session.model().MemoryAt({{"n", 46000}}));
  EXPECT_THAT(session.model().MemoryAt({{"n", 47000}}), FailsWith("2209000000 elements"));
}

}  // namespace
}  // namespace weft
