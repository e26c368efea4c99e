// The queue and the memory that all the steps of a session share.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/opencl/queue.h"
#include "weft/program/program.h"
#include "weft/runtime/chain.h"
#include "weft/runtime/diagnostics.h"
#include "weft/runtime/host_pool.h"
#include "weft/runtime/pacer.h"
#include "weft/runtime/session.h"
#include "weft/runtime/split_buffer.h"
#include "weft/runtime/tensor_pool.h"
#include "weft/runtime/wait_chooser.h"

namespace weft {

class Workspace {
 public:
  static absl::StatusOr<std::unique_ptr<Workspace>> Create(
      const std::shared_ptr<opencl::Device>& device, SessionOptions options,
      Diagnostics diagnostics);

  const Diagnostics& diagnostics() const { return diagnostics_; }
  // For commands that come after the steps in the chain, which this launches.
  opencl::Queue& queue();
  // Launches the chain if it has no room for a step with that many tensors.
  void MakeRoomInChain(size_t tensors);
  // Empty until a launcher has a step for it.
  std::optional<Chain>& chain() { return chain_; }
  SplitBuffer& arena() { return arena_; }
  SplitBuffer& ports() { return ports_; }
  TensorPool& pool() { return *pool_; }
  HostPool& host_pool() { return *host_pool_; }
  RunStats& stats() { return stats_; }
  cl_mem status_buffer() const { return status_.get(); }

  absl::Status GrowArena(int64_t size);
  // Returns the number of the first. The messages outlive the workspace.
  int32_t AddFaults(const std::vector<std::string>& messages);

  // Any thread may set `cancelled`, which outlives the run.
  absl::Status Begin(const std::atomic<bool>& cancelled);
  absl::Status CheckNotCancelled() const;
  // Comes before each launch. It waits for the device if much is queued.
  absl::Status Pace(Pacer::Rate& rate, double units);
  // The same before a region, which may queue only copies.
  absl::Status PaceTrip() { return Pace(trip_rate_, 0); }
  // Comes before a launch that may set the status.
  void WatchForFaults() { may_fault_ = true; }
  // Keeps `bytes` until the device has them.
  absl::Status Write(DeviceAddress address, const HostTensor& bytes);
  // The result has its elements after Wait.
  absl::StatusOr<HostTensor> Read(DeviceAddress address, DType dtype, Dims dims);
  absl::Status Copy(DeviceAddress from, DeviceAddress to, int64_t size);
  // Whether kernels should work on a tensor of that size where it lies on the host.
  bool Lends(int64_t size) const;
  // Lets them, until End. What they write is the host's after Reclaim and Wait.
  absl::StatusOr<DeviceAddress> Lend(const HostTensor& tensor, bool writable);
  absl::Status Reclaim(const HostTensor& tensor);
  // Follows a run's last Wait.
  void End();
  // Adds a launch to the profile, and returns the event that is to time it, unless the chain does.
  opencl::Event* Profile(const RunStats::Step& launch);
  int64_t Draw() { return draws_++ % (1 << 30); }
  int64_t Entropy();
  // Waits for all that is queued, and reports what kernels have found wrong. It must follow
  // Begin even after an error, since commands hold host pointers.
  absl::Status Wait();
  // The error of the wait that found the device lost, if one has.
  const absl::Status& lost() const { return lost_; }

 private:
  Workspace(const std::shared_ptr<opencl::Device>& device, Diagnostics diagnostics,
            opencl::Queue queue, opencl::Buffer status);

  bool Maps(DeviceAddress address, const HostTensor& tensor) const;
  void LaunchChain();  // Wait reports if that failed.
  // Whether the chain is to copy that many bytes, which spares the driver a command. If so it makes
  // room there.
  bool CopiesInChain(int64_t size);
  absl::Status ReadInto(DeviceAddress address, int64_t size, void* bytes);

  const opencl::Device* device_;
  Diagnostics diagnostics_;
  // What commands read and write on the host. It outlives the queue, for a device that is lost.
  std::vector<HostTensor> in_flight_;
  std::map<std::pair<const char*, size_t>, std::pair<HostTensor, opencl::Buffer>> lent_;
  std::optional<Chain> chain_;
  absl::Status chain_status_;
  int32_t fault_ = 0;
  absl::Status lost_;
  std::shared_ptr<TensorPool> pool_;
  std::shared_ptr<HostPool> host_pool_ = std::make_shared<HostPool>();
  opencl::Queue queue_;
  opencl::Buffer status_;
  SplitBuffer arena_;
  SplitBuffer ports_;
  std::vector<const std::string*> faults_;
  bool status_is_clear_ = false;
  std::vector<std::pair<size_t, opencl::Event>> events_;
  RunStats stats_;
  std::map<const StepList::Step*, size_t> profiled_;  // Positions in the stats.
  int64_t draws_ = 0;
  std::optional<std::mt19937_64> entropy_;
  const std::atomic<bool>* cancelled_ = nullptr;
  Pacer pacer_;
  WaitChooser waits_;
  Pacer::Rate trip_rate_;
  bool may_fault_ = false;
};

}  // namespace weft
