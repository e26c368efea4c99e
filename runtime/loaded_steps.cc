#include "weft/runtime/loaded_steps.h"

#include <numeric>
#include <tuple>

#include "weft/runtime/device_support.h"
#include "weft/runtime/images.h"
#include "weft/support/status.h"

namespace weft {

absl::StatusOr<Weights> LoadedSteps::Upload(absl::FunctionRef<void(size_t)> release) const {
  std::vector<DeviceAddress> known(list_.tensors.size());
  for (const auto& [own, theirs] : borrowed_) known[own] = main_->weights_->addresses()[theirs];
  if (shared_.store != nullptr)
    return Weights::Share(device(), list_, std::move(known), *shared_.store, release);
  std::vector<const Weights*> lent;
  for (const LoadedSteps* lender : lenders_) lent.push_back(&*lender->weights_);
  return Weights::Upload(device(), list_, std::move(known), lent, release);
}

void LoadedSteps::BorrowWeights(const LoadedSteps& main) {
  const auto identity = [](const StepList::Tensor& t) {
    return std::tuple(t.data.view.data(), t.data.view.size(), t.is_texture(), t.width, t.dtype);
  };
  main_ = &main;
  std::map<decltype(identity({})), size_t> theirs;
  for (size_t i = 0; i < main.list_.tensors.size(); ++i)
    theirs[identity(main.list_.tensors[i])] = i;
  for (size_t i = 0; i < list_.tensors.size(); ++i) {
    SharedBytes& data = list_.tensors[i].data;
    if (data.view.empty()) continue;
    if (const auto found = theirs.find(identity(list_.tensors[i])); found != theirs.end()) {
      borrowed_[i] = found->second;
      data = {};
      continue;
    }
    // The caller's bytes last only until the load ends.
    if (data.owner == nullptr) data = SharedBytes::FromString(std::string(data.view));
    if (shared_.store != nullptr) data = shared_.store->OnHost(data);
  }
}

absl::Status LoadedSteps::MoveWeights() {
  WEFT_ASSIGN_OR_RETURN(weights_, Upload([&](size_t i) { list_.tensors[i].data = {}; }));
  return absl::OkStatus();
}

absl::StatusOr<const Weights*> LoadedSteps::weights() const {
  const std::lock_guard lock(mutex_);
  if (!weights_) {
    // The host's copy stays, for another try if this one fails.
    WEFT_ASSIGN_OR_RETURN(weights_, Upload([](size_t) {}));
  }
  return &*weights_;
}

absl::StatusOr<std::vector<DeviceAddress>> LoadedSteps::WeightAddresses() const {
  WEFT_ASSIGN_OR_RETURN(const Weights* uploaded, weights());
  std::vector<DeviceAddress> addresses = uploaded->addresses();
  for (size_t i = 0; i < addresses.size(); ++i) {
    const std::optional<int> number = list_.tensors[i].computed;
    if (!number) continue;
    WEFT_RETURN_IF_ERROR(shared_.computed.status());
    addresses[i] = {(*shared_.computed)[*number].buffer()};
  }
  return addresses;
}

absl::StatusOr<opencl::Kernel> LoadedSteps::CreateKernel(const StepList::Step& step) const {
  return shared_.kernels->Create(step.kernel);
}

absl::StatusOr<Geometry> LoadedSteps::GeometryAt(const Bindings& dims) const {
  return solver_.Solve(list_, dims, PartSize(device().info()));
}

bool LoadedSteps::ImagesFitAt(const Bindings& dims) const {
  // Dims that cannot be evaluated fail either way.
  const std::vector<ImageSides> images = solver_.Images(dims).value_or(std::vector<ImageSides>());
  for (size_t i = 0; i < images.size(); ++i) {
    if (!Fits(device().info(), list_.images[i].dtype, images[i])) return false;
  }
  return true;
}

absl::StatusOr<MemoryUse> LoadedSteps::MemoryAt(const Bindings& dims) const {
  WEFT_ASSIGN_OR_RETURN(const Geometry geometry, GeometryAt(dims));
  const std::vector<int64_t> images = ImagePool::Needs(device().info(), list_, geometry);
  return MemoryUse{std::accumulate(images.begin(), images.end(), geometry.arena_bytes),
                   geometry.port_bytes};
}

}  // namespace weft
