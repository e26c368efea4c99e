// Expected values are worked out from the specification.
#include "weft/importer/one_op.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(EinsumTest, SumsOverWhatTheResultLacks) {
  EXPECT_OK(Gives({"Einsum", {Ramp({2, 2}), Ramp({2, 2})}, {{"equation", "ij,kj->ik"}}},
                  Floats({1, 3, 3, 13}, {2, 2})));
  EXPECT_OK(Gives({"Einsum", {Ramp({2, 3})}, {{"equation", "...j->..."}}}, Floats({3, 12})));
  EXPECT_OK(Gives({"Einsum", {Ramp({2, 2})}, {{"equation", "ii->i"}}}, Floats({0, 3})));
}

TEST(EinsumTest, AnImplicitResultIsInAlphabeticalOrder) {
  EXPECT_OK(
      Gives({"Einsum", {Ramp({2, 3})}, {{"equation", "ji"}}}, Floats({0, 3, 1, 4, 2, 5}, {3, 2})));
}

TEST(EinsumTest, RefusesAnEquationThatDoesNotSuitItsOperands) {
  EXPECT_THAT(RunOp({"Einsum", {Ramp({2, 3})}, {{"equation", "ijk->i"}}}), FailsWith("Einsum"));
}

}  // namespace
}  // namespace weft
