#include "weft/planner/validator.h"

#include "weft/symbolic/text.h"
#include "weft/testing/status_matchers.h"

namespace weft::planner {
namespace {

TEST(ValidatorTest, NamesBothBuffersOfAConflict) {
  std::vector<Buffer> buffers = {{"a", 8, 0, 1}, {"b", 8, 2, 3}, {"c", 8, 1, 2, 4}};
  EXPECT_OK(ValidatePlacement(buffers, {}, {{0, 0, 8}, {{0, 16}}}));
  EXPECT_THAT(ValidatePlacement(buffers, {}, {{0, 4, 8}, {{0, 16}}}),
              FailsWith("\"c\" and \"b\" both hold byte 8 at step 2"));
  EXPECT_THAT(ValidatePlacement(buffers, {}, {{0, 0, 8}, {{0, 15}}}),
              FailsWith("\"c\" lies outside"));
  EXPECT_THAT(ValidatePlacement(buffers, {}, {{0, 0, 9}, {{0, 17}}}),
              FailsWith("\"c\" is not aligned"));
}

}  // namespace
}  // namespace weft::planner
