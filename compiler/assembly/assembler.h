// Collects kernels and tensors into a program.
#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "weft/compiler/assembly/kernel.h"
#include "weft/compiler/assembly/kernel_set.h"
#include "weft/compiler/decisions/storage.h"
#include "weft/compiler/target/tuning.h"
#include "weft/program/program.h"

namespace weft::compiler {

// Constants in the forms that kernels want. Programs that share one share their bytes.
using PackedConstants = std::map<std::tuple<ir::NodeId, Storage, Dims, Layout>, HostTensor>;

// A constant that several kernels want in one form is kept once.
class Assembler {
 public:
  Assembler(const Context& context, const StoragePlan& storage, const Tuning& tuning,
            PackedConstants& packed, KernelSet& kernels);

  // The result lacks only its plans. `done` is told of each group when its weights are packed.
  absl::StatusOr<StepList> Assemble(Scheduler scheduler,
                                    absl::FunctionRef<void(const Group&)> done) &&;

 private:
  StepList::Tensor Describe(ir::NodeId id, StepList::Role role, const ir::Shape& shape,
                            Storage storage) const;
  int AddTensor(ir::NodeId id, StepList::Role role, Storage storage);
  absl::StatusOr<int> TensorFor(const Argument& argument);
  absl::Status AddGroup(const Group& group, Scheduler scheduler);
  absl::Status AddVariant(const Task& task, const Variant& variant, const std::string& key);

  const Context& context_;
  const StoragePlan& storage_;
  const Tuning& tuning_;
  PackedConstants& packed_;
  KernelSet& kernels_;
  StepList list_;
  std::map<std::pair<ir::NodeId, texture::Packing>, int> tensors_;
  std::map<PackedConstants::key_type, int> weights_;
  std::set<Expr> extents_;
};

}  // namespace weft::compiler
