#include "weft/api/ort/fused_node.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "weft/api/ort/piece.h"
#include "weft/api/ort/terminate.h"
#include "weft/support/scanner.h"

namespace weft::ort {

FusedNode::FusedNode(OnnxModel model) : OrtNodeComputeInfo{}, model_(std::move(model)) {
  ort_version_supported = ORT_API_VERSION;
  CreateState = [](OrtNodeComputeInfo* self, OrtNodeComputeContext*, void** state) -> OrtStatus* {
    *state = self;
    return nullptr;
  };
  Compute = [](OrtNodeComputeInfo* self, void*, OrtKernelContext* context) {
    return Answer([&] { return static_cast<FusedNode*>(self)->Run(context); });
  };
  ReleaseState = [](OrtNodeComputeInfo*, void*) {};
}

absl::StatusOr<std::unique_ptr<FusedNode>> FusedNode::Compile(
    const OrtGraph* graph, const OrtNode* node, OnnxOptions options,
    const std::shared_ptr<opencl::Device>& device, const std::shared_ptr<Memory>& memory) {
  WEFT_ASSIGN_OR_RETURN(const HostGraph read, ReadGraph(graph));
  for (const HostGraph::Node& inner : read.nodes) WEFT_RETURN_IF_ERROR(inner.refusal);
  Group all(read.nodes.size());
  std::iota(all.begin(), all.end(), 0);
  WEFT_ASSIGN_OR_RETURN(const auto outputs, OutputNames(node));
  WEFT_ASSIGN_OR_RETURN(Piece piece, CutPiece(read, all, outputs, options.import));
  options.import = std::move(piece.options);
  // ONNX Runtime frees its weights, and inputs of another structure would need them again.
  for (auto& [name, weight] : options.import.constants) {
    WEFT_ASSIGN_OR_RETURN(
        weight, HostTensor::FromBytes(weight.dtype(), weight.dims(),
                                      SharedBytes::FromString(std::string(weight.bytes()))));
  }
  WEFT_ASSIGN_OR_RETURN(OnnxModel model, OnnxModel::Load(device, std::move(piece.bytes), options));

  std::unique_ptr<FusedNode> fused(new FusedNode(std::move(model)));
  fused->device_ = device;
  fused->memory_ = memory;
  WEFT_ASSIGN_OR_RETURN(const auto given, InputNames(node));
  for (const std::string& name : InputsOf(read, all)) {
    if (read.values.at(name).constant != nullptr) continue;
    const auto found = std::ranges::find(given, name);
    if (found == given.end()) return Invalid("ONNX Runtime does not pass ", Quote(name));
    fused->inputs_[name] = found - given.begin();
  }
  return fused;
}

absl::StatusOr<Session> FusedNode::TakeSession(const std::shared_ptr<const Model>& model) {
  std::unique_lock lock(mutex_);
  if (auto idle = idle_.extract(model.get())) return std::move(idle.mapped());
  lock.unlock();
  return Session::Create(model);
}

absl::Status FusedNode::Run(OrtKernelContext* context) {
  std::map<std::string, AnyTensor> given;
  for (const auto& [name, position] : inputs_) {
    const OrtValue* value = nullptr;
    WEFT_RETURN_IF_ERROR(Check(Api().KernelContext_GetInput(context, position, &value)));
    if (value == nullptr) return Invalid("input ", Quote(name), " is missing");
    WEFT_ASSIGN_OR_RETURN(given[name],
                          Annotate(memory_->Load(value, device_), "input \"", name, "\""));
  }
  WEFT_ASSIGN_OR_RETURN(const auto model, model_.For(given));
  std::vector<AnyTensor> inputs;
  for (const Port& port : model->inputs()) inputs.push_back(std::move(given.at(port.name)));

  WEFT_ASSIGN_OR_RETURN(Session session, TakeSession(model));
  const auto results = session.RunUnless(TerminateFlag(), inputs);
  {
    const std::scoped_lock lock(mutex_);
    idle_.emplace(model.get(), std::move(session));
  }
  WEFT_RETURN_IF_ERROR(results.status());
  for (size_t i = 0; i < results->size(); ++i) {
    const DeviceTensor& result = (*results)[i];
    OrtValue* value = nullptr;
    WEFT_RETURN_IF_ERROR(Check(Api().KernelContext_GetOutput(context, i, result.dims().data(),
                                                             result.dims().size(), &value)));
    if (value == nullptr) continue;
    WEFT_RETURN_IF_ERROR(
        Annotate(memory_->Store(result, value), "output \"", model->outputs()[i].name, "\""));
  }
  return absl::OkStatus();
}

}  // namespace weft::ort
