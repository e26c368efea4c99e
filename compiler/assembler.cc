#include "weft/compiler/assembler.h"

#include <utility>

#include "weft/support/status.h"

namespace weft::compiler {

using Role = Program::Role;

Assembler::Assembler(const Context& context) : context_(context) {
  program_.target = context.profile.name;
  program_.checks = context.graph.checks();
  for (const ir::Input& input : context.graph.inputs()) {
    program_.inputs.push_back(
        {input.name, input.declared.shape, AddTensor(input.node, Role::kInput, input.name)});
  }
  for (const auto& [name, id] : context.graph.outputs()) {
    if (!tensors_.contains(id) && context.graph[id].op != ir::Op::kConst)
      AddTensor(id, Role::kOutput, name);
  }
}

int Assembler::AddTensor(ir::NodeId id, Role role, const std::string& name) {
  const ir::Type& type = context_.graph[id].type;
  program_.tensors.push_back({name, role, type.dtype, Product(type.shape) * SizeOf(type.dtype)});
  return tensors_[id] = static_cast<int>(program_.tensors.size()) - 1;
}

absl::StatusOr<int> Assembler::TensorFor(const Argument& argument) {
  if (!argument.constant) return tensors_.at(argument.node);
  const auto [entry, added] = weights_.emplace(
      std::tuple(argument.node, argument.dtype, argument.constant->dims(), argument.layout),
      program_.tensors.size());
  if (added) {
    WEFT_ASSIGN_OR_RETURN(const HostTensor packed, Pack(*argument.constant, argument.layout));
    std::string name =
        argument.node == Argument::kNoNode ? "padding" : context_.graph[argument.node].name;
    if (name.empty()) name = absl::StrCat("%", argument.node);
    program_.tensors.push_back(
        {name, Role::kWeight, argument.dtype, std::ssize(packed.bytes()), packed.shared_bytes()});
  }
  return entry->second;
}

absl::Status Assembler::AddStep(const Group& group) {
  WEFT_ASSIGN_OR_RETURN(GeneratedKernel kernel, GenerateKernel(context_, group));
  Program::Step& step = kernel.step;
  const ir::NodeId root = group.root();
  if (group.overwrites) tensors_[root] = tensors_.at(*group.overwrites);
  if (!tensors_.contains(root)) AddTensor(root, Role::kActivation, step.label);
  for (const Argument& argument : kernel.arguments) {
    WEFT_ASSIGN_OR_RETURN(step.tensors.emplace_back(), TensorFor(argument));
  }
  const auto [entry, added] = kernels_.emplace(kernel.definition, program_.kernels.size());
  if (added) {
    const int size = context_.profile.work_group_size;
    const std::string name = absl::StrCat(kernel.schedule, "_", entry->second);
    program_.kernels.push_back({name,
                                absl::StrCat("__kernel __attribute__((reqd_work_group_size(", size,
                                             ", 1, 1)))\nvoid ", name, kernel.definition),
                                size});
  }
  step.kernel = entry->second;
  program_.steps.push_back(std::move(step));
  program_.needs_fp64 |= kernel.uses_fp64;
  functions_.merge(kernel.functions);
  extents_.merge(kernel.extents);
  return absl::OkStatus();
}

absl::StatusOr<Program> Assembler::Finish() && {
  for (const auto& [name, id] : context_.graph.outputs()) {
    const ir::Node& node = context_.graph[id];
    Argument argument = {id, node.type.dtype, std::nullopt, context_.layouts[id]};
    if (node.op == ir::Op::kConst) argument.constant = node.value;
    WEFT_ASSIGN_OR_RETURN(const int tensor, TensorFor(argument));
    program_.outputs.push_back({name, node.type.shape, tensor});
  }
  if (program_.needs_fp64) program_.prelude = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
  for (const auto& [name, source] : functions_) absl::StrAppend(&program_.prelude, "\n", source);
  std::erase_if(extents_,
                [](const Expr& e) { return e.AsConstant().value_or(kInt64Max) < (1 << 30); });
  program_.index_extents.assign(extents_.begin(), extents_.end());
  return std::move(program_);
}

}  // namespace weft::compiler
