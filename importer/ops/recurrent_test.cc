// Expected values are worked out from the specification.
#include "weft/importer/one_op.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(RecurrentTest, AnRnnCarriesItsStateInEitherDirection) {
  EXPECT_OK(Gives({"RNN",
                   {Floats({1, 2, 3}, {3, 1, 1}), Floats({1}, {1, 1, 1}), Floats({0.5}, {1, 1, 1})},
                   {{"hidden_size", 1}}},
                  Floats({0.761594, 0.983041, 0.998147}, {3, 1, 1, 1})));
  EXPECT_OK(Gives({"RNN",
                   {Floats({3, 2, 1}, {3, 1, 1}), Floats({1}, {1, 1, 1}), Floats({0.5}, {1, 1, 1})},
                   {{"hidden_size", 1}, {"direction", "reverse"}}},
                  Floats({0.998147, 0.983041, 0.761594}, {3, 1, 1, 1})));
}

TEST(RecurrentTest, GatesAreInOnnxOrder) {
  EXPECT_OK(Gives({"LSTM",
                   {Floats({1}, {1, 1, 1}), Floats({50, 0, -50, 1}, {1, 4, 1}),
                    Floats({0, 0, 0, 0}, {1, 4, 1})},
                   {{"hidden_size", 1}}},
                  Floats({0.321007}, {1, 1, 1, 1})));
  EXPECT_OK(
      Gives({"GRU",
             {Floats({1}, {1, 1, 1}), Floats({0, 50, 1}, {1, 3, 1}), Floats({0, 0, 0}, {1, 3, 1})},
             {{"hidden_size", 1}}},
            Floats({0.380797}, {1, 1, 1, 1})));
}

}  // namespace
}  // namespace weft
