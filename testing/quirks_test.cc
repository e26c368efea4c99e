// Runs under the shim, with each of its quirks.
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "weft/harness/cases.h"
#include "weft/ir/interpreter.h"
#include "weft/ir/text.h"
#include "weft/opencl/driver.h"
#include "weft/opencl/queue.h"
#include "weft/testing/device.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

class QuirksTest : public testing::Test {
 protected:
  void TearDown() override { unsetenv("WEFT_SHIM_QUIRK"); }

  static void Set(const char* quirk) { setenv("WEFT_SHIM_QUIRK", quirk, 1); }
  static std::shared_ptr<opencl::Device> DeviceWith(const char* quirk) {
    Set(quirk);
    return opencl::Device::Open(opencl::FindDevice("").value(), {}).value();
  }
  static absl::StatusOr<std::vector<HostTensor>> Run(const std::shared_ptr<opencl::Device>& device,
                                                     const std::string& text,
                                                     const NamedTensors& inputs) {
    WEFT_ASSIGN_OR_RETURN(Session session, StartSession(CompileText(text).value(), device));
    return session.Run(inputs);
  }
};

TEST_F(QuirksTest, TheCasesDoNotNeedExactDivision) {
  const auto device = DeviceWith("inexact");
  for (const std::string name : {"floor_divide", "resize_nearest"}) {
    for (const char* target : {"cpu", "gpu", "adreno", "mali"}) {
      EXPECT_OK(RunCase("testing/cases/inexact_divide/" + name, device, {.compile = {target}}))
          << name << " on " << target;
    }
  }
}

TEST_F(QuirksTest, WhatIsRoundedToAWholeNumberIsComputedExactly) {
  std::vector<double> roots(3000);
  std::iota(roots.begin(), roots.end(), 1);
  const HostTensor x = HostTensor::OfDoubles(DType::kF32, roots);
  ASSERT_OK_AND_ASSIGN(const auto outputs, Run(DeviceWith("inexact"), R"(
    func(%x: f32[n]) {
      %square = mul(%x, %x)
      
      %quotient = div(%square, %x)
      %root = sqrt(%square)
      %one = div(%x, %x)
      %power = pow(%x, %one)
      %a = floor(%quotient)
      %b = floor(%root)
      %c = floor(%power)
      
      %whole = floor(%x)
      %inexact = div(%whole, %x)
      return %a, %b, %c, %inexact
    })",
                                               {{"x", x}}));
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(outputs[i] == x) << i;
  EXPECT_FALSE(outputs[3] == HostTensor::OfDoubles(DType::kF32, std::vector<double>(3000, 1)))
      << "the shim divides exactly";
}

CompileOptions HalfProducts(const std::string& target) {
  return {
      .target = target, .fp16 = true, .tuning = "weft-tuning 1 " + target + "\n*: half_products=1"};
}

TEST_F(QuirksTest, HalfArithmeticIsCloseToFloatsButNotTheSame) {
  const ir::Graph graph = ir::ParseGraph(R"(
    func(%x: f32[n, 32]) {
      %v: f32[32, 64] = const random
      %w: f32[64, 16] = const random
      %a = matmul(%x, %v)
      %y = matmul(%a, %w)
      return %y
    })")
                              .value();
  const NamedTensors inputs = RandomInputs(graph, {{"n", 19}}).value();
  const auto run = [&](const char* quirk, const char* target) {
    const auto device = DeviceWith(quirk);
    return StartSession(Compile(graph, HalfProducts(target)).value(), device)
        .value()
        .Run(inputs)
        .value()[0];
  };
  for (const char* target : {"adreno", "mali"}) {
    const HostTensor halves = run("half", target);
    EXPECT_OK(CompareTensors(halves, ir::Interpret(graph, inputs).value()[0], kHalfTolerance));
    EXPECT_FALSE(halves == run("", target)) << target;
  }
}

TEST_F(QuirksTest, CasesMatchWithHalfArithmetic) {
  const auto device = DeviceWith("half");
  for (const std::string name :
       {"models/mobilenet", "half/rotary_by_matmul", "half/linear_attention_sum"}) {
    EXPECT_OK(RunCase("testing/cases/" + name, device, {.compile = HalfProducts("mali")})) << name;
  }
}

TEST_F(QuirksTest, AnAbortedCommandFailsTheRun) {
  const auto device = DeviceWith("");
  Session session =
      StartSession(CompileText("func(%x: f32[n]) { %y = neg(%x) return %y }").value(), device)
          .value();
  const HostTensor x = HostTensor::OfDoubles(DType::kF32, {1, 2});
  Set("abort");
  EXPECT_THAT(session.Run({{"x", x}}), FailsWith("the driver aborted a command"));
  EXPECT_THAT(session.RunOnDevice({x}), FailsWith("the driver aborted a command"));
  Set("");
  EXPECT_EQ(session.Run({{"x", x}}).value()[0].GetDouble(1), -2);
}

TEST_F(QuirksTest, WithoutLongAModelRunsOrIsRefusedByName) {
  const auto device = DeviceWith("embedded");
  EXPECT_OK(RunCase("testing/cases/edge/concat_odd_channels", device, {.compile = {"mali"}}));
  EXPECT_THAT(Run(device, "func(%x: i64[n]) { %y = neg(%x) return %y }", {}),
              FailsWith("64-bit integers"));
}

TEST_F(QuirksTest, ADeviceThatCannotBeQueriedHidesNoOther) {
  Set("bad_query");
  EXPECT_EQ(opencl::ListDevices().value().size(), 1);
}

TEST_F(QuirksTest, AnOldGpuIsNotTheDefault) {
  Set("old_gpu");
  EXPECT_EQ(opencl::FindDevice("").value().type, opencl::DeviceInfo::Type::kCpu);
  EXPECT_THAT(opencl::Device::Open("0"), FailsWith("OpenCL 1.1"));
}

TEST_F(QuirksTest, ADriverWithoutDevicesIsNotCalledMissing) {
  Set("no_devices");
  EXPECT_THAT(opencl::ListDevices(), FailsWith("POCL_CACHE_DIR"));
}

TEST_F(QuirksTest, ALibraryWithoutPlatformsGivesWayToPixels) {
  Set("no_platforms");
  ASSERT_OK_AND_ASSIGN(
      const opencl::Driver driver,
      opencl::ChooseDriver({"missing.so", "testing/libshim.so", "testing/libpixel.so"}));
  EXPECT_EQ(opencl::QueryList<cl_platform_id>(driver.clGetPlatformIDs).size(), 1);
}

}  // namespace
}  // namespace weft
