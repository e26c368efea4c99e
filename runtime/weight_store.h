// Weights that several programs on one device have in common, each held once.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <tuple>

#include "absl/status/statusor.h"
#include "weft/opencl/queue.h"
#include "weft/program/step_list.h"
#include "weft/support/checksum.h"

namespace weft {

// A hash only finds candidates: two weights are one if all their bytes are equal. Each has an
// allocation of its own, which goes with its last holder. Safe to use from several threads.
class WeightStore {
 public:
  using Hash = uint64_t (*)(absl::Span<const absl::string_view>);

  explicit WeightStore(std::shared_ptr<opencl::Device> device, Hash hash = Checksum)
      : device_(std::move(device)), hash_(hash) {}

  // The same store for everyone who asks while it lives.
  static std::shared_ptr<WeightStore> Of(const std::shared_ptr<opencl::Device>& device);

  // The buffer or image that holds `weight`, uploaded unless it is there already. The store keeps
  // none of the host's bytes: it reads the device's back to compare them.
  absl::StatusOr<std::shared_ptr<const opencl::Buffer>> OnDevice(const StepList::Tensor& weight);
  // For weights that wait on the host: `bytes`, or an equal that is still held.
  SharedBytes OnHost(const SharedBytes& bytes);

  // Of the weights that are held now.
  int64_t device_bytes() const;

 private:
  // A hash, a size in bytes and, of an image, its width and whether it has halves.
  using Key = std::tuple<uint64_t, int64_t, int64_t, bool>;

  absl::StatusOr<opencl::Buffer> Upload(absl::string_view bytes);
  absl::StatusOr<bool> BufferHolds(cl_mem buffer, absl::string_view bytes);
  absl::StatusOr<bool> ImageHolds(cl_mem image, const opencl::ImageShape& shape,
                                  absl::string_view bytes);

  const std::shared_ptr<opencl::Device> device_;
  const Hash hash_;
  mutable std::mutex mutex_;  // For what follows.
  std::multimap<Key, std::weak_ptr<const opencl::Buffer>> on_device_;
  std::multimap<uint64_t, std::weak_ptr<const SharedBytes>> on_host_;
  std::optional<opencl::Queue> queue_;
};

}  // namespace weft
