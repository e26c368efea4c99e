#include "weft/weft_onnx.h"

#include <array>

#include "weft/harness/cases.h"
#include "weft/support/file.h"
#include "weft/tensor/compare.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using testing::Each;
using testing::HasSubstr;

constexpr char kCase[] = "testing/cases/edge/softmax_odd_channels";
constexpr char kModel[] = "testing/cases/edge/softmax_odd_channels/model.onnx";
constexpr char kUntouched = '\x55';

// "" for success.
std::string Message(weft_error* error) {
  std::string message = error != nullptr ? weft_error_message(error) : "";
  weft_error_free(error);
  return message;
}

class CCompilerTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(Message(weft_device_open(nullptr, "", &device_)), "");
    const HostTensor& x = data_.inputs[0];
    ASSERT_EQ(Message(weft_tensor_over_memory(WEFT_FLOAT32, x.dims().data(), x.rank(),
                                              x.bytes().data(), x.bytes().size(), &input_)),
              "");
  }

  void TearDown() override {
    for (weft_tensor* tensor : {input_, output_}) weft_tensor_free(tensor);
    weft_model_free(model_);
    weft_device_free(device_);
  }

  std::string RunInto(std::string& buffer) {
    weft_session* session = nullptr;
    EXPECT_EQ(Message(weft_session_create(model_, &session)), "");
    void* const place = buffer.data();
    const size_t size = buffer.size();
    weft_error* error = weft_session_run_into(session, &input_, 1, &place, &size, &output_, 1);
    weft_session_free(session);
    return Message(error);
  }

  const DataSet data_ = ReadDataSets(kCase).value()[0];
  const size_t needed_ = data_.outputs[0].bytes().size();
  weft_device* device_ = nullptr;
  weft_model* model_ = nullptr;
  weft_tensor* input_ = nullptr;
  weft_tensor* output_ = nullptr;
};

TEST_F(CCompilerTest, LoadsOnnxAndRunsIntoTheCallersBuffer) {
  ASSERT_EQ(Message(weft_model_load_onnx(device_, kModel, nullptr, &model_)), "");
  std::string small(needed_ - 1, kUntouched);
  EXPECT_THAT(RunInto(small), HasSubstr("has " + std::to_string(needed_) + " bytes"));
  EXPECT_EQ(output_, nullptr);
  EXPECT_THAT(small, Each(kUntouched));

  std::string buffer(needed_ + 8, kUntouched);
  ASSERT_EQ(RunInto(buffer), "");
  EXPECT_EQ(weft_tensor_data(output_), buffer.data());
  EXPECT_THAT(buffer.substr(needed_), Each(kUntouched));
  const Dims dims(weft_tensor_dims(output_), weft_tensor_dims(output_) + weft_tensor_rank(output_));
  const HostTensor actual =
      HostTensor::FromBytes(DType::kF32, dims, SharedBytes::FromString(buffer.substr(0, needed_)))
          .value();
  EXPECT_EQ(CompareTensors(actual, data_.outputs[0]).status(), absl::OkStatus());
}

TEST_F(CCompilerTest, CompilesAFileWithOptions) {
  const std::string path = testing::TempDir() + "/bounded.weft";
  const std::array<const char*, 3> options = {"target=cpu", "bounds=n=50:60", nullptr};
  ASSERT_EQ(Message(weft_compile_onnx(kModel, options.data(), path.c_str())), "");
  ASSERT_EQ(Message(weft_model_load_file(device_, path.c_str(), &model_)), "");
  std::string buffer(needed_, kUntouched);
  EXPECT_THAT(RunInto(buffer), HasSubstr("below the bound 50"));
}

TEST_F(CCompilerTest, KeepsAFileThatAnOptionNames) {
  const std::string path = testing::TempDir() + "/kept.tuning";
  const SharedBytes tuning = ReadFile("testing/formats/1-resnet.tuning").value();
  ASSERT_EQ(WriteFileAtomically(path, {tuning.view}), absl::OkStatus());
  const std::string option = "tuning=" + path;
  const std::array<const char*, 2> options = {option.c_str(), nullptr};
  EXPECT_THAT(Message(weft_compile_onnx(kModel, options.data(), path.c_str())),
              HasSubstr("kept.tuning"));
  EXPECT_EQ(ReadFile(path).value().view, tuning.view);
}

TEST_F(CCompilerTest, NamesWhatIsWrong) {
  const std::array<const char*, 2> options = {"fp16", nullptr};
  EXPECT_THAT(Message(weft_model_load_onnx(device_, kModel, options.data(), &model_)),
              HasSubstr("\"fp16\" is not NAME=VALUE"));
  EXPECT_THAT(Message(weft_compile_onnx("missing.onnx", nullptr, "out.weft")),
              HasSubstr("missing.onnx"));
  EXPECT_THAT(Message(weft_compile_onnx(kModel, nullptr, nullptr)), HasSubstr("NULL"));
  EXPECT_THAT(Message(weft_session_run_into(nullptr, &input_, 1, nullptr, nullptr, &output_, 1)),
              HasSubstr("NULL"));
}

}  // namespace
}  // namespace weft
