#include "weft/tracer/recorder.h"

#include <atomic>
#include <utility>

namespace weft::tracer {
namespace {

thread_local Recorder* current = nullptr;

uint64_t NewId() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

}  // namespace

std::string ToString(Site site) { return absl::StrCat(site.file_name(), ":", site.line()); }

Recorder::Recorder(RunPiece run)
    : id_(NewId()), run_(std::move(run)), outer_(std::exchange(current, this)) {}

Recorder::~Recorder() { current = outer_; }

Recorder* Recorder::Current() { return current; }

std::shared_ptr<TensorState> Recorder::StateOf(Backend::Data data) {
  auto state = std::make_shared<TensorState>(TensorState{data->dtype(), data->dims()});
  state->data = std::move(data);
  state->made_after_break = current != nullptr && current->has_broken();
  return state;
}

absl::StatusOr<Backend::Data> Recorder::DataOf(const Tensor& tensor) {
  const TensorState& state = *tensor.state_;
  if (state.data != nullptr) return state.data;
  if (!state.error.ok()) return state.error;
  return absl::FailedPreconditionError(
      "a tensor has left the traced function that made it, other than as a result");
}

Tensor Recorder::Failed(const absl::Status& status) {
  return Tensor(std::make_shared<TensorState>(TensorState{.error = status}));
}

Tensor Recorder::Own(TensorState state) {
  state.recording = id_;
  auto shared = std::make_shared<TensorState>(std::move(state));
  owned_.push_back(shared);
  return Tensor(std::move(shared));
}

Tensor Recorder::AddTensor(const std::string& name, const Backend::Data& data,
                           const ir::Shape& shape) {
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i].IsSymbol()) values_[shape[i].name()] = data->dims()[i];
  }
  inputs_.push_back(data);
  const ir::NodeId node = builder_->Input(name, {data->dtype(), shape}).id();
  Fail(builder_->status());
  return Own(
      {.dtype = data->dtype(), .dims = data->dims(), .data = data, .shape = shape, .node = node});
}

void Recorder::DeclareInteger(const std::string& name, int64_t value) {
  inputs_.push_back(Backend::OnHost(HostTensor::OfInts(DType::kI64, {value}).Reshaped({})));
  Fail(builder_->graph().AddSymbolInput(name).status());
}

SymInt Recorder::AddInteger(const std::string& name, int64_t value) {
  DeclareInteger(name, values_[name] = value);
  return Integer(Expr::Symbol(name));
}

SymInt Recorder::AddReadInteger(int64_t value) {
  return AddInteger(absl::StrCat("read ", values_.size()), value);
}

absl::Status Recorder::CheckValid(const SymInt& number) {
  return IsValid(number) ? absl::OkStatus()
                         : Invalid("an integer comes from an overflow or a division by zero");
}

Expr Recorder::ExprOf(const SymInt& number) const {
  status_.Update(CheckValid(number));
  return number.recording_ == id_ ? builder_->facts().Simplify(number.expr_) : number.value_;
}

SymInt Recorder::Integer(const Expr& e) { return {e, ValueOf(e), id_}; }

int64_t Recorder::ValueOf(const Expr& e) {
  if (e.is_constant()) return e.constant();
  const absl::StatusOr<int64_t> value = Evaluate(e, values_);
  Fail(value.status());
  return value.value_or(1);
}

void Recorder::Guard(const Condition& condition, absl::string_view reason) {
  if (!status_.ok() || !builder_->ok()) return;
  Fail(builder_->graph().Require(condition, [&] { return std::string(reason); }));
}

ir::Value Recorder::AddInput(const Backend::Data& data, const ir::Shape& shape) {
  inputs_.push_back(data);
  return builder_->Input(absl::StrCat("held ", inputs_.size()), {data->dtype(), shape});
}

ir::Value Recorder::Use(const Tensor& tensor) {
  TensorState& state = *tensor.state_;
  if (Owns(state)) {
    if (!state.node) state.node = AddInput(state.data, state.shape).id();
    return {*builder_, *state.node};
  }
  const absl::StatusOr<Backend::Data> data = DataOf(tensor);
  if (!data.ok()) return builder_->Fail(data.status());
  const auto [entry, added] = foreign_.emplace(*data, 0);
  if (added && state.made_after_break && has_broken()) {
    // It may come from what was read, and a constant would need a new piece for each value.
    entry->second = AddInput(*data, ir::ToShape(state.dims)).id();
  } else if (added) {
    absl::StatusOr<HostTensor> value = (*data)->Read();
    entry->second =
        (value.ok() ? builder_->Constant(*std::move(value)) : builder_->Fail(value.status())).id();
  }
  return {*builder_, entry->second};
}

Tensor Recorder::Wrap(ir::Value value) {
  TensorState state = {.dtype = value.dtype(), .shape = value.shape(), .node = value.id()};
  for (const Expr& dim : state.shape) state.dims.push_back(ValueOf(dim));
  return Own(std::move(state));
}

absl::Status Recorder::VerifyChecks() {
  WEFT_RETURN_IF_ERROR(builder_->status());
  const absl::Span<const Check> checks = builder_->graph().checks();
  return RunChecks(checks.subspan(std::exchange(verified_checks_, checks.size())), values_);
}

Piece Recorder::TakePiece() {
  Piece piece = {std::move(builder_->graph()), std::exchange(inputs_, {})};
  builder_ = std::make_unique<ir::Builder>();
  foreign_.clear();
  verified_checks_ = 0;
  return piece;
}

absl::Status Recorder::Break(Site site) {
  WEFT_RETURN_IF_ERROR(status_);
  ++breaks_;
  std::erase_if(owned_, [](const auto& state) { return state.expired(); });
  std::vector<std::shared_ptr<TensorState>> waiting;
  for (const auto& weak : owned_) {
    const std::shared_ptr<TensorState> state = weak.lock();
    const std::optional<ir::NodeId> node = std::exchange(state->node, std::nullopt);
    if (state->data != nullptr) continue;
    builder_->graph().AddOutput(absl::StrCat("output", waiting.size()), *node);
    waiting.push_back(state);
  }
  Piece piece = TakePiece();

  // The next piece has the same symbols, and knows the same of them.
  for (const auto& [name, value] : values_) DeclareInteger(name, value);
  for (const ir::Input& input : piece.graph.inputs()) {
    for (const Expr& dim : input.declared.shape) Guard(Ge(dim, 0));
  }
  for (const Check& check : piece.graph.checks()) Guard(check.condition, check.message);

  const absl::StatusOr<std::vector<Backend::Data>> results = run_(std::move(piece), site);
  Fail(results.status());
  for (size_t i = 0; i < waiting.size() && results.ok(); ++i) waiting[i]->data = (*results)[i];
  return status_;
}

std::vector<Tensor> Recorder::RunApart(const ir::Graph& graph, const std::vector<Tensor>& inputs,
                                       Site site) {
  const auto run = [&]() -> absl::StatusOr<std::vector<Backend::Data>> {
    if (inputs.size() != graph.inputs().size())
      return Invalid("takes ", graph.inputs().size(), " inputs, not ", inputs.size());
    WEFT_RETURN_IF_ERROR(Break(site));
    Piece piece = {graph};
    for (const Tensor& input : inputs) {
      WEFT_ASSIGN_OR_RETURN(piece.inputs.emplace_back(), DataOf(input));
    }
    return run_(std::move(piece), site);
  };
  const auto results = Annotate(run(), ToString(site), ": Module");
  Fail(results.status());
  std::vector<Tensor> tensors(graph.outputs().size(), Failed(status_));
  for (size_t i = 0; i < tensors.size() && status_.ok(); ++i) {
    const Backend::Data& data = (*results)[i];
    ir::Shape shape = graph[graph.outputs()[i].node].type.shape;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis].is_constant()) continue;
      shape[axis] = ExprOf(AddReadInteger(data->dims()[axis]));
      Guard(Ge(shape[axis], 0));
    }
    tensors[i] = Own({.dtype = data->dtype(), .dims = data->dims(), .data = data, .shape = shape});
  }
  return tensors;
}

absl::StatusOr<Piece> Recorder::Finish(const std::vector<Tensor>& results) {
  WEFT_RETURN_IF_ERROR(status_);
  builder_->set_origin("a result");
  for (size_t i = 0; i < results.size(); ++i) {
    const ir::NodeId node = Use(results[i]).id();
    builder_->graph().AddOutput(absl::StrCat("output", i), node);
  }
  WEFT_RETURN_IF_ERROR(VerifyChecks());
  return TakePiece();
}

}  // namespace weft::tracer
