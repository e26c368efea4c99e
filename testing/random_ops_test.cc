// ONNX's random ops, on the device.
#include <cmath>
#include <set>

#include "weft/importer/importer.h"
#include "weft/runtime/loaded_program.h"
#include "weft/testing/device.h"
#include "weft/testing/onnx_model.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using Attributes = std::map<std::string, OnnxModel::Attribute>;

constexpr int kCount = 40000;

struct Distribution {
  const char* op;
  Attributes attributes;
  double mean;
  double variance;
};

std::shared_ptr<const Model> Load(const std::string& op, const Attributes& attributes) {
  std::vector<std::string> operands;
  if (!attributes.contains("shape")) operands = {"x"};
  const OnnxModel model = OnnxModel()
                              .Input("x", DType::kF32, {"n", "4"})
                              .Node(op, operands, "y", attributes)
                              .Output("y");
  return LoadedProgram::Load(TestDevice(),
                             Compile(ImportOnnx(model.bytes()).value(), {"cpu"}).value())
      .value();
}

std::vector<double> Draw(Session& session) {
  const HostTensor x = HostTensor::OfDoubles(DType::kF32, std::vector(kCount, 0.25));
  return session.Run({{"x", x.Reshaped({kCount / 4, 4})}}).value()[0].ToDoubles();
}

TEST(RandomOpsTest, HaveTheirStatisticsAndAreIndependentBetweenRuns) {
  for (Distribution d :
       std::vector<Distribution>{{"RandomNormalLike", {{"mean", 3.0F}, {"scale", 2.0F}}, 3, 4},
                                 {"RandomNormal", {{"shape", Dims{kCount}}}, 0, 1},
                                 {"RandomUniformLike", {{"low", 2.0F}, {"high", 8.0F}}, 5, 3},
                                 {"RandomUniform", {{"shape", Dims{kCount}}}, 0.5, 1.0 / 12},
                                 {"Bernoulli", {}, 0.25, 0.1875},
                                 {"Multinomial", {{"sample_size", 4}}, 1.5, 1.25}}) {
    d.attributes["seed"] = 1.0F;
    Session session = Session::Create(Load(d.op, d.attributes)).value();
    const std::vector<double> first = Draw(session);
    const std::vector<double> second = Draw(session);
    ASSERT_EQ(first.size(), kCount);
    double mean = 0, variance = 0, covariance = 0;
    for (int i = 0; i < kCount; ++i) {
      mean += first[i] / kCount;
      variance += (first[i] - d.mean) * (first[i] - d.mean) / kCount;
      covariance += (first[i] - d.mean) * (second[i] - d.mean) / kCount;
    }
    EXPECT_NEAR(mean, d.mean, 0.02 * std::sqrt(d.variance)) << d.op;
    EXPECT_NEAR(variance, d.variance, 0.03 * d.variance) << d.op;
    EXPECT_NEAR(covariance, 0, 0.02 * d.variance) << d.op;
  }
}

TEST(RandomOpsTest, OnlyASeedRepeatsThem) {
  const auto different = [](const Attributes& attributes) {
    std::set<std::vector<double>> draws;
    for (int load = 0; load < 2; ++load) {
      const auto model = Load("RandomUniformLike", attributes);
      for (int i = 0; i < 2; ++i) {
        Session session = Session::Create(model).value();
        draws.insert(Draw(session));
      }
    }
    return draws.size();
  };
  EXPECT_EQ(different({}), 4);
  EXPECT_EQ(different({{"seed", 0.0F}}), 1);
}

}  // namespace
}  // namespace weft
