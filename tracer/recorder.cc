#include "weft/tracer/recorder.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "absl/strings/match.h"
#include "weft/ir/body.h"

namespace weft::tracer {
namespace {

thread_local Recorder* current = nullptr;

uint64_t NewId() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

}  // namespace

std::string ToString(Site site) { return absl::StrCat(site.file_name(), ":", site.line()); }

Recorder::Recorder(RunPiece run, ConstantPool* constants)
    : id_(NewId()),
      run_(std::move(run)),
      constants_(constants),
      outer_(std::exchange(current, this)) {}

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

void Recorder::Locate(const std::string& origin) {
  if (!absl::StrContains(status_.message(), origin)) status_ = Annotate(status_, origin);
}

Tensor Recorder::Own(TensorState state) {
  state.recording = id_;
  state.scope = scopes_.back().id;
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
  const ir::NodeId node = root_->Input(name, {data->dtype(), shape}).id();
  Fail(root_->status());
  return Own(
      {.dtype = data->dtype(), .dims = data->dims(), .data = data, .shape = shape, .node = node});
}

ir::Builder* Recorder::BuilderOf(uint64_t scope) const {
  const auto found = std::ranges::find(scopes_, scope, &Scope::id);
  return found != scopes_.end() ? found->builder : nullptr;
}

void Recorder::Within(ir::Builder& body, absl::FunctionRef<void()> record) {
  scopes_.push_back({NewId(), &body});
  record();
  scopes_.pop_back();
}

ir::Value Recorder::AddInput(const Backend::Data& data, const ir::Shape& shape) {
  inputs_.push_back(data);
  return root_->Input(absl::StrCat("held ", inputs_.size()), {data->dtype(), shape});
}

ir::Value Recorder::Use(const Tensor& tensor) {
  TensorState& state = *tensor.state_;
  if (Owns(state)) {
    ir::Builder* home = BuilderOf(state.scope);
    if (home == nullptr) {
      return builder().Fail(absl::FailedPreconditionError(
          "a tensor has left the body of the If or While that made it, other than as a result"));
    }
    if (!state.node) state.node = AddInput(state.data, state.shape).id();
    return ir::Use(builder(), {*home, *state.node});
  }
  const absl::StatusOr<Backend::Data> data = DataOf(tensor);
  if (!data.ok()) return builder().Fail(data.status());
  const auto [entry, added] = foreign_.emplace(*data, -1);
  if (added && state.made_after_break && has_broken()) {
    // It may come from what was read, and a constant would need a new piece for each value.
    entry->second = AddInput(*data, ir::ToShape(state.dims)).id();
  } else if (added) {
    absl::StatusOr<HostTensor> value = (*data)->Read();
    if (!value.ok()) return builder().Fail(value.status());
    if (constants_ != nullptr) value = constants_->Intern(*std::move(value));
    entry->second = root_->Constant(*std::move(value)).id();
  }
  return ir::Use(builder(), {*root_, entry->second});
}

Tensor Recorder::Wrap(ir::Value value) {
  TensorState state = {.dtype = value.dtype(), .shape = value.shape(), .node = value.id()};
  for (const Expr& dim : state.shape) state.dims.push_back(ValueOf(dim).value_or(kUnknownDim));
  return Own(std::move(state));
}

Piece Recorder::TakePiece() {
  Piece piece = {std::move(root_->graph()), std::exchange(inputs_, {}), std::exchange(guards_, {})};
  root_ = std::make_unique<ir::Builder>();
  scopes_[0].builder = root_.get();
  foreign_.clear();
  verified_checks_ = 0;
  return piece;
}

absl::Status Recorder::Break(Site site) {
  if (scopes_.size() > 1) {
    Fail(absl::FailedPreconditionError(
        ToString(site) +
        ": the graph cannot break within an If or a While, so their bodies "
        "cannot read a tensor or call a model that has control flow"));
  }
  if (status_.ok()) Fail(VerifyChecks());
  WEFT_RETURN_IF_ERROR(status_);
  ++breaks_;
  std::erase_if(owned_, [](const auto& state) { return state.expired(); });
  std::vector<std::shared_ptr<TensorState>> waiting;
  for (const auto& weak : owned_) {
    const std::shared_ptr<TensorState> state = weak.lock();
    const std::optional<ir::NodeId> node = std::exchange(state->node, std::nullopt);
    if (state->data != nullptr || state->scope != id_) continue;
    root_->graph().AddOutput(absl::StrCat("output", waiting.size()), *node);
    waiting.push_back(state);
  }
  // Late symbols come back as outputs, and have values from then on.
  std::vector<std::string> late;
  ir::Shape sizes;  // Symbols that cannot be negative.
  for (const std::string& name : root_->graph().symbols()) {
    const Expr symbol = Expr::Symbol(name);
    if (values_.contains(name)) continue;
    if (root_->facts().Proves(Ge(symbol, 0))) sizes.push_back(symbol);
    root_->graph().AddOutput("late " + name, root_->Dim(symbol).id());
    late.push_back(name);
  }
  Piece piece = TakePiece();
  for (const ir::Input& input : piece.graph.inputs())
    sizes.insert(sizes.end(), input.declared.shape.begin(), input.declared.shape.end());
  const std::vector<Check> checks = piece.graph.checks();

  const absl::StatusOr<std::vector<Backend::Data>> results = run_(std::move(piece), site);
  Fail(results.status());
  WEFT_RETURN_IF_ERROR(status_);
  for (size_t i = 0; i < waiting.size(); ++i) {
    waiting[i]->data = (*results)[i];
    waiting[i]->dims = (*results)[i]->dims();
  }
  for (size_t i = 0; i < late.size(); ++i) {
    const absl::StatusOr<HostTensor> value = (*results)[waiting.size() + i]->Read();
    Fail(value.status());
    values_[late[i]] = value.ok() ? value->GetInt(0) : 1;
  }

  // The next piece has the same symbols, and knows the same of them.
  for (const auto& [name, value] : values_) DeclareInteger(name, value);
  for (const Expr& size : sizes) Guard(Ge(size, 0));
  for (const Check& check : checks) Guard(check.condition, check.message);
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
  root_->set_origin("a result");
  for (size_t i = 0; i < results.size(); ++i) {
    const ir::NodeId node = Use(results[i]).id();
    root_->graph().AddOutput(absl::StrCat("output", i), node);
  }
  WEFT_RETURN_IF_ERROR(VerifyChecks());
  return TakePiece();
}

}  // namespace weft::tracer
