// A program's kernels on a device: builds them, or takes their binaries from where they are kept.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "weft/opencl/device.h"
#include "weft/program/prebuilt.h"
#include "weft/program/program.h"
#include "weft/runtime/model.h"

namespace weft {

// Once they are built, any thread may use it.
class LoadedKernels {
 public:
  // `device` and `program` outlive it. `texels_in_buffers` is what FitToDevice has returned.
  LoadedKernels(opencl::Device& device, const Program& program, bool texels_in_buffers);
  LoadedKernels(const LoadedKernels&) = delete;
  LoadedKernels& operator=(const LoadedKernels&) = delete;
  // A CPU driver takes as long to hand over a binary as to build it, so that is cached only now.
  ~LoadedKernels();

  // Builds those of the main lists and launches each once, so that no run waits for the driver's
  // compiler. This thread calls `meanwhile` while others build.
  absl::Status Build(const LoadOptions& options, absl::FunctionRef<absl::Status()> meanwhile);
  // Whether it has no kernel of its own, and runs in a chain.
  bool IsChained(int kernel) const { return chained_.contains(kernel); }
  // The first that only a fallback has builds all such. For one that is chained, it is the chain's.
  absl::StatusOr<opencl::Kernel> Create(int kernel);
  // After Build: the binaries of all that any run can need.
  absl::StatusOr<PrebuiltKernels> Export();

 private:
  // What the driver builds as one program.
  struct Part {
    std::set<int> kernels;
    std::string source;
    std::string key;
    opencl::Module module;
    bool refused = false;  // Its prebuilt binary was.
  };

  // Is told how many kernels' worth of work has just been done, and may cancel.
  using Advance = absl::FunctionRef<absl::Status(size_t)>;

  std::vector<Part> Divide(const std::set<int>& kernels) const;
  void TakePrebuilt(const LoadOptions& options);
  absl::Status BuildPart(Part& part) const;
  absl::Status BuildParts(std::vector<Part>& parts, Advance advance,
                          absl::FunctionRef<absl::Status()> meanwhile) const;
  absl::Status BuildFallbacks();
  // Launches each kernel of `list` that is not in `launched` yet, with no work, and adds it there.
  absl::Status WarmUp(const StepList& list, std::set<int>& launched, Advance advance);

  opencl::Device& device_;
  const Program& program_;
  std::set<int> chained_;
  std::string defines_;
  std::map<std::string, std::string> prebuilt_;  // Binaries that have not been used yet.
  std::vector<Part> main_;
  std::vector<Part> fallbacks_;
  bool built_ = false;
  std::mutex mutex_;  // For the fallbacks' modules.
  bool fallbacks_built_ = false;
};

}  // namespace weft
