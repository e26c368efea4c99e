#include "weft/tracer/function.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

#include "absl/strings/str_join.h"
#include "weft/support/notice.h"
#include "weft/tracer/fingerprint.h"
#include "weft/tracer/recorder.h"
#include "weft/tracer/trace_cache.h"

namespace weft::tracer {
namespace {

using TracePtr = std::shared_ptr<const Trace>;

// One for each tensor and integer.
absl::StatusOr<std::vector<Backend::Data>> InputsOf(const Arguments& arguments) {
  std::vector<Backend::Data> inputs;
  inputs.reserve(arguments.size());
  for (const Argument& argument : arguments) {
    if (const Tensor* tensor = std::get_if<Tensor>(&argument.value)) {
      WEFT_ASSIGN_OR_RETURN(inputs.emplace_back(), Recorder::DataOf(*tensor));
    } else if (const SymInt* whole = std::get_if<SymInt>(&argument.value)) {
      WEFT_RETURN_IF_ERROR(Recorder::CheckValid(*whole));
      inputs.push_back(Backend::OnHost(
          HostTensor::OfInts(DType::kI64, {Recorder::ValueOf(*whole)}).Reshaped({})));
    }
  }
  return inputs;
}

Results Run(const Trace& trace, absl::Span<const Backend::Data> inputs) {
  WEFT_ASSIGN_OR_RETURN(std::vector<Backend::Data> outputs, trace.executable->Run(inputs));
  return std::vector<Tensor>(std::make_move_iterator(outputs.begin()),
                             std::make_move_iterator(outputs.end()));
}

// Stands for an argument that is long gone.
class NoElements : public Backend::Elements {
 public:
  NoElements(DType dtype, Dims dims) : dtype_(dtype), dims_(std::move(dims)) {}
  DType dtype() const override { return dtype_; }
  const Dims& dims() const override { return dims_; }
  absl::StatusOr<HostTensor> Read() const override { return Invalid("the tensor has no elements"); }

 private:
  DType dtype_;
  Dims dims_;
};

Arguments WithoutElements(Arguments arguments) {
  for (Argument& argument : arguments) {
    if (Tensor* tensor = std::get_if<Tensor>(&argument.value))
      *tensor = Tensor(std::make_shared<NoElements>(tensor->dtype(), Recorder::DimsOf(*tensor)));
  }
  return arguments;
}

class CachedFunction : public Function {
 public:
  CachedFunction(std::shared_ptr<const Backend> backend, Body body, JitOptions options)
      : backend_(std::move(backend)),
        body_(std::move(body)),
        options_(std::move(options)),
        cache_(std::max(options_.capacity, 1)),
        promotions_(std::max(options_.capacity, 1)) {}

  Results Call(const Arguments& arguments) override {
    if (Recorder* outer = Recorder::Current()) {
      Results results = body_(arguments);
      outer->Fail(results.status());
      return results;
    }
    WEFT_ASSIGN_OR_RETURN(std::vector<Backend::Data> inputs, InputsOf(arguments));
    if (const TracePtr trace = cache_.Find(Description(arguments))) {
      ++hits_;
      return Run(*trace, inputs);
    }
    WEFT_ASSIGN_OR_RETURN(const TracePtr last, Record(arguments, options_.strict, inputs));
    return Run(*last, inputs);
  }

  absl::StatusOr<std::shared_ptr<const ir::Graph>> GraphFor(const Arguments& arguments) override {
    WEFT_ASSIGN_OR_RETURN(std::vector<Backend::Data> inputs, InputsOf(arguments));
    TracePtr trace = cache_.Find(Description(arguments));
    if (trace == nullptr) {
      WEFT_ASSIGN_OR_RETURN(trace, Record(arguments, /*strict=*/true, inputs));
    }
    return std::shared_ptr<const ir::Graph>(trace, &trace->graph);
  }

  JitStats stats() const override {
    const std::lock_guard lock(mutex_);
    JitStats stats = stats_;
    stats.hits = hits_;
    return stats;
  }

 private:
  // What a call that missed is traced for.
  struct Miss {
    Description call;
    std::vector<Size> sizes;
    std::vector<bool> dynamic;
    std::vector<std::string> promoted;
    bool has_traced = false;  // One of its pieces is new.
  };

  // Runs the body, and any pieces before its last. Returns that one, and sets its `inputs`.
  absl::StatusOr<TracePtr> Record(const Arguments& arguments, bool strict,
                                  std::vector<Backend::Data>& inputs) {
    Miss miss = {Description(arguments)};
    WEFT_ASSIGN_OR_RETURN(miss.sizes, SizesOf(options_, arguments));
    {
      const std::lock_guard lock(mutex_);
      miss.dynamic = promotions_.Observe(miss.call, miss.sizes, miss.promoted);
    }
    std::optional<Recorder> recorder;
    recorder.emplace(
        [&](Piece piece, Site site) -> absl::StatusOr<std::vector<Backend::Data>> {
          if (strict) {
            return absl::FailedPreconditionError(
                ToString(site) + ": reading a tensor breaks the graph, which must be whole here");
          }
          {
            const std::lock_guard lock(mutex_);
            ++stats_.breaks;
          }
          if (piece.graph.outputs().empty()) return std::vector<Backend::Data>();
          WEFT_ASSIGN_OR_RETURN(const TracePtr trace,
                                Obtain({std::move(piece.graph)}, piece.guards, arguments, miss,
                                       [&] { return "a new piece up to " + ToString(site); }));
          return trace->executable->Run(piece.inputs);
        },
        &constants_);
    WEFT_ASSIGN_OR_RETURN(const Arguments symbolic, Declare(*recorder, arguments, miss));
    const Results results = body_(symbolic);
    recorder->Fail(results.status());
    WEFT_ASSIGN_OR_RETURN(Piece piece, recorder->Finish(results.value_or(std::vector<Tensor>())));
    if (piece.graph.outputs().empty()) return Invalid("the function returns no tensor");

    Trace trace = {std::move(piece.graph)};
    const bool whole = !recorder->has_broken();
    recorder.reset();
    // A function that breaks comes here on every call, and a fingerprint reads all the weights.
    std::optional<Fingerprint> fingerprint;
    if (whole) {
      fingerprint.emplace(trace.graph);
      trace.guard.emplace(miss.call, miss.sizes, miss.dynamic, piece.guards);
      Bindings values;
      for (size_t i = 0; i < miss.sizes.size(); ++i)
        values[miss.sizes[i].symbol] = miss.call.sizes[i];
      trace.recording = {WithoutElements(arguments), miss.dynamic, values, fingerprint->At(values)};
    }
    WEFT_RETURN_IF_ERROR(CheckCaptures(fingerprint));
    inputs = std::move(piece.inputs);
    return Obtain(std::move(trace), piece.guards, arguments, miss, [&]() -> std::string {
      if (!whole) return "a new piece after the last break";
      const TracePtr nearest = cache_.Nearest(miss.call);
      return nearest != nullptr ? nearest->guard->Explain(options_, arguments) : "the first call";
    });
  }

  // The graph that the body gives now for an earlier call.
  absl::StatusOr<ir::Graph> Replay(const Recording& earlier) const {
    Miss miss = {Description(earlier.arguments), {}, earlier.dynamic};
    WEFT_ASSIGN_OR_RETURN(miss.sizes, SizesOf(options_, earlier.arguments));
    Recorder recorder([](const Piece&, Site) { return Invalid("the graph breaks"); }, &constants_);
    WEFT_ASSIGN_OR_RETURN(const Arguments symbolic, Declare(recorder, earlier.arguments, miss));
    WEFT_ASSIGN_OR_RETURN(const std::vector<Tensor> results, body_(symbolic));
    WEFT_ASSIGN_OR_RETURN(Piece piece, recorder.Finish(results));
    return std::move(piece.graph);
  }

  // A trace holds the captured values of its time. If the body would no longer give one that is
  // kept, `fresh` would disagree with it. Mostly `fresh` itself shows that it would.
  absl::Status CheckCaptures(const std::optional<Fingerprint>& fresh) const {
    for (const TracePtr& trace : cache_.Whole()) {
      const Recording& earlier = trace->recording;
      if (fresh && fresh->At(earlier.values) == earlier.hash) continue;
      const absl::StatusOr<ir::Graph> again = Replay(earlier);
      if (again.ok() && Fingerprint(*again).At(earlier.values) == earlier.hash) continue;
      return absl::FailedPreconditionError(
          "a value that the function captures has changed since it was first traced; pass that "
          "value as an argument, or call weft::Jit again");
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Arguments> Declare(Recorder& recorder, Arguments arguments,
                                    const Miss& miss) const {
    size_t next = 0;
    for (Argument& argument : arguments) {
      const std::string name = InputName(options_, argument);
      if (Tensor* tensor = std::get_if<Tensor>(&argument.value)) {
        ir::Shape shape;
        for (int axis = 0; axis < tensor->rank(); ++axis, ++next) {
          shape.push_back(miss.dynamic[next] ? Expr::Symbol(miss.sizes[next].symbol)
                                             : miss.call.sizes[next]);
        }
        *tensor = recorder.AddTensor(name, *Recorder::DataOf(*tensor), shape);
      } else if (SymInt* whole = std::get_if<SymInt>(&argument.value)) {
        // A static one is an input too, so that a saved trace checks it.
        *whole = recorder.AddInteger(name, miss.call.sizes[next]);
        if (!miss.dynamic[next++]) *whole = whole->value();
      }
    }
    for (const auto& [label, symbol, mark, is_plain] : miss.sizes) {
      if (!mark || !mark->dynamic) continue;
      const auto outside = [&, &label = label](const char* side, int64_t bound) {
        return absl::StrCat(label, " is ", side, " its marked bound of ", bound);
      };
      if (mark->min != kInt64Min)
        recorder.Guard(Ge(Expr::Symbol(symbol), mark->min), outside("below", mark->min));
      if (mark->max != kInt64Max)
        recorder.Guard(Le(Expr::Symbol(symbol), mark->max), outside("above", mark->max));
    }
    WEFT_RETURN_IF_ERROR(recorder.status());
    WEFT_RETURN_IF_ERROR(recorder.VerifyChecks());
    return arguments;
  }

  // The cached equal of `trace`, or else `trace`, compiled.
  absl::StatusOr<TracePtr> Obtain(Trace trace, const std::vector<Check>& guards,
                                  const Arguments& arguments, Miss& miss,
                                  absl::FunctionRef<std::string()> explain) {
    const auto find = [&] {
      return trace.guard ? cache_.Find(miss.call) : cache_.FindPiece(trace.graph);
    };
    if (TracePtr known = find()) return known;
    std::unique_lock compiling(compile_mutex_);
    if (TracePtr known = find()) return known;  // Another thread has just made it.
    const std::string reason =
        miss.promoted.empty() ? explain() : absl::StrJoin(miss.promoted, "; ");
    WEFT_ASSIGN_OR_RETURN(trace.executable, backend_->Compile(trace.graph));
    const std::vector<Cause> causes = Blame(trace, guards, arguments, miss, reason);
    TracePtr made = std::make_shared<Trace>(std::move(trace));
    const bool evicted = cache_.Insert(made);
    compiling.unlock();
    std::string notice;
    {
      const std::lock_guard lock(mutex_);
      ++stats_.traces;
      stats_.last_reason = reason;
      if (stats_.evictions == 0) churn_.Count(causes);
      if (evicted && stats_.evictions++ == 0)
        notice = churn_.Notice(stats_.traces, std::max(options_.capacity, 1));
    }
    if (options_.on_trace) options_.on_trace(reason);
    if (!notice.empty()) Notify(options_.on_notice, notice);
    return made;
  }

  // Why `trace`, which is not in the cache yet, is needed. The caller holds `compile_mutex_`.
  std::vector<Cause> Blame(const Trace& trace, const std::vector<Check>& guards,
                           const Arguments& arguments, Miss& miss, const std::string& reason) {
    if (trace.guard) {
      const TracePtr nearest = cache_.Nearest(miss.call);
      return nearest != nullptr ? nearest->guard->Blame(options_, arguments) : std::vector<Cause>();
    }
    // Pieces are found by their graphs, so a guard is made only to explain the next one.
    const std::optional<Guard> last =
        std::exchange(last_piece_, Guard(miss.call, miss.sizes, miss.dynamic, guards));
    if (std::exchange(miss.has_traced, true) || !last) return {};
    std::vector<Cause> causes = last->Blame(options_, arguments);
    if (causes.empty() && miss.promoted.empty())
      causes.push_back({Cause::Kind::kPiece, "a graph break", reason});
    return causes;
  }

  const std::shared_ptr<const Backend> backend_;
  const Body body_;
  const JitOptions options_;
  TraceCache cache_;
  std::atomic<int64_t> hits_ = 0;
  mutable ConstantPool constants_;
  std::mutex compile_mutex_;
  std::optional<Guard> last_piece_;  // Under that mutex.
  mutable std::mutex mutex_;         // For what follows.
  Promotions promotions_;
  Churn churn_;
  JitStats stats_;
};

}  // namespace

std::shared_ptr<Function> Function::Create(std::shared_ptr<const Backend> backend, Body body,
                                           JitOptions options) {
  return std::make_shared<CachedFunction>(std::move(backend), std::move(body), std::move(options));
}

}  // namespace weft::tracer
