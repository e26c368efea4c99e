// Runs each fuzz target on its seeds, on seeded mutations of them, and on the inputs in found/,
// each of which once ended the process.
#include "weft/testing/fuzz/targets.h"

#include <filesystem>
#include <random>

#include "weft/support/file.h"
#include "weft/testing/status_matchers.h"

namespace weft::fuzz {
namespace {

TEST(FuzzTargetsTest, AcceptTheirSeedsAndSurviveDamageToThem) {
  std::mt19937 random(1);
  for (const auto& [name, target] : Targets()) {
    const std::vector<std::string> seeds = target.seeds();
    int refused = 0;
    for (int round = 0; round < 200; ++round) {
      std::string bytes = seeds[random() % seeds.size()];
      if (round < 20) {
        EXPECT_OK(target.sample(bytes)) << name;
      }
      if (target.mutate != nullptr) bytes = target.mutate(bytes, round);
      if (target.mutate == nullptr || round % 4 == 0)
        bytes[random() % bytes.size()] = bytes[random() % bytes.size()];
      refused += target.sample(bytes).ok() ? 0 : 1;
    }
    EXPECT_GT(refused, 0) << name;
  }
}

TEST(FuzzTargetsTest, SurviveWhatHasBeenFound) {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator("testing/fuzz/found")) {
    const std::string name = entry.path().filename();
    const absl::Status status =
        Targets().at(name.substr(0, name.find('-'))).run(std::string(ReadFile(entry.path())->view));
    EXPECT_EQ(status.ok(), name.ends_with(".ok")) << name << ": " << status;
    ++count;
  }
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace weft::fuzz
