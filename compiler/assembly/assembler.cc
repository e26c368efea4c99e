#include "weft/compiler/assembly/assembler.h"

#include <utility>

#include "weft/compiler/assembly/model_nodes.h"
#include "weft/compiler/assembly/packing.h"
#include "weft/compiler/schedules/schedules.h"
#include "weft/ir/queries.h"
#include "weft/support/status.h"

namespace weft::compiler {

using Role = StepList::Role;

namespace {

absl::StatusOr<HostTensor> PackArgument(const HostTensor& value, const Argument& argument) {
  WEFT_ASSIGN_OR_RETURN(const HostTensor converted, Convert(value, argument.storage.dtype));
  const texture::Packing packing = argument.storage.packing;
  return packing.is_texture() ? texture::PackImage(converted, packing)
                              : Pack(converted, argument.layout);
}

}  // namespace

Assembler::Assembler(const Context& context, const StoragePlan& storage, const Tuning& tuning,
                     PackedConstants& packed, KernelSet& kernels)
    : context_(context), storage_(storage), tuning_(tuning), packed_(packed), kernels_(kernels) {
  const ir::Graph& graph = context.graph;
  list_.checks = graph.checks();
  for (const ir::Input& input : graph.inputs())
    list_.inputs.push_back(AddTensor(input.node, Role::kInput, {input.declared.dtype}));
  for (ir::NodeId id = 0; id < graph.size(); ++id) {
    if (WritesInPlace(graph[id])) tensors_[{id, {}}] = tensors_.at({graph[id].operands[0], {}});
  }
  for (const auto& [name, id] : graph.outputs()) {
    if (tensors_.contains({id, {}}) || graph[id].op == ir::Op::kConst) continue;
    AddTensor(id, Role::kOutput, {graph[id].type.dtype});
    list_.tensors.back().name = name;
  }
}

StepList::Tensor Assembler::Describe(ir::NodeId id, Role role, const ir::Shape& shape,
                                     Storage storage) const {
  StepList::Tensor tensor = {id == kNoNode ? "padding" : context_.graph[id].name, role,
                             storage.dtype, Product(shape) * SizeOf(storage.dtype)};
  if (tensor.name.empty()) tensor.name = absl::StrCat("%", id);
  if (storage.packing.is_texture()) {
    const texture::Extent extent = ExtentOf(shape, storage.packing);
    tensor.scope = static_cast<StepList::Scope>(storage.packing.scope);
    tensor.height = extent.height;
    tensor.width = extent.width;
    tensor.size = extent.height * extent.width * texture::kTexelLanes * SizeOf(storage.dtype);
  } else if (const auto why = storage_.why_not_texture.find(id);
             why != storage_.why_not_texture.end()) {
    tensor.why_not_texture = why->second;
  }
  return tensor;
}

int Assembler::AddTensor(ir::NodeId id, Role role, Storage storage) {
  list_.tensors.push_back(Describe(id, role, context_.graph[id].type.shape, storage));
  return tensors_[{id, storage.packing}] = static_cast<int>(list_.tensors.size()) - 1;
}

absl::StatusOr<int> Assembler::TensorFor(const Argument& argument) {
  if (!argument.constant) return tensors_.at({argument.node, argument.storage.packing});
  const std::tuple key(argument.node, argument.storage, argument.constant->dims(), argument.layout);
  const auto [entry, added] = weights_.emplace(key, list_.tensors.size());
  if (!added) return entry->second;
  if (!packed_.contains(key)) {
    WEFT_ASSIGN_OR_RETURN(packed_[key], PackArgument(*argument.constant, argument));
  }
  StepList::Tensor& tensor = list_.tensors.emplace_back(Describe(
      argument.node, Role::kWeight, ir::ToShape(argument.constant->dims()), argument.storage));
  tensor.data = packed_[key].shared_bytes();
  tensor.size = std::ssize(tensor.data.view);
  return entry->second;
}

absl::Status Assembler::AddGroup(const Group& group, Scheduler scheduler) {
  const std::string key = TuningKey({context_, group});
  const Profile profile = tuning_.Apply(key, context_.profile);
  const Context tuned = {context_.graph, profile, context_.layouts, context_.stored,
                         context_.quantised};
  const Task task(tuned, group);

  const auto home = group.homes.find(group.root());
  const std::pair root(home != group.homes.end() ? home->second.whole : group.root(),
                       group.result.packing);
  if (group.overwrites) tensors_[root] = tensors_.at({*group.overwrites, {}});
  if (!tensors_.contains(root)) AddTensor(root.first, Role::kActivation, group.result);
  for (const ir::NodeId id : group.trips ? group.trips->stages : std::vector<ir::NodeId>())
    AddTensor(id, Role::kActivation, task.StorageOf(id));
  for (const Variant& variant : scheduler(task).variants) {
    if (variant.runs != 0) WEFT_RETURN_IF_ERROR(AddVariant(task, variant, key));
  }
  return absl::OkStatus();
}

absl::Status Assembler::AddVariant(const Task& task, const Variant& variant,
                                   const std::string& key) {
  const auto first_temporary = static_cast<int>(list_.tensors.size());
  for (const ir::Type& type : variant.tensors.temporaries) {
    StepList::Tensor& tensor = list_.tensors.emplace_back(
        Describe(task.group().root(), Role::kActivation, type.shape, {type.dtype}));
    absl::StrAppend(&tensor.name, " (temporary)");
    tensor.size = tensor.size * variant.runs;
    if (!storage_.why_not_texture.empty()) tensor.why_not_texture = "it is a schedule's temporary";
  }
  for (const Launch& launch : variant.launches) {
    WEFT_ASSIGN_OR_RETURN(GeneratedKernel kernel,
                          GenerateKernel(task, variant, launch, storage_.is_fallback));
    StepList::Step& step = kernel.step;
    for (const Argument& argument : kernel.arguments) {
      WEFT_ASSIGN_OR_RETURN(step.tensors.emplace_back(), argument.temporary
                                                             ? first_temporary + *argument.temporary
                                                             : TensorFor(argument));
    }
    step.kernel = kernels_.Add(std::move(kernel.text));
    step.tuning_key = key;
    step.nodes = ModelNodesOf(task);
    list_.steps.push_back(std::move(step));
    extents_.merge(kernel.extents);
  }
  return absl::OkStatus();
}

absl::StatusOr<StepList> Assembler::Assemble(Scheduler scheduler,
                                             absl::FunctionRef<void(const Group&)> done) && {
  for (const Group& group : storage_.groups) {
    WEFT_RETURN_IF_ERROR(AddGroup(group, scheduler));
    done(group);
  }
  for (const auto& [name, id] : context_.graph.outputs()) {
    const ir::Node& node = context_.graph[id];
    Argument argument = {id, {node.type.dtype}, std::nullopt, context_.layouts[id]};
    if (node.op == ir::Op::kConst) argument.constant = node.value;
    WEFT_ASSIGN_OR_RETURN(const int tensor, TensorFor(argument));
    list_.outputs.push_back({tensor, node.type.shape});
  }
  std::erase_if(extents_,
                [](const Expr& e) { return e.AsConstant().value_or(kInt64Max) < (1 << 30); });
  list_.index_extents.assign(extents_.begin(), extents_.end());
  return std::move(list_);
}

}  // namespace weft::compiler
