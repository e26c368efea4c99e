// Runs files that releases wrote. They are named VERSION-CASE or VERSION-CASE-NOTE, and never
// change.
#include <filesystem>
#include <set>

#include "absl/strings/str_split.h"
#include "weft/api/onnx_program.h"
#include "weft/harness/cases.h"
#include "weft/program/preamble.h"
#include "weft/support/file.h"
#include "weft/testing/device.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

struct Sample {
  fs::path path;
  std::string version;
  fs::path folder;  // Of its case.
  bool fp16;
};

std::vector<Sample> Samples(const std::string& extension) {
  std::vector<Sample> samples;
  for (const fs::path& path : std::set<fs::path>(fs::directory_iterator("testing/formats"), {})) {
    const std::vector<std::string> parts = absl::StrSplit(path.stem().string(), '-');
    for (const fs::path& kind : std::set<fs::path>(fs::directory_iterator("testing/cases"), {})) {
      if (path.extension() == extension && fs::exists(kind / parts[1]))
        samples.push_back({path, parts[0], kind / parts[1], parts.back() == "fp16"});
    }
  }
  return samples;
}

TEST(FormatsTest, FilesOfEachVersionGiveTheirResults) {
  std::multiset<std::string> versions;
  for (const Sample& sample : Samples(".weft")) {
    SCOPED_TRACE(sample.path);
    versions.insert(sample.version);
    ASSERT_OK_AND_ASSIGN(const auto model, Model::LoadFile(TestDevice(), sample.path));
    ASSERT_OK_AND_ASSIGN(Session session, Session::Create(model));
    ASSERT_OK_AND_ASSIGN(const auto sets, ReadDataSets(sample.folder));
    for (const DataSet& set : sets) {
      ASSERT_OK_AND_ASSIGN(const auto outputs, session.RunToHost(std::vector<AnyTensor>(
                                                   set.inputs.begin(), set.inputs.end())));
      ASSERT_EQ(outputs.size(), set.outputs.size());
      for (size_t i = 0; i < outputs.size(); ++i)
        EXPECT_OK(
            CompareTensors(outputs[i], set.outputs[i], sample.fp16 ? kHalfTolerance : Tolerance()));
    }
  }
  EXPECT_EQ(versions.count("1"), 7);
  for (uint32_t version = 2; version <= format::kVersion; ++version)
    EXPECT_TRUE(versions.contains(absl::StrCat(version))) << version;
}

TEST(FormatsTest, ATuningFileStillApplies) {
  const std::vector<Sample> samples = Samples(".tuning");
  ASSERT_EQ(samples.size(), 1);
  std::vector<std::string> notices;
  OnnxOptions options = {.compile = {"cpu"}};
  options.compile.on_notice = [&](const std::string& notice) { notices.push_back(notice); };
  const std::string model = samples[0].folder / "model.onnx";
  const std::string untuned = SourceOf(CompileOnnxFile(model, options).value());
  options.compile.tuning = std::string(ReadFile(samples[0].path).value().view);
  EXPECT_FALSE(SourceOf(CompileOnnxFile(model, options).value()) == untuned);
  EXPECT_OK(RunCase(samples[0].folder, TestDevice(), options));
  EXPECT_THAT(notices, testing::IsEmpty());

  options.compile.tuning += "matmul f32[7, 7]: tile_rows=2\n";
  EXPECT_OK(CompileOnnxFile(model, options));
  EXPECT_THAT(notices, testing::ElementsAre(testing::HasSubstr("matmul f32[7, 7]")));
}

TEST(FormatsTest, ALoadedModelDoesNotDependOnItsFile) {
  const std::string path = testing::TempDir() + "replaced.weft";
  fs::copy_file("testing/formats/1-wider_than_an_image-textures.weft", path);
  fs::permissions(path, fs::perms::owner_all);
  ASSERT_OK_AND_ASSIGN(Session session,
                       Session::Create(Model::LoadFile(TestDevice(), path).value()));
  fs::resize_file(path, 0);
  // This shape is the first to need the fallback's weights.
  const DataSet wide = ReadDataSets("testing/cases/edge/wider_than_an_image").value()[1];
  EXPECT_OK(CompareTensors(session.RunToHost({wide.inputs[0]}).value()[0], wide.outputs[0]));
}

}  // namespace
}  // namespace weft
