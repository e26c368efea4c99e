#include "weft/harness/measure.h"

#include <algorithm>
#include <map>
#include <utility>

#include "weft/runtime/diagnostics.h"
#include "weft/runtime/loaded_program.h"
#include "weft/support/status.h"
#include "weft/tensor/random.h"

namespace weft {

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

absl::StatusOr<NamedTensors> SampleInputs(const Program& program, const Bindings& dims) {
  NamedTensors inputs;
  for (const Program::Port& port : program.inputs) {
    const DType dtype = port.dtype;
    if (port.is_symbol) {
      WEFT_ASSIGN_OR_RETURN(const int64_t value, Evaluate(Expr::Symbol(port.name), dims));
      inputs[port.name] = HostTensor::OfInts(dtype, {value}).Reshaped({});
      continue;
    }
    WEFT_ASSIGN_OR_RETURN(Dims shape, Evaluator(port.shape).Evaluate(dims));
    WEFT_ASSIGN_OR_RETURN(inputs[port.name],
                          RandomTensor(dtype, std::move(shape), &port - program.inputs.data(),
                                       IsFloat(dtype) ? -1 : 1, 1));
  }
  return inputs;
}

absl::StatusOr<Measurement> Measure(Session& session, const Bindings& dims, int runs,
                                    const NamedTensors* given) {
  const Model& model = session.model();
  Measurement result = {dims};
  WEFT_ASSIGN_OR_RETURN(const MemoryUse memory, model.MemoryAt(dims));
  result.arena_bytes = memory.arena_bytes;
  WEFT_ASSIGN_OR_RETURN(const NamedTensors inputs,
                        given != nullptr ? *given : SampleInputs(ProgramOf(model), dims));
  const opencl::Device::Counters before = model.device().counters();
  std::vector<double> times;
  std::map<const StepList::Step*, std::vector<double>> step_times;
  for (int run = 0; run <= runs; ++run) {
    WEFT_RETURN_IF_ERROR(session.ResetState());
    const Stopwatch stopwatch;
    WEFT_RETURN_IF_ERROR(session.Run(inputs).status());
    times.push_back(stopwatch.milliseconds());
    for (const RunStats::Step& step : LastRun(session).steps)
      step_times[step.step].push_back(step.milliseconds);
  }
  const opencl::Device::Counters after = model.device().counters();
  result.first_ms = times[0];
  result.median_ms = Median({times.begin() + (runs > 0 ? 1 : 0), times.end()});
  result.kernel_launches = LastRun(session).kernel_launches;
  result.kernel_builds =
      after.source_builds + after.binary_builds - before.source_builds - before.binary_builds;
  result.device_allocations = after.allocations - before.allocations;
  for (const RunStats::Step& step : LastRun(session).steps)
    result.steps.push_back({step.kernel, step.step->label, Median(step_times[step.step]),
                            step.flops, step.bytes, step.step->nodes});
  if (ProgramOf(model).control) result.arena_bytes = session.memory().arena_bytes;
  return result;
}

}  // namespace weft
