#include "weft/runtime/session.h"

#include <system_error>
#include <type_traits>
#include <utility>

#include "weft/runtime/engine.h"
#include "weft/runtime/inputs.h"
#include "weft/runtime/loaded_program.h"
#include "weft/support/status.h"

namespace weft {
namespace {

template <typename Tensor>
absl::StatusOr<std::vector<Tensor>> Execute(Engine& engine, absl::StatusOr<Engine::Turn> turn,
                                            absl::Span<const AnyTensor> inputs,
                                            const std::atomic<bool>& cancelled) {
  WEFT_RETURN_IF_ERROR(turn.status());
  constexpr Destination kDestination =
      std::is_same_v<Tensor, HostTensor> ? Destination::kHost : Destination::kDevice;
  WEFT_ASSIGN_OR_RETURN(std::vector<AnyTensor> outputs,
                        engine.Run(inputs, kDestination, cancelled));
  std::vector<Tensor> results;
  results.reserve(outputs.size());
  for (AnyTensor& output : outputs) results.push_back(std::get<Tensor>(std::move(output)));
  return results;
}

}  // namespace

absl::StatusOr<Session> Session::Create(std::shared_ptr<const Model> model,
                                        SessionOptions options) {
  return Engine::NewSession(std::move(model), options, {});
}

absl::StatusOr<Session> Session::Open(const std::string& path) {
  WEFT_ASSIGN_OR_RETURN(const auto device, opencl::Device::Open());
  WEFT_ASSIGN_OR_RETURN(auto model, Model::LoadFile(device, path));
  return Create(std::move(model));
}

const Model& Session::model() const { return engine_->model(); }

MemoryUse Session::memory() const { return engine_->memory(); }

absl::Status Session::Reserve(const Bindings& dims) {
  WEFT_ASSIGN_OR_RETURN(const Engine::Turn turn, engine_->TakeTurn());
  return engine_->Reserve(dims);
}

absl::Status Session::ResetState() {
  WEFT_ASSIGN_OR_RETURN(const Engine::Turn turn, engine_->TakeTurn());
  engine_->state().Reset();
  return absl::OkStatus();
}

absl::Status Session::TruncateState(int64_t length) {
  WEFT_ASSIGN_OR_RETURN(const Engine::Turn turn, engine_->TakeTurn());
  return engine_->state().Truncate(length);
}

void Session::Trim() {
  if (const auto turn = engine_->TakeTurn(); turn.ok()) engine_->Trim();
}

absl::StatusOr<std::vector<HostTensor>> Session::Run(const NamedTensors& inputs) {
  WEFT_ASSIGN_OR_RETURN(const auto ordered, OrderInputs(ProgramOf(model()), inputs));
  return RunToHost(ordered);
}

absl::StatusOr<std::vector<HostTensor>> Session::RunToHost(absl::Span<const AnyTensor> inputs) {
  return Execute<HostTensor>(*engine_, engine_->TakeTurn(), inputs, /*cancelled=*/false);
}

absl::StatusOr<std::vector<DeviceTensor>> Session::RunOnDevice(absl::Span<const AnyTensor> inputs) {
  return Execute<DeviceTensor>(*engine_, engine_->TakeTurn(), inputs, /*cancelled=*/false);
}

absl::StatusOr<std::vector<DeviceTensor>> Session::RunUnless(const std::atomic<bool>& cancelled,
                                                             absl::Span<const AnyTensor> inputs) {
  return Execute<DeviceTensor>(*engine_, engine_->TakeTurn(), inputs, cancelled);
}

template <typename Tensor>
absl::StatusOr<PendingRun<Tensor>> Session::Spawn(absl::Span<const AnyTensor> inputs) try {
  WEFT_ASSIGN_OR_RETURN(Engine::Turn turn, engine_->TakeTurn());
  auto state = std::make_unique<typename PendingRun<Tensor>::State>();
  auto run = [engine = engine_, turn = std::move(turn), &cancelled = state->cancelled,
              held = std::vector(inputs.begin(), inputs.end())]() mutable {
    return Execute<Tensor>(*engine, std::move(turn), std::exchange(held, {}), cancelled);
  };
  state->result = std::async(std::launch::async, std::move(run));
  return PendingRun<Tensor>(std::move(state));
} catch (const std::system_error& error) {
  return absl::ResourceExhaustedError(absl::StrCat("cannot start a thread: ", error.what()));
}

absl::StatusOr<PendingRun<HostTensor>> Session::Start(const NamedTensors& inputs) {
  WEFT_ASSIGN_OR_RETURN(const auto ordered, OrderInputs(ProgramOf(model()), inputs));
  return StartToHost(ordered);
}

absl::StatusOr<PendingRun<HostTensor>> Session::StartToHost(absl::Span<const AnyTensor> inputs) {
  return Spawn<HostTensor>(inputs);
}

absl::StatusOr<PendingRun<DeviceTensor>> Session::StartOnDevice(
    absl::Span<const AnyTensor> inputs) {
  return Spawn<DeviceTensor>(inputs);
}

}  // namespace weft
