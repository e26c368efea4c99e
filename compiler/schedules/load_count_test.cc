// How well the GPU schedules reuse their loads, as Oclgrind counts them.
#include <cstdlib>
#include <map>
#include <regex>
#include <sstream>

#include "weft/ir/text.h"
#include "weft/testing/device.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

// The scalars that one run loads from global, constant or image memory.
int64_t LoadedScalars(const std::string& text, const std::string& target) {
  setenv("OCLGRIND_INST_COUNTS", "1", 1);
  testing::internal::CaptureStdout();
  Session session = StartSession(CompileText(text, target).value()).value();
  EXPECT_OK(session.Run(RandomInputs(ir::ParseGraph(text).value(), {}).value()));
  const std::regex load(R"(load (global|constant) \((\d+) bytes)");
  const std::regex call(R"((\d+) - call .*(read_image|vload(\d+)))");
  int64_t scalars = 0;
  std::istringstream counts(testing::internal::GetCapturedStdout());
  for (std::string line; std::getline(counts, line);) {
    std::erase(line, ',');
    std::smatch match;
    if (std::regex_search(line, match, load)) scalars += std::stoll(match[2]) / 4;
    if (std::regex_search(line, match, call))
      scalars += std::stoll(match[1]) * (match[3].matched ? std::stoll(match[3]) : 4);
  }
  return scalars;
}

TEST(LoadCountTest, EachLoadServesSeveralMultiplyAdds) {
  const std::string matmul =
      "func(%x: f32[256, 256]) { %w: f32[256, 256] = const random %y = matmul(%x, %w) return %y }";
  const std::string conv = R"(
    func(%x: f32[1, 64, 16, 16]) {
      %w: f32[64, 64, 3, 3] = const random
      %y = conv(%x, %w) {strides = [1, 1], dilations = [1, 1], low = [1, 1], high = [1, 1], groups = 1}
      return %y
    })";
  // The counts are exact, and these are a twentieth below them.
  const std::map<std::string, std::pair<double, double>> least = {
      {"adreno", {2.5, 5.2}}, {"mali", {2.07, 3.9}}, {"gpu", {20.2, 9.4}}};
  for (const auto& [target, marks] : least) {
    const int64_t loads = LoadedScalars(matmul, target);
    ASSERT_GE(loads, 2 * 256 * 256) << "the count has missed loads";
    const double for_matmul = 256.0 * 256 * 256 / static_cast<double>(loads);
    const double for_conv =
        64.0 * 64 * 9 * 16 * 16 / static_cast<double>(LoadedScalars(conv, target));
    std::cout << target << ": multiply-adds for each load: matmul " << for_matmul << ", conv "
              << for_conv << "\n";
    EXPECT_GE(for_matmul, marks.first) << target;
    EXPECT_GE(for_conv, marks.second) << target;
  }
}

}  // namespace
}  // namespace weft
