#include "weft/api/model_cache.h"

#include <filesystem>
#include <fstream>

#include "weft/api/model_key.h"
#include "weft/api/onnx_compiler.h"
#include "weft/program/file.h"
#include "weft/support/file.h"
#include "weft/testing/onnx_model.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

HostTensor Weights(double first) { return HostTensor::OfDoubles(DType::kF32, {first, 2, 3, 5}); }

OnnxModel Shift(double first, int opset = 18) {
  return OnnxModel(opset)
      .Input("x", DType::kF32, {"a batch", "4"})
      .Initializer("w", Weights(first))
      .Node("Add", {"x", "w"}, "y")
      .Output("y");
}

class ModelCacheTest : public testing::Test {
 protected:
  void SetUp() override { fs::create_directories(folder_); }

  // The file keeps its time of change, as under `cp -p`.
  void Write(const std::string& name, absl::string_view bytes) const {
    ASSERT_OK(WriteFileAtomically(folder_ / name, {bytes}));
    fs::last_write_time(folder_ / name, fs::file_time_type());
  }
  bool IsCached(const onnx::Examples& examples = {}) const {
    return ModelCache(cache_, {path_}, options_).Find(examples).has_value();
  }
  CompiledOnnx Compile(const opencl::CacheOptions& cache, const onnx::Examples& examples) const {
    return OnnxCompiler::Open({path_}, options_, cache).value().Compile(examples).value();
  }
  // A miss, and then a hit that is what compiling with no cache gives.
  void ExpectCompiledOnce(const onnx::Examples& examples = {}) const {
    EXPECT_FALSE(IsCached(examples));
    Compile(cache_, examples);
    EXPECT_TRUE(IsCached(examples));
    const CompiledOnnx cached = Compile(cache_, examples);
    const CompiledOnnx fresh = Compile({}, examples);
    EXPECT_TRUE(SerializeProgram(cached.program).value() ==
                SerializeProgram(fresh.program).value());
    EXPECT_EQ(cached.structure.inputs, fresh.structure.inputs);
    EXPECT_TRUE(cached.structure.fixed == fresh.structure.fixed);
    EXPECT_EQ(cached.external_files, fresh.external_files);
  }

  const fs::path folder_ =
      testing::TempDir() + testing::UnitTest::GetInstance()->current_test_info()->name();
  const std::string path_ = folder_ / "model.onnx";
  opencl::CacheOptions cache_ = {folder_ / "cache"};
  OnnxOptions options_ = {.compile = {"cpu"}};
};

TEST_F(ModelCacheTest, AnEditOrAnotherOptionIsAMiss) {
  ASSERT_NE(BuildDigest(), "");
  Write("model.onnx", Shift(1).bytes());
  ExpectCompiledOnce();
  Write("model.onnx", Shift(7).bytes());
  ExpectCompiledOnce();
  options_.compile.target = "mali";
  ExpectCompiledOnce();
  options_.import.bounds["a batch"] = {1, 8};
  ExpectCompiledOnce();
  options_.import.bounds["a batch"] = {1, 9};
  ExpectCompiledOnce();
}

TEST_F(ModelCacheTest, ExternalDataCounts) {
  OnnxModel model = Shift(1);
  onnx::Tensor& tensor = *model.proto().mutable_graph()->mutable_initializer(0);
  tensor.clear_raw_data();
  tensor.set_data_location(1);
  onnx::Tensor::Entry& entry = *tensor.add_external_data();
  entry.set_key("location");
  entry.set_value("weights");
  Write("model.onnx", model.bytes());
  Write("weights", Weights(1).bytes());
  ExpectCompiledOnce();
  Write("weights", Weights(7).bytes());
  ExpectCompiledOnce();

  // It changes after the importer has read it.
  Write("weights", Weights(8).bytes());
  ModelCache cache(cache_, {path_}, options_);
  cache.AwaitClockTick();
  const CompiledOnnx compiled = Compile({}, {});
  Write("weights", Weights(9).bytes());
  cache.Store({}, compiled, /*had_examples=*/false);
  EXPECT_FALSE(IsCached());
}

TEST_F(ModelCacheTest, EachStructureHasItsOwnEntry) {
  Write("model.onnx", OnnxModel()
                          .Input("x", DType::kF32, {"n", "m"})
                          .Input("axes", DType::kI64, {"1"})
                          .Node("ReduceSum", {"x", "axes"}, "y", {{"keepdims", 0}})
                          .Output("y")
                          .bytes());
  const auto along = [](int64_t axis, int64_t size) {
    return onnx::ExamplesOf({{"x", HostTensor::Zeros(DType::kF32, {size, 3}).value()},
                             {"axes", HostTensor::OfInts(DType::kI64, {axis})}});
  };
  ExpectCompiledOnce(along(0, 2));
  ExpectCompiledOnce(along(1, 2));
  EXPECT_TRUE(IsCached(along(0, 5)));
  EXPECT_FALSE(IsCached());
}

TEST_F(ModelCacheTest, EntriesArePrivateAndADamagedOneIsReplaced) {
  Write("model.onnx", Shift(1).bytes());
  ExpectCompiledOnce();
  const std::vector<fs::path> entries(fs::directory_iterator(cache_.folder), {});
  ASSERT_EQ(entries.size(), 2);
  for (const fs::path& entry : entries) {
    EXPECT_EQ(fs::status(entry).permissions(), fs::perms::owner_read | fs::perms::owner_write);
    std::fstream(entry).seekp(50).put('\xa5');
    ExpectCompiledOnce();
  }
}

TEST_F(ModelCacheTest, StaysWithinTheLimit) {
  cache_.limit_bytes = 20000;
  for (int first = 0; first < 10; ++first) {
    Write("model.onnx", Shift(first).bytes());
    Compile(cache_, {});
  }
  EXPECT_TRUE(IsCached());
  uintmax_t bytes = 0;
  for (const auto& entry : fs::directory_iterator(cache_.folder)) bytes += entry.file_size();
  EXPECT_LE(bytes, 20000);
}

TEST_F(ModelCacheTest, AHitGivesTheNoticesAgain) {
  Write("model.onnx", Shift(1, /*opset=*/99).bytes());
  std::vector<std::string> notices;
  options_.import.on_notice = [&](const std::string& notice) { notices.push_back(notice); };
  Compile(cache_, {});
  ASSERT_TRUE(IsCached());
  Compile(cache_, {});
  EXPECT_THAT(notices, testing::ElementsAre(testing::HasSubstr("opset 99"), notices.at(0)));
}

}  // namespace
}  // namespace weft
