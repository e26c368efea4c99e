#include "weft/weft.h"

#include <array>
#include <cstdio>

#include "weft/ir/text.h"
#include "weft/opencl/driver.h"
#include "weft/opencl/queue.h"
#include "weft/testing/device.h"
#include "weft/testing/status_matchers.h"
#include "weft/weft_opencl.h"

namespace weft {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// "" for success.
std::string Message(weft_error* error) {
  std::string message = error != nullptr ? weft_error_message(error) : "";
  weft_error_free(error);
  return message;
}

std::vector<float> Floats(const weft_tensor* tensor) {
  std::vector<float> values(weft_tensor_bytes(tensor) / sizeof(float));
  EXPECT_EQ(Message(weft_tensor_read(tensor, values.data(), weft_tensor_bytes(tensor))), "");
  return values;
}

class CApiTest : public testing::Test {
 protected:
  static constexpr const char* kModel = R"(
    func(%x: f32[n, 2]) {
      %w: f32[2, 2] = const [1, 0, 1, 2]
      %y = matmul(%x, %w)
      %z = concat(%y, %y) {axis = 0}
      return twice = %z, same = %x
    })";

  void SetUp() override {
    ASSERT_EQ(Message(weft_device_in_context(own_.context(), own_.info().id, "", &device_)), "");
  }

  // Frees what others need first, which is allowed.
  void TearDown() override {
    weft_device_free(device_);
    weft_model_free(model_);
    weft_session_free(session_);
    for (weft_tensor* tensor : {input_, outputs_[0], outputs_[1]}) weft_tensor_free(tensor);
  }

  void Load(const char* text = kModel, const char* target = "cpu") {
    std::string bytes = CompileToBytes(ir::ParseGraph(text).value(), {target}).value();
    ASSERT_EQ(Message(weft_model_load_memory(device_, bytes.data(), bytes.size(), &model_)), "");
    std::ranges::fill(bytes, '\xff');
  }

  std::string Run(std::vector<float>& values, const Dims& dims) {
    EXPECT_EQ(Message(weft_session_create(model_, &session_)), "");
    EXPECT_EQ(Message(weft_tensor_over_memory(WEFT_FLOAT32, dims.data(), dims.size(), values.data(),
                                              values.size() * sizeof(float), &input_)),
              "");
    return Message(
        weft_session_run(session_, &input_, 1, outputs_.data(), weft_model_output_count(model_)));
  }

  opencl::Device& own_ = *TestDevice();
  weft_device* device_ = nullptr;
  weft_model* model_ = nullptr;
  weft_session* session_ = nullptr;
  weft_tensor* input_ = nullptr;
  std::array<weft_tensor*, 2> outputs_ = {};
};

TEST_F(CApiTest, DescribesAndRunsAModel) {
  Load();
  const weft_port* twice = weft_model_output(model_, 0);
  EXPECT_STREQ(weft_port_name(twice), "twice");
  EXPECT_EQ(weft_port_dtype(twice), WEFT_FLOAT32);
  EXPECT_EQ(weft_port_dim(twice, 0), -1);
  EXPECT_EQ(weft_port_dim(twice, 1), 2);
  EXPECT_STREQ(weft_port_dim_name(twice, 0), "2*n");
  EXPECT_EQ(weft_port_dim_name(twice, 1), nullptr);
  EXPECT_EQ(weft_model_input(model_, 1), nullptr);

  std::vector<float> values = {1, 2};
  ASSERT_EQ(Run(values, {1, 2}), "");
  EXPECT_EQ(weft_tensor_dims(outputs_[0])[0], 2);
  EXPECT_THAT(Floats(outputs_[0]), ElementsAre(3, 4, 3, 4));
}

TEST_F(CApiTest, AFallbackOutlivesTheBytesThatItCameFrom) {
  Load(R"(
    func(%x: f32[1, 1, 1, w]) {
      %k: f32[2, 1, 1, 1] = const [2, 3]
      %y = conv(%x, %k) {strides = [1, 1], dilations = [1, 1], low = [0, 0], high = [0, 0], groups = 1}
      return %y
    })",
       "mali");
  std::vector<float> values(70001, 1);
  ASSERT_EQ(Run(values, {1, 1, 1, 70001}), "");
  EXPECT_EQ(Floats(outputs_[0]).back(), 3);
}

TEST_F(CApiTest, ALoadGivesNoticesAndProgressAndCanBeCancelled) {
  const std::string bytes = CompileToBytes(ir::ParseGraph(kModel).value(), {"cpu"}).value();
  std::string notice;
  weft_load_options options = {.prebuilt_bytes = "junk", .prebuilt_size = 4, .context = &notice};
  options.on_progress = [](void*, double done) { return done < 0.5 ? 1 : 0; };
  options.on_notice = [](void* context, const char* text) {
    *static_cast<std::string*>(context) = text;
  };
  const auto load = [&] {
    return weft_model_load_memory_with(device_, bytes.data(), bytes.size(), &options, &model_);
  };
  EXPECT_THAT(Message(load()), HasSubstr("size is 0"));
  options.size = sizeof(options);
  weft_error* error = load();
  ASSERT_NE(error, nullptr);
  EXPECT_EQ(weft_error_get_kind(error), WEFT_ERROR_CANCELLED);
  weft_error_free(error);
  EXPECT_THAT(notice, HasSubstr("built as usual"));
  options.on_progress = nullptr;
  EXPECT_EQ(Message(load()), "");
}

TEST_F(CApiTest, LoadsFromWithinAnOpenFile) {
  const std::string bytes = CompileToBytes(ir::ParseGraph(kModel).value(), {"cpu"}).value();
  const std::string package = "odd" + bytes + "and more";
  std::FILE* file = std::tmpfile();
  ASSERT_NE(file, nullptr);
  std::fwrite(package.data(), 1, package.size(), file);
  std::fflush(file);
  const auto load = [&](uint64_t offset, uint64_t length) {
    return Message(
        weft_model_load_descriptor(device_, fileno(file), offset, length, nullptr, &model_));
  };
  EXPECT_THAT(load(0, bytes.size()), HasSubstr("not a .weft"));
  EXPECT_THAT(load(3, bytes.size() - 1), HasSubstr("truncated"));
  EXPECT_THAT(load(3, package.size()), HasSubstr("too few"));
  EXPECT_EQ(load(3, bytes.size()), "");
  EXPECT_EQ(std::fclose(file), 0);
  std::vector<float> values = {1, 2};
  ASSERT_EQ(Run(values, {1, 2}), "");
  EXPECT_THAT(Floats(outputs_[0]), ElementsAre(3, 4, 3, 4));
}

TEST_F(CApiTest, AnOutputNeverSharesTheCallersMemory) {
  Load("func(%x: f32[n]) { %d = draw binds [k] return %x }");
  std::vector<float> values = {1, 2};
  ASSERT_EQ(Run(values, {2}), "");
  values[0] = 9;
  EXPECT_THAT(Floats(outputs_[0]), ElementsAre(1, 2));
}

TEST_F(CApiTest, ErrorsNameTheirCauseAndLeaveNoResult) {
  weft_error* error = weft_model_load_file(device_, "missing.weft", &model_);
  EXPECT_EQ(weft_error_get_kind(error), WEFT_ERROR_INVALID);
  EXPECT_THAT(Message(error), HasSubstr("missing.weft: cannot open"));
  EXPECT_THAT(Message(weft_model_load_memory(device_, "junk", 4, &model_)),
              HasSubstr("not a .weft"));
  EXPECT_THAT(Message(weft_session_create(nullptr, &session_)), HasSubstr("NULL"));
  EXPECT_THAT(Message(weft_device_open(nullptr, "", nullptr)), HasSubstr("NULL"));
  EXPECT_THAT(Message(weft_tensor_over_memory(99, nullptr, 0, "abcd", 4, &input_)),
              HasSubstr("99 is not a dtype"));
  EXPECT_THAT(Message(weft_tensor_over_memory(WEFT_INT64, nullptr, 0, "abcd", 4, &input_)),
              HasSubstr("takes 8 bytes"));

  Load();
  std::vector<float> values = {1, 2, 3};
  EXPECT_THAT(Run(values, {1, 3}), HasSubstr("input \"x\": dim 1"));
  EXPECT_THAT(Message(weft_session_run(session_, &input_, 1, outputs_.data(), 1)),
              HasSubstr("has 2 outputs, not 1"));
  EXPECT_THAT(outputs_, testing::Each(nullptr));
}

TEST_F(CApiTest, RunsOnTheApplicationsQueueAndBuffers) {
  Load();
  const opencl::Driver& cl = opencl::TheDriver();
  cl_command_queue raw = cl.clCreateCommandQueue(own_.context(), own_.info().id, 0, nullptr);
  ASSERT_OK_AND_ASSIGN(opencl::Queue queue, opencl::Queue::Share(own_, raw));
  ASSERT_EQ(Message(weft_session_create_on_queue(model_, raw, &session_)), "");
  cl.clReleaseCommandQueue(raw);
  ASSERT_OK_AND_ASSIGN(const opencl::Buffer in, own_.Allocate(8));
  ASSERT_OK_AND_ASSIGN(const opencl::Buffer out, own_.Allocate(20));
  Dims dims = {2, 2};
  EXPECT_THAT(
      Message(weft_tensor_over_buffer(device_, WEFT_FLOAT32, dims.data(), 2, in.get(), &input_)),
      HasSubstr("has 8 bytes, but 16 are needed"));
  dims[0] = 1;
  ASSERT_EQ(
      Message(weft_tensor_over_buffer(device_, WEFT_FLOAT32, dims.data(), 2, in.get(), &input_)),
      "");

  // The run follows this write, for which nothing waits.
  const HostTensor values = HostTensor::OfDoubles(DType::kF32, {5, 1});
  ASSERT_OK(queue.Write(in.get(), 0, values.bytes()));
  ASSERT_EQ(Message(weft_session_run_on_device(session_, &input_, 1, outputs_.data(), 2)), "");
  EXPECT_EQ(weft_tensor_data(outputs_[0]), nullptr);
  EXPECT_THAT(Message(weft_tensor_copy_to_buffer(outputs_[0], out.get(), 8)),
              HasSubstr("24 are needed"));
  ASSERT_EQ(Message(weft_tensor_copy_to_buffer(outputs_[0], out.get(), 4)), "");
  std::array<float, 4> result = {};
  ASSERT_OK(queue.Read(out.get(), 4, sizeof(result), result.data()));
  ASSERT_OK(queue.Finish());
  EXPECT_THAT(result, ElementsAre(6, 2, 6, 2));
}

TEST_F(CApiTest, TakesABufferOverMemoryThatIsNotAligned) {
  Load("func(%x: f32[n]) { %y = add(%x, %x) return %y }");
  ASSERT_EQ(Message(weft_session_create(model_, &session_)), "");
  constexpr int64_t kCount = 1024;
  alignas(64) std::array<float, kCount + 1> memory = {};
  memory.fill(3);
  const opencl::Driver& cl = opencl::TheDriver();
  cl_mem buffer =
      cl.clCreateBuffer(own_.context(), CL_MEM_USE_HOST_PTR, 4 * kCount, &memory[1], nullptr);
  ASSERT_EQ(Message(weft_tensor_over_buffer(device_, WEFT_FLOAT32, &kCount, 1, buffer, &input_)),
            "");
  cl.clReleaseMemObject(buffer);
  ASSERT_EQ(Message(weft_session_run(session_, &input_, 1, outputs_.data(), 1)), "");
  EXPECT_EQ(Floats(outputs_[0]), std::vector<float>(kCount, 6));
}

TEST_F(CApiTest, RefusesObjectsOfAnotherContext) {
  Load();
  ASSERT_OK_AND_ASSIGN(const auto other, opencl::Device::Open(own_.info(), {}));
  const opencl::Driver& cl = opencl::TheDriver();
  const opencl::Handle<cl_command_queue> queue(
      cl.clCreateCommandQueue(other->context(), own_.info().id, 0, nullptr),
      cl.clReleaseCommandQueue);
  EXPECT_THAT(Message(weft_session_create_on_queue(model_, queue.get(), &session_)),
              HasSubstr("another context"));
  EXPECT_THAT(Message(weft_tensor_over_buffer(device_, WEFT_INT8, nullptr, 0,
                                              other->Allocate(1)->get(), &input_)),
              HasSubstr("not a buffer of the device's context"));
}

}  // namespace
}  // namespace weft
