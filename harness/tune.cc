#include "weft/harness/tune.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/str_format.h"
#include "weft/harness/measure.h"
#include "weft/runtime/diagnostics.h"
#include "weft/runtime/loaded_program.h"
#include "weft/support/status.h"
#include "weft/tensor/compare.h"

namespace weft {
namespace {

constexpr int kRounds = 5;
// Differences below these are noise.
constexpr double kGain = 0.96;
constexpr double kLoss = 1.04;

// For each tuning key, the time of a trial over the untuned time, at each shape where it runs. The
// empty key is the whole model.
using Ratios = std::map<std::string, std::vector<double>>;

double GeometricMean(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += std::log(value);
  return values.empty() ? 1 : std::exp(sum / static_cast<double>(values.size()));
}

std::map<std::string, double> LastTimes(const Session& session) {
  std::map<std::string, double> times;
  for (const RunStats::Step& step : LastRun(session).steps) {
    times[step.step->tuning_key] += step.milliseconds;
    times[""] += step.milliseconds;
  }
  return times;
}

absl::StatusOr<Ratios> Compare(Session& trial, Session& untuned,
                               const std::vector<Bindings>& shapes, Tolerance tolerance) {
  Ratios ratios;
  for (const Bindings& dims : shapes) {
    WEFT_ASSIGN_OR_RETURN(const NamedTensors inputs,
                          SampleInputs(ProgramOf(untuned.model()), dims));
    Ratios rounds;
    for (int round = 0; round < kRounds; ++round) {
      WEFT_ASSIGN_OR_RETURN(const std::vector<HostTensor> expected, untuned.Run(inputs));
      WEFT_ASSIGN_OR_RETURN(const std::vector<HostTensor> actual, trial.Run(inputs));
      for (size_t i = 0; i < actual.size() && round == 0; ++i)
        WEFT_RETURN_IF_ERROR(CompareTensors(actual[i], expected[i], tolerance).status());
      std::map<std::string, double> before = LastTimes(untuned);
      for (const auto& [key, time] : LastTimes(trial)) {
        if (time > 0 && before[key] > 0) rounds[key].push_back(time / before[key]);
      }
    }
    for (auto& [key, values] : rounds) ratios[key].push_back(Median(std::move(values)));
  }
  return ratios;
}

}  // namespace

absl::StatusOr<TuneResult> Tune(const ir::Graph& graph, CompileOptions compile,
                                const opencl::DeviceInfo& device, const TuneOptions& options) {
  const Stopwatch clock;
  // Trials are not worth a place in the cache of binaries.
  WEFT_ASSIGN_OR_RETURN(const auto opened, opencl::Device::Open(device, {}));
  WEFT_ASSIGN_OR_RETURN(const Profile profile, ProfileFor(compile));
  const auto load = [&](const Tuning& tuning) -> absl::StatusOr<std::shared_ptr<const Model>> {
    compile.tuning = ToString(tuning);
    WEFT_ASSIGN_OR_RETURN(Program program, Compile(graph, compile));
    for (const Bindings& dims : options.shapes) WEFT_RETURN_IF_ERROR(CheckDims(program, dims));
    return LoadedProgram::Load(opened, std::move(program));
  };
  WEFT_ASSIGN_OR_RETURN(const auto untuned_model, load({profile.name}));
  double trial_seconds = clock.milliseconds() / 1e3;
  const auto run_trial = [&](const Tuning& tuning) -> absl::StatusOr<Ratios> {
    WEFT_ASSIGN_OR_RETURN(auto model, load(tuning));
    WEFT_ASSIGN_OR_RETURN(Session trial, CreateSession(std::move(model), {.profile = true}));
    // A new session, so that its random ops draw what the trial's do.
    WEFT_ASSIGN_OR_RETURN(Session untuned, CreateSession(untuned_model, {.profile = true}));
    return Compare(trial, untuned, options.shapes, compile.fp16 ? kHalfTolerance : Tolerance());
  };

  TuneResult result = {{profile.name}, 0, std::vector<double>(options.shapes.size(), 1)};
  std::map<std::string, double> best;
  const std::vector<Tuning::Settings> candidates = TuningCandidates(profile);
  for (const Tuning::Settings& candidate : candidates) {
    if (clock.milliseconds() / 1e3 + 2 * trial_seconds > options.seconds) break;
    const Stopwatch trial;
    const auto ratios = run_trial({profile.name, {{Tuning::kEveryKernel, candidate}}});
    trial_seconds = std::max(trial_seconds, trial.milliseconds() / 1e3);
    int gains = 0;
    for (const auto& [key, values] : ratios.value_or(Ratios())) {
      const double mean = GeometricMean(values);
      if (key.empty() || mean > kGain * best.try_emplace(key, 1).first->second ||
          std::ranges::max(values) > kLoss)
        continue;
      best[key] = mean;
      result.tuning.kernels[key] = candidate;
      ++gains;
    }
    ++result.trials;
    if (!options.report) continue;
    options.report(
        absl::StrFormat("trial %d of %d, at %.0f s (%s): %s", result.trials, candidates.size(),
                        clock.milliseconds() / 1e3, ToString(candidate),
                        ratios.ok() ? absl::StrCat(gains, " kernels are faster")
                                    : absl::StrCat("passed over: ", ratios.status().message())));
  }
  if (result.tuning.kernels.empty()) return result;

  // A gain that was luck does not repeat.
  WEFT_ASSIGN_OR_RETURN(Ratios confirmed, run_trial(result.tuning));
  const bool faster =
      GeometricMean(confirmed[""]) < 1 && confirmed[""].size() == options.shapes.size();
  if (faster) result.time_ratios = confirmed[""];
  std::erase_if(result.tuning.kernels, [&](const auto& entry) {
    return !faster || GeometricMean(confirmed[entry.first]) >= 1;
  });
  return result;
}

}  // namespace weft
