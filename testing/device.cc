#include "weft/testing/device.h"

#include <cstdlib>
#include <iostream>
#include <utility>

#include "weft/ir/interpreter.h"
#include "weft/ir/text.h"
#include "weft/support/status.h"
#include "weft/tensor/compare.h"
#include "weft/tensor/random.h"

namespace weft {

std::shared_ptr<opencl::Device> TestDevice() {
  static const auto* const kDevice = [] {
    // Bazel's sandbox hides the home folder, where PoCL wants to write.
    if (const char* folder = std::getenv("TEST_TMPDIR"))
      setenv("POCL_CACHE_DIR", folder, /*replace=*/0);
    const absl::StatusOr<opencl::DeviceInfo> info = opencl::FindDevice("");
    const auto device = info.ok() ? opencl::Device::Open(*info, "") : info.status();
    if (!device.ok()) {
      std::cerr << device.status() << "\n";
      std::exit(1);
    }
    return new std::shared_ptr(*device);
  }();
  return *kDevice;
}

absl::StatusOr<Program> CompileText(const std::string& text, const std::string& target) {
  WEFT_ASSIGN_OR_RETURN(const ir::Graph graph, ir::ParseGraph(text));
  WEFT_ASSIGN_OR_RETURN(const Profile profile, BuiltInProfile(target));
  return Compile(graph, {profile});
}

absl::StatusOr<Session> StartSession(Program program, std::shared_ptr<opencl::Device> device) {
  WEFT_ASSIGN_OR_RETURN(std::shared_ptr<const Model> model,
                        Model::Load(std::move(device), std::move(program)));
  return Session::Create(std::move(model), {.poison = true});
}

absl::StatusOr<NamedTensors> RandomInputs(const ir::Graph& graph, const Bindings& dims) {
  NamedTensors inputs;
  for (const auto& [name, type, node, is_symbol] : graph.inputs()) {
    if (is_symbol) {
      inputs[name] = HostTensor::OfInts(DType::kI64, {dims.at(name)}).Reshaped({});
      continue;
    }
    WEFT_ASSIGN_OR_RETURN(Dims shape, Evaluator(type.shape).Evaluate(dims));
    const double most = IsInteger(type.dtype) ? 3 : 1;
    const double least = IsFloat(type.dtype) || KindOf(type.dtype) == 'i' ? -most : 0;
    WEFT_ASSIGN_OR_RETURN(inputs[name],
                          RandomTensor(type.dtype, std::move(shape), 1000 + node, least, most));
  }
  return inputs;
}

absl::Status MatchesInterpreter(const ir::Graph& graph, const CompileOptions& options,
                                const std::vector<Bindings>& shapes) {
  WEFT_ASSIGN_OR_RETURN(Program program, Compile(graph, options));
  WEFT_ASSIGN_OR_RETURN(Session session, StartSession(std::move(program)));
  for (const Bindings& dims : shapes) {
    WEFT_ASSIGN_OR_RETURN(const NamedTensors inputs, RandomInputs(graph, dims));
    WEFT_ASSIGN_OR_RETURN(const auto expected, Annotate(ir::Interpret(graph, inputs),
                                                        "the interpreter at ", ToString(dims)));
    WEFT_ASSIGN_OR_RETURN(const auto actual,
                          Annotate(session.Run(inputs), "the device at ", ToString(dims)));
    for (size_t i = 0; i < actual.size(); ++i) {
      WEFT_RETURN_IF_ERROR(Annotate(
          CompareTensors(actual[i], expected[i], options.fp16 ? kHalfTolerance : Tolerance())
              .status(),
          graph.outputs()[i].name, " at ", ToString(dims)));
    }
  }
  return absl::OkStatus();
}

}  // namespace weft
