#include "weft/tracer/control.h"

#include <algorithm>
#include <optional>

#include "weft/ir/control.h"
#include "weft/tracer/operation.h"

namespace weft::tracer {
namespace {

using Tensors = std::vector<Tensor>;
using Test = std::function<Results(const Tensors&)>;
using Step = std::function<Results(const SymInt&, const Tensors&)>;

// Beyond any loop that ends, and small enough for arithmetic on the limit not to overflow.
constexpr int64_t kMostTrips = int64_t{1} << 48;

// `condition` as a scalar.
ir::Value ToScalar(ir::Value condition) {
  ir::Builder& builder = condition.builder();
  if (IsFloat(condition.dtype())) {
    return builder.Fail(
        Invalid("the condition is ", Name(condition.dtype()), ", not a bool or an integer"));
  }
  builder.Require(Eq(Product(condition.shape()), 1), "the condition must have one element");
  return ir::Reshape(condition, {});
}

// 1 or 0. Unless that follows from dims, a run waits for the device here.
Expr ReadCondition(ir::Value condition) {
  const std::vector<Expr> read = ir::ReadValues(ir::Cast(ToScalar(condition), DType::kBool));
  return read.empty() ? 0 : read[0];
}

absl::Status CheckState(const Tensors& before, const Tensors& after) {
  if (before.size() != after.size())
    return Invalid("the state has ", before.size(), " tensors, but the body gives ", after.size());
  for (size_t i = 0; i < before.size(); ++i) {
    if (before[i].dtype() == after[i].dtype() && before[i].rank() == after[i].rank()) continue;
    return Invalid("tensor ", i, " of the state changes from ", Name(before[i].dtype()),
                   " of rank ", before[i].rank(), " to ", Name(after[i].dtype()), " of rank ",
                   after[i].rank(), ", but a dtype and a rank must be fixed");
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> HoldsNow(const char* op, const Operand& condition) {
  const Tensor scalar = Record(op, condition, [](Recorder&, ir::Value x) { return ToScalar(x); });
  WEFT_ASSIGN_OR_RETURN(const HostTensor value, scalar.Read());
  return value.GetInt(0) != 0;
}

Results LoopNow(const SymInt& limit, Tensors state, const Test& condition, const Step& body,
                Site site) {
  const std::string origin = ToString(site) + ": While";
  const auto check_made = [](const Tensors& tensors) {
    absl::Status status;
    for (const Tensor& tensor : tensors) status.Update(Recorder::DataOf(tensor).status());
    return status;
  };
  WEFT_RETURN_IF_ERROR(check_made(state));
  WEFT_RETURN_IF_ERROR(Annotate(Recorder::CheckValid(limit), origin));
  for (int64_t trip = 0;; ++trip) {
    WEFT_ASSIGN_OR_RETURN(const Tensors test, condition(state));
    WEFT_ASSIGN_OR_RETURN(const bool again, HoldsNow("While", {test[0], site}));
    if (!again || trip >= limit.value()) return state;
    WEFT_ASSIGN_OR_RETURN(Tensors next, body(trip, state));
    WEFT_RETURN_IF_ERROR(check_made(next));
    WEFT_RETURN_IF_ERROR(Annotate(CheckState(state, next), origin));
    state = std::move(next);
  }
}

// Records the parts of one If or While. The IR would put off an error in a body until that runs,
// but here it may come from this call's sizes alone, and so fails the call.
class Parts {
 public:
  explicit Parts(Recorder& recorder) : recorder_(recorder), origin_(recorder.builder().origin()) {}

  // The results of `call`, as values of the current builder. Empty after an error.
  Values Call(absl::FunctionRef<Results()> call) {
    if (!recorder_.status().ok()) return {};
    const Results results = call();
    recorder_.Fail(results.status());
    if (!recorder_.status().ok()) return {};
    recorder_.builder().set_origin(origin_);
    Values values;
    for (const Tensor& tensor : *results) values.push_back(recorder_.Use(tensor));
    return values;
  }

  Expr Holds(const Test& condition, const Tensors& state) {
    const Values test = Call([&] { return condition(state); });
    return test.empty() ? 0 : ReadCondition(test[0]);
  }

  void Within(ir::Builder& body, absl::FunctionRef<void()> record) {
    if (body.ok()) {
      recorder_.Within(body, record);
      recorder_.Fail(body.status());
    }
    if (!recorder_.status().ok()) body.Fail(absl::AbortedError("the call has failed"));
  }

 private:
  Recorder& recorder_;
  std::string origin_;
};

Tensors Wrap(Recorder& recorder, const Values& values) {
  Tensors tensors;
  for (const ir::Value value : values) tensors.push_back(recorder.Wrap(value));
  return tensors;
}

// Opens a control op. It is not written with RecordMany, since an error in a body has its own site.
absl::Status Begin(Recorder& recorder, Site site, const char* op) {
  recorder.builder().set_origin(absl::StrCat(ToString(site), ": ", op));
  return recorder.status();
}

Results End(Recorder& recorder, const Values& results) {
  WEFT_RETURN_IF_ERROR(recorder.status());
  WEFT_RETURN_IF_ERROR(recorder.VerifyChecks());
  return Wrap(recorder, results);
}

Results RecordBranch(Recorder& recorder, const Operand& condition, absl::FunctionRef<Results()> yes,
                     absl::FunctionRef<Results()> no) {
  WEFT_RETURN_IF_ERROR(Begin(recorder, condition.site, "If"));
  const bool is_real = std::holds_alternative<double>(condition.value);
  const Expr taken =
      ReadCondition(ToValue(recorder, condition, is_real ? DType::kF64 : DType::kI64));
  WEFT_RETURN_IF_ERROR(recorder.builder().status());
  Parts parts(recorder);
  const auto record = [&](ir::Builder& body, absl::FunctionRef<Results()> branch) {
    Values values;
    parts.Within(body, [&] { values = parts.Call(branch); });
    return values;
  };
  return End(recorder,
             ir::If(
                 recorder.builder(), taken, [&](ir::Builder& body) { return record(body, yes); },
                 [&](ir::Builder& body) { return record(body, no); }));
}

Results RecordLoop(Recorder& recorder, const SymInt& limit, const Tensors& initial,
                   const Test& condition, const Step& step, Site site) {
  WEFT_RETURN_IF_ERROR(Begin(recorder, site, "While"));
  Parts parts(recorder);
  const Values start = parts.Call([&] { return initial; });
  // The IR tests after each trip, so the first test goes into the limit.
  const Expr starts = parts.Holds(condition, initial);
  const Expr trips = starts * Min(Max(recorder.ExprOf(limit), 0), kMostTrips);
  WEFT_RETURN_IF_ERROR(recorder.status());
  const auto make_trip = [&](ir::Builder& body, const Expr& number, const Values& carried) {
    ir::Trip trip;
    parts.Within(body, [&] {
      Results next = Tensors();
      trip.carried = parts.Call(
          [&] { return next = step(recorder.Integer(number), Wrap(recorder, carried)); });
      if (!recorder.status().ok() || !body.ok()) return;
      recorder.Fail(Annotate(CheckState(initial, *next), body.origin()));
      trip.again = parts.Holds(condition, *next);
    });
    return trip;
  };
  return End(recorder, ir::While(recorder.builder(), trips, start, make_trip));
}

Tensors OrFailed(Results results, size_t count) {
  if (results.ok()) return *std::move(results);
  if (Recorder* recorder = Recorder::Current()) recorder->Fail(results.status());
  return Tensors(count, Recorder::Failed(results.status()));
}

}  // namespace

Tensors Branch(const Operand& condition, const std::function<Results()>& yes,
               const std::function<Results()>& no, size_t least) {
  std::optional<size_t> count;
  const auto counted = [&](const std::function<Results()>& branch) {
    Results results = branch();
    count = std::max(count.value_or(least), results.ok() ? results->size() : 0);
    return results;
  };
  const auto run = [&]() -> Results {
    if (Recorder* recorder = Recorder::Current()) {
      Results results = RecordBranch(
          *recorder, condition, [&] { return counted(yes); }, [&] { return counted(no); });
      recorder->Fail(results.status());
      return results;
    }
    WEFT_ASSIGN_OR_RETURN(const bool taken, HoldsNow("If", condition));
    return counted(taken ? yes : no);
  };
  Results results = run();
  // The caller will index a list of results, whose length only a branch knows.
  if (!count && least == 0) counted(yes).IgnoreError();
  return OrFailed(std::move(results), count.value_or(least));
}

Tensors Loop(const SymInt& limit, const Tensors& initial, const Test& condition, const Step& body,
             Site site) {
  Recorder* recorder = Recorder::Current();
  return OrFailed(recorder != nullptr ? RecordLoop(*recorder, limit, initial, condition, body, site)
                                      : LoopNow(limit, initial, condition, body, site),
                  initial.size());
}

}  // namespace weft::tracer
