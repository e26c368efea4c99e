#include "weft/api/measure.h"

#include <algorithm>
#include <utility>

#include "weft/support/status.h"
#include "weft/tensor/random.h"

namespace weft {
namespace {

absl::StatusOr<Measurement::Step> DescribeStep(const Program& program, const Program::Step& step,
                                               const Bindings& dims) {
  Measurement::Step result = {program.kernels[step.kernel].name, step.label};
  WEFT_ASSIGN_OR_RETURN(result.flops, Evaluate(step.flops, dims));
  Expr bytes = 0;
  for (const int tensor : step.tensors) bytes = bytes + program.tensors[tensor].size;
  WEFT_ASSIGN_OR_RETURN(result.bytes, Evaluate(bytes, dims));
  return result;
}

}  // namespace

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

absl::StatusOr<NamedTensors> SampleInputs(const Program& program, const Bindings& dims) {
  NamedTensors inputs;
  for (const Program::Port& port : program.inputs) {
    const DType dtype = program.tensors[port.tensor].dtype;
    if (port.is_symbol) {
      WEFT_ASSIGN_OR_RETURN(const int64_t value, Evaluate(Expr::Symbol(port.name), dims));
      inputs[port.name] = HostTensor::OfInts(dtype, {value}).Reshaped({});
      continue;
    }
    WEFT_ASSIGN_OR_RETURN(Dims shape, Evaluator(port.shape).Evaluate(dims));
    WEFT_ASSIGN_OR_RETURN(inputs[port.name], RandomTensor(dtype, std::move(shape), port.tensor,
                                                          IsFloat(dtype) ? -1 : 1, 1));
  }
  return inputs;
}

absl::StatusOr<Measurement> Measure(Session& session, const Bindings& dims, int runs) {
  const Model& model = session.model();
  Measurement result = {dims};
  WEFT_ASSIGN_OR_RETURN(const MemoryUse memory, model.MemoryAt(dims));
  result.arena_bytes = memory.arena_bytes;
  WEFT_ASSIGN_OR_RETURN(const NamedTensors inputs, SampleInputs(model.program(), dims));
  const opencl::Device::Counters before = model.device().counters();
  std::vector<double> times;
  std::vector<std::vector<double>> step_times;
  for (int run = 0; run <= runs; ++run) {
    const Stopwatch stopwatch;
    WEFT_RETURN_IF_ERROR(session.Run(inputs).status());
    times.push_back(stopwatch.milliseconds());
    const std::vector<double>& steps = session.last_run().step_milliseconds;
    step_times.resize(steps.size());
    for (size_t i = 0; i < steps.size(); ++i) step_times[i].push_back(steps[i]);
  }
  const opencl::Device::Counters after = model.device().counters();
  result.first_ms = times[0];
  result.median_ms = Median({times.begin() + (runs > 0 ? 1 : 0), times.end()});
  result.kernel_launches = session.last_run().kernel_launches;
  result.kernel_builds =
      after.source_builds + after.binary_builds - before.source_builds - before.binary_builds;
  result.device_allocations = after.allocations - before.allocations;
  const Program& ran = model.At(dims).program();
  for (size_t i = 0; i < step_times.size(); ++i) {
    if (step_times[i].back() == 0) continue;  // It has no work at these dims.
    WEFT_ASSIGN_OR_RETURN(result.steps.emplace_back(), DescribeStep(ran, ran.steps[i], dims));
    result.steps.back().median_ms = Median(step_times[i]);
  }
  return result;
}

}  // namespace weft
