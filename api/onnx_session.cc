#include "weft/api/onnx_session.h"

#include <utility>

#include "weft/api/variants.h"
#include "weft/support/status.h"

namespace weft {

absl::StatusOr<OnnxSession> OnnxSession::Open(const std::shared_ptr<opencl::Device>& device,
                                              const std::string& path, const OnnxOptions& options) {
  OnnxSession session;
  WEFT_ASSIGN_OR_RETURN(session.variants_, Variants::Open(device, {path}, options));
  return session;
}

absl::StatusOr<std::vector<HostTensor>> OnnxSession::Run(const NamedTensors& inputs) {
  WEFT_ASSIGN_OR_RETURN(const auto model, variants_->For(onnx::ExamplesOf(inputs)));
  if (!sessions_.contains(model.get())) {
    WEFT_ASSIGN_OR_RETURN(Session session, Session::Create(model));
    sessions_.emplace(model.get(), std::move(session));
  }
  std::vector<AnyTensor> ordered;
  for (const Port& port : model->inputs()) ordered.emplace_back(inputs.at(port.name));
  Session& session = sessions_.at(model.get());
  if (holder_ != nullptr && holder_ != &session)
    return Invalid(
        "these inputs differ in structure from those that made the state; reset it first");
  WEFT_ASSIGN_OR_RETURN(std::vector<HostTensor> outputs, session.RunToHost(ordered));
  if (variants_->has_state()) holder_ = &session;
  return outputs;
}

absl::Status OnnxSession::ResetState() {
  return holder_ != nullptr ? std::exchange(holder_, nullptr)->ResetState() : absl::OkStatus();
}

absl::Status OnnxSession::TruncateState(int64_t length) {
  if (holder_ != nullptr) return holder_->TruncateState(length);
  return length == 0 ? absl::OkStatus() : Invalid("the state is empty");
}

}  // namespace weft
