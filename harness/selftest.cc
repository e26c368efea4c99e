#include "weft/harness/selftest.h"

#include <algorithm>
#include <utility>

#include "weft/compiler/pipeline.h"
#include "weft/harness/measure.h"
#include "weft/ir/interpreter.h"
#include "weft/runtime/diagnostics.h"
#include "weft/runtime/loaded_program.h"
#include "weft/support/status.h"
#include "weft/tensor/compare.h"

namespace weft {

namespace {

absl::StatusOr<double> Compare(const std::shared_ptr<const Model>& loaded,
                               const BuiltInModel& model, Tolerance tolerance) {
  WEFT_ASSIGN_OR_RETURN(Session session, CreateSession(loaded, {.poison = true}));
  double worst = 0;
  for (const int64_t n : model.checked_at) {
    WEFT_ASSIGN_OR_RETURN(const NamedTensors inputs, SampleInputs(ProgramOf(*loaded), {{"n", n}}));
    WEFT_ASSIGN_OR_RETURN(const auto expected, ir::Interpret(model.graph, inputs));
    WEFT_ASSIGN_OR_RETURN(const auto actual, Annotate(session.Run(inputs), "at n=", n));
    WEFT_ASSIGN_OR_RETURN(const double error,
                          Annotate(CompareTensors(actual[0], expected[0], tolerance), "at n=", n));
    worst = std::max(worst, error);
  }
  return worst;
}

absl::StatusOr<double> Time(const std::shared_ptr<const Model>& loaded, int64_t n) {
  WEFT_ASSIGN_OR_RETURN(Session session, CreateSession(loaded, {.profile = true}));
  WEFT_ASSIGN_OR_RETURN(const Measurement measurement, Measure(session, {{"n", n}}, /*runs=*/8));
  double milliseconds = 0;
  for (const Measurement::Step& step : measurement.steps) milliseconds += step.median_ms;
  return milliseconds;
}

}  // namespace

ModelResult TestModel(const std::shared_ptr<opencl::Device>& device, const BuiltInModel& model,
                      const CompileOptions& options) {
  ModelResult result;
  result.error = [&]() -> absl::StatusOr<double> {
    WEFT_ASSIGN_OR_RETURN(Program program, Compile(model.graph, options));
    WEFT_ASSIGN_OR_RETURN(const auto loaded, LoadedProgram::Load(device, std::move(program)));
    WEFT_ASSIGN_OR_RETURN(const double error,
                          Compare(loaded, model, options.fp16 ? kHalfTolerance : Tolerance()));
    if (model.timed_at > 0) {
      WEFT_ASSIGN_OR_RETURN(result.milliseconds,
                            Annotate(Time(loaded, model.timed_at), "at n=", model.timed_at));
    }
    return error;
  }();
  return result;
}

}  // namespace weft
