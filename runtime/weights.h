// A step list's weights on a device.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "weft/program/step_list.h"
#include "weft/runtime/split_buffer.h"
#include "weft/runtime/weight_store.h"

namespace weft {

class Weights {
 public:
  // `known` has an address for each tensor, which is set for the weights that are there already.
  // A weight in a buffer whose bytes one of `others` has uploaded, from the same place, is used
  // from there. `device` and `others` outlive the result. `release` is told of each tensor whose
  // bytes on the host are no longer needed, so that the model is never held twice.
  static absl::StatusOr<Weights> Upload(opencl::Device& device, const StepList& list,
                                        std::vector<DeviceAddress> known,
                                        const std::vector<const Weights*>& others,
                                        absl::FunctionRef<void(size_t)> release);

  // The same, but each weight is the one in `store`.
  static absl::StatusOr<Weights> Share(opencl::Device& device, const StepList& list,
                                       std::vector<DeviceAddress> known, WeightStore& store,
                                       absl::FunctionRef<void(size_t)> release);

  // For each tensor of the list; set for the weights.
  const std::vector<DeviceAddress>& addresses() const { return addresses_; }
  // Those of a store are not counted.
  int64_t bytes() const { return buffers_.size() + image_bytes_; }

 private:
  explicit Weights(opencl::Device& device) : buffers_(device) {}

  SplitBuffer buffers_;
  std::vector<opencl::Buffer> images_;
  int64_t image_bytes_ = 0;
  std::vector<std::shared_ptr<const opencl::Buffer>> shared_;
  std::vector<DeviceAddress> addresses_;
  std::map<std::pair<const char*, size_t>, DeviceAddress> by_source_;
};

}  // namespace weft
