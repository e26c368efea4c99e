#include "weft/api/jit.h"

#include <mutex>
#include <optional>
#include <vector>

#include "weft/api/compile.h"
#include "weft/compiler/pipeline.h"
#include "weft/runtime/loaded_program.h"
#include "weft/runtime/session.h"
#include "weft/runtime/weight_store.h"
#include "weft/support/status.h"

namespace weft {
namespace {

class ResidentElements : public Backend::Elements {
 public:
  explicit ResidentElements(DeviceTensor tensor) : tensor_(std::move(tensor)) {}
  DType dtype() const override { return tensor_.dtype(); }
  const Dims& dims() const override { return tensor_.dims(); }
  absl::StatusOr<HostTensor> Read() const override { return tensor_.Read(); }
  const DeviceTensor& tensor() const { return tensor_; }

 private:
  DeviceTensor tensor_;
};

// Has a session for each thread that is running it.
class LoadedTrace : public Backend::Executable {
 public:
  explicit LoadedTrace(std::shared_ptr<const Model> model) : model_(std::move(model)) {}

  absl::StatusOr<std::vector<Backend::Data>> Run(
      absl::Span<const Backend::Data> inputs) const override {
    std::vector<AnyTensor> tensors;
    for (const Backend::Data& input : inputs) {
      const auto* resident = dynamic_cast<const ResidentElements*>(input.get());
      if (resident != nullptr && &resident->tensor().device() == &model_->device()) {
        tensors.emplace_back(resident->tensor());
      } else {
        WEFT_ASSIGN_OR_RETURN(tensors.emplace_back(), input->Read());
      }
    }
    WEFT_ASSIGN_OR_RETURN(Session session, TakeSession());
    absl::StatusOr<std::vector<DeviceTensor>> results = session.RunOnDevice(tensors);
    {
      const std::lock_guard lock(mutex_);
      idle_.push_back(std::move(session));
    }
    WEFT_RETURN_IF_ERROR(results.status());
    std::vector<Backend::Data> outputs;
    for (DeviceTensor& result : *results)
      outputs.push_back(std::make_shared<ResidentElements>(std::move(result)));
    return outputs;
  }

 private:
  absl::StatusOr<Session> TakeSession() const {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return Session::Create(model_);
    Session session = std::move(idle_.back());
    idle_.pop_back();
    return session;
  }

  std::shared_ptr<const Model> model_;
  mutable std::mutex mutex_;
  mutable std::vector<Session> idle_;
};

class OpenClBackend : public Backend {
 public:
  OpenClBackend(std::shared_ptr<opencl::Device> device, CompileOptions options)
      : device_(std::move(device)),
        store_(WeightStore::Of(device_)),
        options_(ChooseTarget(std::move(options), &device_->info())) {}

  absl::StatusOr<std::shared_ptr<const Executable>> Compile(const ir::Graph& graph) const override {
    if (!options_.state.empty() || options_.auto_state || !options_.last_position.empty() ||
        !options_.argmax.empty())
      return Invalid("options that change a function's inputs or outputs are for SaveTrace");
    WEFT_ASSIGN_OR_RETURN(Program program, weft::Compile(graph, options_));
    WEFT_ASSIGN_OR_RETURN(auto model, LoadedProgram::Load(device_, std::move(program), store_));
    return std::make_shared<LoadedTrace>(std::move(model));
  }

 private:
  std::shared_ptr<opencl::Device> device_;
  std::shared_ptr<WeightStore> store_;
  CompileOptions options_;
};

}  // namespace

std::shared_ptr<const Backend> DeviceBackend(std::shared_ptr<opencl::Device> device,
                                             CompileOptions options) {
  return std::make_shared<OpenClBackend>(std::move(device), std::move(options));
}

absl::StatusOr<Module> ImportModule(const std::string& path, const ImportOptions& options) {
  WEFT_ASSIGN_OR_RETURN(ir::Graph graph, ImportOnnxFile(path, options));
  return Module(std::make_shared<ir::Graph>(std::move(graph)));
}

absl::Status SaveTrace(const absl::StatusOr<std::shared_ptr<const ir::Graph>>& trace,
                       const std::string& path, CompileOptions options) {
  WEFT_RETURN_IF_ERROR(trace.status());
  return CompileToFile(**trace, ChooseTarget(std::move(options)), path);
}

}  // namespace weft
