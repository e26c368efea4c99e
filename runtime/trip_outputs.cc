#include "weft/runtime/trip_outputs.h"

#include <utility>

#include "weft/program/limits.h"
#include "weft/support/status.h"

namespace weft {

absl::StatusOr<TripOutputs> TripOutputs::Create(const StepList& list, const Geometry& geometry,
                                                int64_t count, size_t carried,
                                                Workspace& workspace) {
  TripOutputs made(list, geometry, count, carried, workspace);
  for (size_t i = 0; i < list.outputs.size(); ++i) {
    const int tensor = list.outputs[i].tensor;
    Dims dims = geometry.output_dims[i];
    if (i >= carried) dims.insert(dims.begin(), count);
    std::vector<DeviceTensor>& homes = made.homes_.emplace_back();
    while (homes.size() < (i < carried && count > 1 ? 2 : 1)) {
      WEFT_ASSIGN_OR_RETURN(DeviceTensor home,
                            workspace.pool().Allocate(list.tensors[tensor].dtype, dims));
      homes.push_back(std::move(home));
    }
    // A kernel takes an offset in 32 bits. Stacks come last, and so are preferred.
    const int64_t bytes = made.BytesOf(i);
    if (list.tensors[tensor].role == StepList::Role::kOutput &&
        (i < carried || (bytes % kTensorAlignment == 0 && bytes <= UINT32_MAX / count)))
      made.written_at_[tensor] = i;
  }
  for (size_t i = carried; i < list.outputs.size(); ++i) {
    const int tensor = list.outputs[i].tensor;
    if (list.tensors[tensor].role != StepList::Role::kOutput || made.written_at_.contains(tensor))
      continue;
    WEFT_ASSIGN_OR_RETURN(DeviceTensor place, workspace.pool().Allocate(list.tensors[tensor].dtype,
                                                                        geometry.output_dims[i]));
    made.apart_.emplace(tensor, std::move(place));
  }
  return made;
}

DeviceAddress TripOutputs::HomeOf(size_t output, int64_t trip) const {
  if (output >= carried_) return {homes_[output][0].buffer(), trip * BytesOf(output)};
  return {homes_[output][trip % 2].buffer()};
}

void TripOutputs::Place(int64_t trip, std::vector<DeviceAddress>& addresses) const {
  for (const auto& [tensor, output] : written_at_) addresses[tensor] = HomeOf(output, trip);
  for (const auto& [tensor, place] : apart_) addresses[tensor] = {place.buffer()};
}

absl::Status TripOutputs::PassOn(int64_t trip, std::vector<DeviceAddress>& addresses) const {
  std::vector<DeviceAddress> next(list_.outputs.size());
  for (size_t i = 0; i < list_.outputs.size(); ++i) {
    const int tensor = list_.outputs[i].tensor;
    const DeviceAddress from = next[i] = addresses[tensor];
    if (const auto written = written_at_.find(tensor);
        written != written_at_.end() &&
        (written->second == i || (i < carried_ && trip + 1 < count_)))
      continue;
    next[i] = HomeOf(i, trip);
    WEFT_RETURN_IF_ERROR(workspace_.Copy(from, next[i], BytesOf(i)));
  }
  for (size_t i = 0; i < carried_; ++i) addresses[list_.inputs[i]] = next[i];
  return absl::OkStatus();
}

std::vector<AnyTensor> TripOutputs::Results() const {
  std::vector<AnyTensor> results;
  for (size_t i = 0; i < homes_.size(); ++i)
    results.emplace_back(homes_[i][i < carried_ ? (count_ - 1) % 2 : 0]);
  return results;
}

}  // namespace weft
