#include "weft/tracer/backend.h"

#include <utility>

#include "weft/ir/interpreter.h"
#include "weft/support/status.h"

namespace weft {
namespace {

class HostElements : public Backend::Elements {
 public:
  explicit HostElements(HostTensor value) : value_(std::move(value)) {}
  DType dtype() const override { return value_.dtype(); }
  const Dims& dims() const override { return value_.dims(); }
  absl::StatusOr<HostTensor> Read() const override { return value_; }

 private:
  HostTensor value_;
};

class InterpretedGraph : public Backend::Executable {
 public:
  explicit InterpretedGraph(ir::Graph graph) : graph_(std::move(graph)) {}

  absl::StatusOr<std::vector<Backend::Data>> Run(
      absl::Span<const Backend::Data> inputs) const override {
    NamedTensors named;
    for (size_t i = 0; i < inputs.size(); ++i) {
      WEFT_ASSIGN_OR_RETURN(named[graph_.inputs()[i].name], inputs[i]->Read());
    }
    WEFT_ASSIGN_OR_RETURN(std::vector<HostTensor> results, ir::Interpret(graph_, named));
    std::vector<Backend::Data> outputs;
    for (HostTensor& result : results) outputs.push_back(Backend::OnHost(std::move(result)));
    return outputs;
  }

 private:
  ir::Graph graph_;
};

class Interpreter : public Backend {
 public:
  absl::StatusOr<std::shared_ptr<const Executable>> Compile(const ir::Graph& graph) const override {
    return std::make_shared<InterpretedGraph>(graph);
  }
};

}  // namespace

Backend::Data Backend::OnHost(HostTensor value) {
  return std::make_shared<HostElements>(std::move(value));
}

std::shared_ptr<const Backend> InterpreterBackend() { return std::make_shared<Interpreter>(); }

}  // namespace weft
