#include "weft/program/version1.h"

#include <filesystem>
#include <set>

#include "weft/program/file.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

// //testing:formats_test runs the same files.
TEST(Version1Test, EachFileBecomesOneTableThatSurvivesBeingWritten) {
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator("testing/formats")) {
    const std::filesystem::path& path = entry.path();
    if (path.extension() != ".weft" || !path.filename().string().starts_with("1-")) continue;
    SCOPED_TRACE(path);
    ++files;
    ASSERT_OK_AND_ASSIGN(const Program program, ReadProgram(path));
    const auto& [functions, kernels] = program.kernels;
    std::set<std::string> names;
    for (const KernelTable::Kernel& kernel : kernels) EXPECT_TRUE(names.insert(kernel.name).second);
    EXPECT_EQ(std::set(functions.begin(), functions.end()).size(), functions.size());
    ASSERT_OK_AND_ASSIGN(const std::string bytes, SerializeProgram(program));
    ASSERT_OK_AND_ASSIGN(const Program again, ParseProgram({bytes, nullptr}));
    EXPECT_EQ(SerializeProgram(again).value(), bytes);
  }
  EXPECT_EQ(files, 7);
}

TEST(Version1Test, AFallbackKeepsKernelsOfItsOwn) {
  ASSERT_OK_AND_ASSIGN(const Program program,
                       ReadProgram("testing/formats/1-wider_than_an_image-textures.weft"));
  std::set<int> kernels;
  for (const StepList::Step& step : program.regions.at(0).fallback.value().steps)
    kernels.insert(step.kernel);
  EXPECT_THAT(SourceOf(program), testing::HasSubstr("image2d_t"));
  EXPECT_THAT(SourceOf(program.kernels, kernels), testing::Not(testing::HasSubstr("image2d_t")));
}

}  // namespace
}  // namespace weft
