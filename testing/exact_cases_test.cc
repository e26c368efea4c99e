// Models that an inexact step would get wrong, on every target.
#include <filesystem>
#include <set>

#include "absl/strings/str_replace.h"
#include "weft/harness/cases.h"
#include "weft/testing/device.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

std::set<std::string> Cases() {
  std::set<std::string> cases = {"edge/too_many_arguments"};
  for (const std::string kind : {"exact", "half"}) {
    for (const auto& entry : std::filesystem::directory_iterator("testing/cases/" + kind))
      cases.insert(kind + "/" + entry.path().filename().string());
  }
  return cases;
}

class ExactCaseTest : public testing::TestWithParam<std::string> {};

TEST_P(ExactCaseTest, MatchesOnnxRuntime) {
  for (const std::string& target : BuiltInProfileNames()) {
    const OnnxOptions options = {
        .compile = {.target = target, .fp16 = GetParam().starts_with("half/")}};
    EXPECT_OK(RunCase("testing/cases/" + GetParam(), TestDevice(), options, {.poison = true}))
        << target;
  }
}

INSTANTIATE_TEST_SUITE_P(All, ExactCaseTest, testing::ValuesIn(Cases()), [](const auto& info) {
  return absl::StrReplaceAll(info.param, {{"/", "_"}});
});

}  // namespace
}  // namespace weft
