// The tensor that traced functions take, compute with and return.
#pragma once

#include <cstdint>
#include <memory>
#include <source_location>

#include "absl/status/statusor.h"
#include "weft/tensor/host_tensor.h"
#include "weft/tracer/backend.h"
#include "weft/tracer/sym_int.h"

namespace weft {

namespace tracer {
struct TensorState;
}

// The place in the caller's source that an error names.
using Site = std::source_location;

// Immutable and cheap to copy. Outside a traced function it holds elements, on the host or on a
// device; within one it stands for what has been recorded.
//
// The first error in a function fails the call. Later operations do nothing, and give tensors whose
// dims read as 1. Outside a function, the tensor that an operation gives holds its error, and so
// does any that is computed from it: Read returns it.
class Tensor {
 public:
  // An empty float32 vector.
  Tensor() : Tensor(HostTensor()) {}
  Tensor(HostTensor value);  // NOLINT(google-explicit-constructor)
  explicit Tensor(Backend::Data data);

  DType dtype() const;
  int rank() const;
  // A negative axis counts from the end.
  SymInt dim(int64_t axis, Site site = Site::current()) const;
  SymShape shape() const;

  // Within a function these are graph breaks: they run what has been recorded, and carry on.
  absl::StatusOr<HostTensor> Read(Site site = Site::current()) const;
  // Of a tensor with one element. The integer is a symbol to what follows.
  absl::StatusOr<double> ReadFloat(Site site = Site::current()) const;
  absl::StatusOr<SymInt> ReadInt(Site site = Site::current()) const;

 private:
  friend class tracer::Recorder;

  explicit Tensor(std::shared_ptr<tracer::TensorState> state) : state_(std::move(state)) {}

  std::shared_ptr<tracer::TensorState> state_;
};

}  // namespace weft
