#include "weft/runtime/loaded_kernels.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <thread>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "weft/opencl/device_access.h"
#include "weft/opencl/queue.h"
#include "weft/opencl/queue_access.h"
#include "weft/program/limits.h"
#include "weft/runtime/arguments.h"
#include "weft/runtime/chain.h"
#include "weft/runtime/chain_source.h"
#include "weft/runtime/prebuilt_search.h"
#include "weft/support/notice.h"
#include "weft/support/status.h"

namespace weft {
namespace {

// Each program costs a driver some time of its own, and each thread a compiler's memory.
constexpr size_t kLeastPartBytes = 16 << 10;
constexpr size_t kMostParts = 8;
constexpr size_t kMostThreads = 4;
constexpr std::chrono::milliseconds kReportInterval(50);

// PoCL compiles under one lock, at a kernel's first launch, and takes 0.3 s more for each program.
// Oclgrind crashes if two threads build in one context.
bool BuildsInParallel(const opencl::DeviceInfo& device) {
  return !opencl::IsPocl(device) && device.platform != "Oclgrind";
}

bool CachesLate(const opencl::DeviceInfo& device) {
  return device.type == opencl::DeviceInfo::Type::kCpu;
}

// PoCL 5 and 6 abort on assembly, unless it is in a body that stands apart from its kernel.
bool TakesAssembly(const opencl::DeviceInfo& device, const KernelTable& table) {
  const auto has_assembly = [&](int i) { return absl::StrContains(table.functions[i], "__asm__"); };
  return !opencl::IsPocl(device) ||
         std::ranges::none_of(table.kernels, [&](const KernelTable::Kernel& kernel) {
           return std::ranges::any_of(kernel.functions, has_assembly) && BodyOf(kernel).empty();
         });
}

bool HasVnni([[maybe_unused]] const opencl::DeviceInfo& device) {
#ifdef __x86_64__
  return device.type == opencl::DeviceInfo::Type::kCpu && __builtin_cpu_supports("avx512vnni");
#else
  return false;
#endif
}

bool CanOutgrowAnImage(const StepList& list) {
  return std::ranges::any_of(list.images, [](const StepList::Image& image) {
    return !image.height.is_constant() || !image.width.is_constant();
  });
}

absl::Status Unwatched(size_t /*kernels*/) { return absl::OkStatus(); }

}  // namespace

LoadedKernels::LoadedKernels(opencl::Device& device, const Program& program, bool texels_in_buffers)
    : device_(device), program_(program), chained_(ChainedKernels(device.info(), program)) {
  const opencl::DeviceInfo& info = device.info();
  // Kernels have a portable body for each of these.
  std::vector<absl::string_view> flags;
  if (info.fp16) flags.emplace_back("-DHALF_ARITHMETIC");
  if (HasVnni(info) && TakesAssembly(info, program.kernels)) flags.emplace_back("-DX86_VNNI");
  if (info.sub_groups) flags.emplace_back("-DSUB_GROUPS");
  if (info.type == opencl::DeviceInfo::Type::kGpu) flags.emplace_back("-DNATIVE_EXP");
  if (texels_in_buffers) flags.emplace_back(kTexelsInBuffers);
  defines_ = absl::StrJoin(flags, " ");
  const std::set<int> main = KernelsOf(program, /*fallbacks=*/false);
  std::set<int> others = KernelsOf(program, /*fallbacks=*/true);
  std::erase_if(others, [&](int kernel) { return main.contains(kernel); });
  main_ = Divide(main);
  fallbacks_ = Divide(others);
}

LoadedKernels::~LoadedKernels() {
  // One that has failed or been cancelled should end at once.
  if (!built_) return;
  for (Part& part : main_) device_.Cache(part.module);
  for (Part& part : fallbacks_) device_.Cache(part.module);
}

// The result does not depend on the host's cores, so binaries suit any machine with the device.
std::vector<LoadedKernels::Part> LoadedKernels::Divide(const std::set<int>& kernels) const {
  const auto bytes_of = [&](int kernel) { return program_.kernels.kernels[kernel].source.size(); };
  size_t bytes = 0;
  for (const int kernel : kernels) bytes += bytes_of(kernel);
  const size_t wanted = BuildsInParallel(device_.info()) ? bytes / kLeastPartBytes : 1;
  std::vector<Part> parts(std::min(std::clamp<size_t>(wanted, 1, kMostParts), kernels.size()));
  std::vector<int> longest_first(kernels.begin(), kernels.end());
  std::ranges::stable_sort(longest_first, std::greater(), bytes_of);
  std::vector<size_t> sizes(parts.size());
  for (const int kernel : longest_first) {
    const auto least = std::ranges::min_element(sizes);
    *least += bytes_of(kernel) + 1;
    parts[least - sizes.begin()].kernels.insert(kernel);
  }
  for (Part& part : parts) {
    part.source = SourceWithChain(program_, part.kernels, chained_);
    part.key = opencl::DeviceAccess::KeyOf(device_, part.source, defines_);
  }
  return parts;
}

void LoadedKernels::TakePrebuilt(const LoadOptions& options) {
  if (options.prebuilt.empty() && options.prebuilt_bytes.empty()) return;
  std::vector<std::string> keys;
  for (const Part& part : main_) keys.push_back(part.key);
  absl::StatusOr<PrebuiltKernels> found = FindPrebuilt(options, device_.info(), keys);
  if (found.ok()) {
    prebuilt_ = std::move(found->binaries);
  } else {
    Notify(options.on_notice,
           absl::StrCat(found.status().message(), "; the kernels are built as usual"));
  }
}

absl::Status LoadedKernels::BuildPart(Part& part) const {
  if (part.module.handle.get() != nullptr) return absl::OkStatus();
  if (const auto binary = prebuilt_.find(part.key); binary != prebuilt_.end()) {
    absl::StatusOr<opencl::Module> module =
        opencl::DeviceAccess::BuildBinary(device_, binary->second, defines_);
    part.refused = !module.ok();
    if (module.ok()) {
      part.module = *std::move(module);
      return absl::OkStatus();
    }
  }
  WEFT_ASSIGN_OR_RETURN(part.module, device_.Build(part.source, defines_));
  if (!CachesLate(device_.info())) device_.Cache(part.module);
  return absl::OkStatus();
}

absl::Status LoadedKernels::BuildParts(std::vector<Part>& parts, Advance advance,
                                       absl::FunctionRef<absl::Status()> meanwhile) const {
  std::atomic<size_t> next = 0;
  std::atomic<size_t> unreported = 0;
  const auto work = [&]() -> absl::Status {
    for (size_t i = next++; i < parts.size(); i = next++) {
      if (absl::Status built = BuildPart(parts[i]); !built.ok()) {
        next = parts.size();
        return built;
      }
      unreported += parts[i].kernels.size();
    }
    return absl::OkStatus();
  };
  // On any way out, they take no more parts and are then waited for.
  std::vector<std::future<absl::Status>> workers;
  const auto take_all = [&](std::atomic<size_t>* taken) { *taken = parts.size(); };
  const std::unique_ptr<std::atomic<size_t>, decltype(take_all)> stop(&next, take_all);
  const size_t threads = std::clamp<size_t>(std::thread::hardware_concurrency(), 1, kMostThreads);
  while (workers.size() < std::min(threads, parts.size()))
    workers.push_back(std::async(std::launch::async | std::launch::deferred, work));
  WEFT_RETURN_IF_ERROR(meanwhile());
  for (std::future<absl::Status>& worker : workers) {
    while (worker.wait_for(kReportInterval) == std::future_status::timeout)
      WEFT_RETURN_IF_ERROR(advance(unreported.exchange(0)));
    WEFT_RETURN_IF_ERROR(worker.get());
  }
  return advance(unreported.exchange(0));
}

absl::Status LoadedKernels::Build(const LoadOptions& options,
                                  absl::FunctionRef<absl::Status()> meanwhile) {
  // Each kernel counts when it is built and when it is launched, since drivers differ in which of
  // the two takes the time.
  const size_t total = 2 * KernelsOf(program_, /*fallbacks=*/false).size();
  size_t done = 0;
  const auto advance = [&](size_t kernels) {
    done += kernels;
    const double share = total == 0 ? 1 : static_cast<double>(done) / static_cast<double>(total);
    return !options.on_progress || options.on_progress(share)
               ? absl::OkStatus()
               : absl::CancelledError("the load was cancelled");
  };
  WEFT_RETURN_IF_ERROR(advance(0));
  TakePrebuilt(options);
  WEFT_RETURN_IF_ERROR(BuildParts(main_, advance, meanwhile));
  for (const Part& part : main_) prebuilt_.erase(part.key);
  if (std::ranges::any_of(main_, &Part::refused)) {
    Notify(options.on_notice, absl::StrCat(NameOfPrebuilt(options), ": the driver refuses its ",
                                           "binaries; the kernels are built as usual"));
  }
  std::set<int> launched;
  for (const StepList* list : MainLists(program_))
    WEFT_RETURN_IF_ERROR(WarmUp(*list, launched, advance));
  built_ = true;
  return absl::OkStatus();
}

absl::Status LoadedKernels::BuildFallbacks() {
  const std::lock_guard lock(mutex_);
  if (fallbacks_built_) return absl::OkStatus();
  WEFT_RETURN_IF_ERROR(BuildParts(fallbacks_, Unwatched, absl::OkStatus));
  fallbacks_built_ = true;
  prebuilt_.clear();
  return absl::OkStatus();
}

absl::StatusOr<opencl::Kernel> LoadedKernels::Create(int kernel) {
  const auto has_it = [&](const Part& part) { return part.kernels.contains(kernel); };
  auto part = std::ranges::find_if(main_, has_it);
  if (part == main_.end()) {
    WEFT_RETURN_IF_ERROR(BuildFallbacks());
    part = std::ranges::find_if(fallbacks_, has_it);
  }
  const KernelTable::Kernel& entry = program_.kernels.kernels[kernel];
  return device_.CreateKernel(part->module, IsChained(kernel) ? kChainKernel : entry.name,
                              entry.work_group_size);
}

absl::Status LoadedKernels::WarmUp(const StepList& list, std::set<int>& launched, Advance advance) {
  if (list.steps.empty()) return absl::OkStatus();
  WEFT_ASSIGN_OR_RETURN(opencl::Queue queue, opencl::Queue::Create(device_));
  WEFT_ASSIGN_OR_RETURN(const opencl::Buffer unused, device_.Allocate(kTensorAlignment));
  // One stands in for the images that are written, and one for those that are read.
  std::array<opencl::Buffer, 2> images;
  for (opencl::Buffer& image : images) {
    if (std::ranges::none_of(list.tensors, &StepList::Tensor::is_texture)) break;
    WEFT_ASSIGN_OR_RETURN(image, device_.CreateImage({1, 1}));
  }
  std::vector<DeviceAddress> nowhere(list.tensors.size());
  for (const StepList::Step& step : list.steps) {
    if (!launched.insert(step.kernel).second) continue;
    for (const int tensor : step.tensors) {
      if (list.tensors[tensor].is_texture())
        nowhere[tensor].buffer = images[tensor == step.tensors[0] ? 0 : 1].get();
    }
    WEFT_ASSIGN_OR_RETURN(opencl::Kernel kernel, Create(step.kernel));
    const Geometry::Launch no_work = {std::vector<int32_t>(step.scalars.size(), 1),
                                      std::vector<int64_t>(step.wide_scalars.size(), 1)};
    if (IsChained(step.kernel)) {
      Chain chain(std::move(kernel), 1);
      WEFT_RETURN_IF_ERROR(chain.Add(step, nowhere, no_work, unused.get(), 0, 0));
      WEFT_RETURN_IF_ERROR(chain.Launch(queue));
      WEFT_RETURN_IF_ERROR(queue.Finish());
    } else {
      WEFT_RETURN_IF_ERROR(SetArguments(kernel, list, step, nowhere, no_work, unused.get(), 0));
      WEFT_RETURN_IF_ERROR(opencl::QueueAccess::LaunchFolded(
          queue, kernel, 0, program_.kernels.kernels[step.kernel].work_group_size));
      WEFT_RETURN_IF_ERROR(queue.Finish());
    }
    WEFT_RETURN_IF_ERROR(advance(1));
  }
  return absl::OkStatus();
}

absl::StatusOr<PrebuiltKernels> LoadedKernels::Export() {
  std::set<int> launched = KernelsOf(program_, /*fallbacks=*/false);
  for (const auto& [main, fallback] : program_.regions) {
    if (fallback && CanOutgrowAnImage(main))
      WEFT_RETURN_IF_ERROR(WarmUp(*fallback, launched, Unwatched));
  }
  PrebuiltKernels exported = {device_.info().name, DriverOf(device_.info())};
  for (const std::vector<Part>* parts : {&main_, &fallbacks_}) {
    for (const Part& part : *parts) {
      if (part.module.handle.get() == nullptr) continue;
      WEFT_ASSIGN_OR_RETURN(exported.binaries[part.key],
                            opencl::DeviceAccess::BinaryOf(part.module));
    }
  }
  return exported;
}

}  // namespace weft
