#include "weft/runtime/weights.h"

#include <algorithm>
#include <utility>

#include "weft/opencl/queue.h"
#include "weft/program/limits.h"
#include "weft/runtime/images.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft {
namespace {

// Between waits for the device.
constexpr size_t kUploadBytes = 64 << 20;

bool HasData(const StepList::Tensor& tensor) {
  return tensor.role == StepList::Role::kWeight && !tensor.computed;
}

}  // namespace

absl::StatusOr<Weights> Weights::Upload(opencl::Device& device, const StepList& list,
                                        std::vector<DeviceAddress> known,
                                        const std::vector<const Weights*>& others,
                                        absl::FunctionRef<void(size_t)> release) {
  Weights weights(device);
  weights.addresses_ = std::move(known);
  std::vector<planner::Buffer> buffers;
  std::vector<size_t> tensors;  // For each of those.
  for (size_t i = 0; i < list.tensors.size(); ++i) {
    const StepList::Tensor& tensor = list.tensors[i];
    if (!HasData(tensor) || weights.addresses_[i].buffer != nullptr) continue;
    const std::pair source(tensor.data.view.data(), tensor.data.view.size());
    if (tensor.is_texture()) {
      const opencl::ImageShape shape =
          ShapeOf(tensor.dtype, {tensor.height.constant(), tensor.width.constant()});
      WEFT_ASSIGN_OR_RETURN(weights.images_.emplace_back(),
                            Annotate(device.CreateImage(shape, source.first), Quote(tensor.name)));
      weights.addresses_[i].buffer = weights.images_.back().get();
      weights.image_bytes_ += shape.bytes();
      release(i);
    } else if (const auto other = std::ranges::find_if(
                   others, [&](const Weights* w) { return w->by_source_.contains(source); });
               other != others.end()) {
      weights.addresses_[i] = (*other)->by_source_.at(source);
      release(i);
    } else {
      buffers.push_back({.name = tensor.name, .size = tensor.size, .alignment = kTensorAlignment});
      tensors.push_back(i);
    }
  }
  WEFT_ASSIGN_OR_RETURN(const planner::Placer placer,
                        planner::Placer::Create(planner::PlanUnshared(buffers)));
  WEFT_ASSIGN_OR_RETURN(
      const planner::Placement placement,
      Annotate(placer.Place({}, PartSize(device.info())), "a weight does not fit"));
  WEFT_RETURN_IF_ERROR(weights.buffers_.Grow(placement.total()));
  WEFT_ASSIGN_OR_RETURN(opencl::Queue queue, opencl::Queue::Create(device));
  WEFT_RETURN_IF_ERROR(weights.buffers_.PreferHugePages(queue));
  for (size_t first = 0, end = 0; first < tensors.size();) {
    absl::Status status;
    for (size_t queued = 0; end < tensors.size() && queued < kUploadBytes && status.ok(); ++end) {
      const absl::string_view bytes = list.tensors[tensors[end]].data.view;
      const DeviceAddress address = weights.buffers_.At(placement.offsets[end]);
      weights.by_source_[{bytes.data(), bytes.size()}] = weights.addresses_[tensors[end]] = address;
      status = queue.Write(address.buffer, address.offset, bytes);
      queued += bytes.size();
    }
    WEFT_RETURN_IF_ERROR(queue.Finish());
    WEFT_RETURN_IF_ERROR(status);
    for (; first < end; ++first) release(tensors[first]);
  }
  return weights;
}

absl::StatusOr<Weights> Weights::Share(opencl::Device& device, const StepList& list,
                                       std::vector<DeviceAddress> known, WeightStore& store,
                                       absl::FunctionRef<void(size_t)> release) {
  Weights weights(device);
  weights.addresses_ = std::move(known);
  for (size_t i = 0; i < list.tensors.size(); ++i) {
    const StepList::Tensor& tensor = list.tensors[i];
    if (!HasData(tensor) || weights.addresses_[i].buffer != nullptr) continue;
    WEFT_ASSIGN_OR_RETURN(weights.shared_.emplace_back(),
                          Annotate(store.OnDevice(tensor), Quote(tensor.name)));
    weights.addresses_[i].buffer = weights.shared_.back()->get();
    release(i);
  }
  return weights;
}

}  // namespace weft
