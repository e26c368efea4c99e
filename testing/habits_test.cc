// What exporters and ONNX Runtime's tools really write. Each model runs on the `cpu` profile, and
// on one of the others in turn.
#include <filesystem>
#include <set>

#include "weft/harness/cases.h"
#include "weft/testing/device.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

std::set<std::string> Cases() {
  std::set<std::string> cases;
  for (const auto& entry : std::filesystem::directory_iterator("testing/cases/habits"))
    cases.insert(entry.path().filename());
  return cases;
}

class HabitTest : public testing::TestWithParam<std::string> {};

TEST_P(HabitTest, MatchesOnnxRuntime) {
  const std::string other = BuiltInProfileNames()[1 + GetParam().size() % 3];
  for (const std::string& target : {std::string("cpu"), other}) {
    EXPECT_OK(RunCase("testing/cases/habits/" + GetParam(), TestDevice(), {.compile = {target}},
                      {.poison = true}))
        << target;
  }
}

INSTANTIATE_TEST_SUITE_P(All, HabitTest, testing::ValuesIn(Cases()),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace weft
