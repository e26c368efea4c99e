#include "weft/tracer/tensor.h"

#include <utility>

#include "weft/tracer/recorder.h"

namespace weft {

using tracer::Recorder;

Tensor::Tensor(HostTensor value) : Tensor(Backend::OnHost(std::move(value))) {}

Tensor::Tensor(Backend::Data data) : state_(Recorder::StateOf(std::move(data))) {}

DType Tensor::dtype() const { return state_->dtype; }

int Tensor::rank() const { return static_cast<int>(state_->dims.size()); }

SymInt Tensor::dim(int64_t axis, Site site) const {
  Recorder* recorder = Recorder::Current();
  if (axis < -rank() || axis >= rank()) {
    if (recorder != nullptr) {
      recorder->Fail(Invalid(tracer::ToString(site), ": dim: axis ", axis,
                             " is out of range for shape ", DimsText(state_->dims)));
    }
    return recorder != nullptr ? 1 : Recorder::InvalidInteger(1);
  }
  if (axis < 0) axis += rank();
  const bool recorded = recorder != nullptr && recorder->Owns(*state_);
  return recorded ? recorder->Integer(state_->shape[axis]) : state_->dims[axis];
}

SymShape Tensor::shape() const {
  SymShape shape;
  for (int axis = 0; axis < rank(); ++axis) shape.push_back(dim(axis));
  return shape;
}

absl::StatusOr<HostTensor> Tensor::Read(Site site) const {
  Recorder* recorder = Recorder::Current();
  // A tensor from outside the call is a constant of the trace, and reading it breaks nothing.
  if (recorder != nullptr && recorder->Owns(*state_)) WEFT_RETURN_IF_ERROR(recorder->Break(site));
  WEFT_ASSIGN_OR_RETURN(const Backend::Data data, Recorder::DataOf(*this));
  return data->Read();
}

absl::StatusOr<double> Tensor::ReadFloat(Site site) const {
  WEFT_ASSIGN_OR_RETURN(const HostTensor value, Read(site));
  if (value.size() == 1) return value.GetDouble(0);
  return Invalid(tracer::ToString(site), ": ReadFloat needs one element, not ", Describe(value));
}

absl::StatusOr<SymInt> Tensor::ReadInt(Site site) const {
  WEFT_ASSIGN_OR_RETURN(const HostTensor value, Read(site));
  if (value.size() != 1 || IsFloat(value.dtype())) {
    return Invalid(tracer::ToString(site), ": ReadInt needs one integer, not ", Describe(value));
  }
  Recorder* recorder = Recorder::Current();
  if (recorder == nullptr || !recorder->Owns(*state_)) return value.GetInt(0);
  return recorder->AddReadInteger(value.GetInt(0));
}

}  // namespace weft
