// Carries out a program's instructions, for one run.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/runtime/launcher.h"
#include "weft/runtime/loaded_program.h"

namespace weft {

class Controller {
 public:
  using FindLauncher = std::function<absl::StatusOr<Launcher*>(size_t region, const Bindings&)>;

  Controller(const LoadedProgram& model, Workspace& workspace, FindLauncher find_launcher,
             Bindings dims)
      : model_(model),
        workspace_(workspace),
        find_launcher_(std::move(find_launcher)),
        symbols_(std::move(dims)),
        slots_(model.program().control->slots) {}

  // As Launcher::Enqueue. It waits for the device only to read a size.
  absl::StatusOr<std::vector<AnyTensor>> Run(absl::Span<const AnyTensor> inputs,
                                             Destination destination) &&;

 private:
  // A tensor, in either place or both; or a stack, whose memory has room for more.
  struct Slot {
    std::optional<HostTensor> host;
    std::optional<DeviceTensor> device;
    Dims stack;  // The count, and then the dims of each.
  };

  absl::StatusOr<DeviceTensor> OnDevice(int slot);
  // Has its elements after the next wait.
  absl::StatusOr<HostTensor> OnHost(int slot);
  absl::Status Execute(const Instruction& instruction, const Dims& values);
  absl::Status RunRegion(const Instruction& instruction, const Dims& values);
  absl::Status Stack(const Instruction& instruction, const Dims& values);
  absl::Status Bind(const Instruction& instruction, const Dims& values);

  const LoadedProgram& model_;
  Workspace& workspace_;
  FindLauncher find_launcher_;
  Bindings symbols_;
  std::vector<Slot> slots_;
};

}  // namespace weft
