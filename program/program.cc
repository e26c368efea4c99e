#include "weft/program/program.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft {

namespace {

bool IsWellFormed(const Program& program, const Instruction& instruction) {
  using Kind = Instruction::Kind;
  for (const auto* slots : {&instruction.inputs, &instruction.outputs, &instruction.drops}) {
    if (std::ranges::any_of(*slots, [&](int slot) { return slot < 0 || slot >= program.slots; }))
      return false;
  }
  const auto takes = [&](size_t inputs, size_t outputs) {
    return instruction.inputs.size() == inputs && instruction.outputs.size() == outputs;
  };
  const auto target = static_cast<size_t>(instruction.target);
  switch (instruction.kind) {
    case Kind::kRun:
      return target < program.regions.size() &&
             takes(program.regions[target].inputs.size(), program.regions[target].outputs.size());
    case Kind::kRead:
    case Kind::kBindDims:
      return takes(1, 0);
    case Kind::kMove:
      return instruction.inputs.size() == instruction.outputs.size();
    case Kind::kJump:
      return target < program.control.size() && instruction.values.size() == 1;
    case Kind::kStack:
    case Kind::kJoin:
      return takes(1, 1);
    case Kind::kReturn:
      return takes(program.outputs.size(), 0);
    default:
      return true;
  }
}

absl::Status ValidateSizes(const Program& program) {
  const auto all_valid = [](absl::Span<const Expr> exprs) {
    return std::ranges::all_of(exprs, &Expr::valid);
  };
  const auto error = [](const std::string& what) {
    return Invalid("a size of ", what, " overflows or is too complex");
  };
  for (const Program::Tensor& tensor : program.tensors) {
    if (!all_valid({tensor.size, tensor.height, tensor.width})) return error(Quote(tensor.name));
  }
  for (const Program::Step& step : program.steps) {
    if (!all_valid(step.scalars) || !all_valid(step.wide_scalars) ||
        !all_valid({step.work_items, step.flops}))
      return error(Quote(step.label));
  }
  for (const Instruction& instruction : program.control) {
    if (!all_valid(instruction.values)) return error(instruction.origin);
  }
  for (const Program::Image& image : program.images) {
    if (!all_valid({image.height, image.width})) return error("an image");
  }
  return all_valid(program.index_extents) ? absl::OkStatus() : error("a tensor");
}

absl::Status ValidateControl(const Program& program) {
  if (program.control.empty() && program.regions.empty()) return absl::OkStatus();
  size_t filled = program.inputs.size();
  for (const Instruction& instruction : program.control) {
    if (!IsWellFormed(program, instruction)) return Invalid("an instruction is malformed");
    filled += instruction.outputs.size();
  }
  if (program.control.empty() || program.control.back().kind != Instruction::Kind::kReturn ||
      !program.steps.empty() || !program.fallback.empty() ||
      program.slots < std::ssize(program.inputs) || static_cast<size_t>(program.slots) > filled) {
    return Invalid("the control does not suit the program");
  }
  for (const Program& region : program.regions) {
    if (!region.control.empty()) return Invalid("a region has control");
    WEFT_RETURN_IF_ERROR(Validate(region));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Span<const Program> PartsOf(const Program& program) {
  return program.control.empty() ? absl::MakeConstSpan(&program, 1)
                                 : absl::MakeConstSpan(program.regions);
}

absl::Status Validate(const Program& program) {
  WEFT_RETURN_IF_ERROR(ValidateControl(program));
  WEFT_RETURN_IF_ERROR(ValidateSizes(program));
  using Role = Program::Role;
  const auto is_tensor = [&](int i) { return i >= 0 && i < std::ssize(program.tensors); };
  for (const Program::Tensor& tensor : program.tensors) {
    if (tensor.role == Role::kWeight && tensor.size != std::ssize(tensor.data.view)) {
      return Invalid("weight ", Quote(tensor.name), " does not have its size");
    }
    const bool has_image = tensor.is_texture() && tensor.role == Role::kActivation;
    if (has_image ? tensor.image < 0 || tensor.image >= std::ssize(program.images)
                  : tensor.image != -1) {
      return Invalid(Quote(tensor.name), " lacks its image, or has one that it should not");
    }
    if (tensor.is_texture() &&
        (tensor.size != tensor.height * tensor.width * 4 * SizeOf(tensor.dtype) ||
         (!has_image && tensor.role != Role::kWeight) ||
         (tensor.dtype != DType::kF32 && tensor.dtype != DType::kF16))) {
      return Invalid(Quote(tensor.name), " cannot be the texture that it says it is");
    }
  }
  for (const auto* ports : {&program.inputs, &program.outputs}) {
    for (const Program::Port& port : *ports) {
      if (!is_tensor(port.tensor)) return Invalid(Quote(port.name), " has no tensor");
      if (port.is_symbol &&
          (!port.shape.empty() || program.tensors[port.tensor].dtype != DType::kI64))
        return Invalid(Quote(port.name), " is not an int64 scalar");
      const Role role = program.tensors[port.tensor].role;
      if (ports == &program.inputs ? role != Role::kInput : role == Role::kActivation) {
        return Invalid(Quote(port.name), " has a tensor of the wrong role");
      }
    }
  }
  for (const Program::Kernel& kernel : program.kernels) {
    if (kernel.work_group_size < 1 || kernel.work_group_size > 4096)
      return Invalid("a work-group size is out of range");
  }
  for (const Program::Step& step : program.steps) {
    if (step.kernel < 0 || step.kernel >= std::ssize(program.kernels) || step.tensors.empty() ||
        !std::ranges::all_of(step.tensors, is_tensor)) {
      return Invalid("step ", Quote(step.label), " lacks its kernel or a tensor");
    }
  }
  if (ArenaBuffers(program).size() != program.plan.block_of.size()) {
    return Invalid("the plan does not cover the activations");
  }
  if (program.fallback.size() > 1) return Invalid("there is more than one fallback");
  for (const Program& fallback : program.fallback) WEFT_RETURN_IF_ERROR(Validate(fallback));
  return planner::Placer::Create(program.plan).status();
}

std::string SourceOf(const Program& program) {
  std::string source = program.prelude;
  for (const Program::Kernel& kernel : program.kernels)
    absl::StrAppend(&source, "\n", kernel.source);
  return source;
}

std::vector<std::string> DimNames(const Program& program) {
  std::vector<std::string> names;
  for (const Program::Port& input : program.inputs) {
    if (input.is_symbol) names.push_back(input.name);
    for (const Expr& dim : input.shape) {
      if (dim.IsSymbol() && std::ranges::count(names, dim.name()) == 0) names.push_back(dim.name());
    }
  }
  return names;
}

absl::Status CheckDims(const Program& program, const Bindings& dims) {
  const std::vector<std::string> names = DimNames(program);
  const auto error = [&](const std::string& name, absl::string_view problem) {
    return Invalid("dim ", Quote(name), " ", problem, "; the model's dims are [",
                   absl::StrJoin(names, ", "), "]");
  };
  for (const auto& [name, size] : dims) {
    if (std::ranges::count(names, name) == 0) return error(name, "is unknown");
    const auto is_value = [&, &name = name](const Program::Port& port) {
      return port.is_symbol && port.name == name;
    };
    if (size < 0 && std::ranges::none_of(program.inputs, is_value))
      return error(name, "is negative");
  }
  for (const std::string& name : names) {
    if (!dims.contains(name)) return error(name, "has no value");
  }
  return RunChecks(program.checks, dims);
}

std::vector<planner::Buffer> TensorBuffers(const Program& program) {
  std::vector<planner::Buffer> buffers;
  buffers.reserve(program.tensors.size());
  for (const Program::Tensor& tensor : program.tensors) {
    buffers.push_back({.name = tensor.name,
                       .size = tensor.size,
                       .alignment = Program::kAlignment,
                       .scope = tensor.is_texture() ? 1 : 0,
                       .dtype = static_cast<int>(tensor.dtype)});
  }
  for (int64_t step = std::ssize(program.steps) - 1; step >= 0; --step) {
    for (const int tensor : program.steps[step].tensors) {
      buffers[tensor].first_use = step;
      buffers[tensor].last_use = std::max(buffers[tensor].last_use, step);
    }
  }
  return buffers;
}

std::vector<planner::Buffer> ArenaBuffers(const Program& program) {
  std::vector<planner::Buffer> buffers = TensorBuffers(program, Program::Role::kActivation);
  std::erase_if(buffers, [](const planner::Buffer& buffer) { return buffer.scope != 0; });
  return buffers;
}

std::vector<planner::Buffer> TensorBuffers(const Program& program, Program::Role role) {
  std::vector<planner::Buffer> all = TensorBuffers(program);
  std::vector<planner::Buffer> chosen;
  for (size_t i = 0; i < all.size(); ++i) {
    if (program.tensors[i].role == role) chosen.push_back(std::move(all[i]));
  }
  return chosen;
}

}  // namespace weft
