// What the tracer needs of whatever runs its graphs.
#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "weft/tensor/host_tensor.h"

namespace weft {

namespace ir {
class Graph;
}

// Every method may be called from several threads at once.
class Backend {
 public:
  // Elements that never change, and may be on a device. A backend is handed those of other
  // backends too, and reads them.
  class Elements {
   public:
    virtual ~Elements() = default;
    virtual DType dtype() const = 0;
    virtual const Dims& dims() const = 0;
    virtual absl::StatusOr<HostTensor> Read() const = 0;
  };
  using Data = std::shared_ptr<const Elements>;

  class Executable {
   public:
    virtual ~Executable() = default;
    // Inputs and outputs are in the graph's order.
    virtual absl::StatusOr<std::vector<Data>> Run(absl::Span<const Data> inputs) const = 0;
  };

  virtual ~Backend() = default;
  virtual absl::StatusOr<std::shared_ptr<const Executable>> Compile(
      const ir::Graph& graph) const = 0;

  static Data OnHost(HostTensor value);
};

// Runs graphs on the reference interpreter, which is slow and needs no device.
std::shared_ptr<const Backend> InterpreterBackend();

}  // namespace weft
