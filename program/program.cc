#include "weft/program/program.h"

#include <algorithm>
#include <bit>

#include "absl/strings/str_join.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft {

namespace {

bool IsWellFormed(const Program& program, const Instruction& instruction) {
  using Kind = Instruction::Kind;
  for (const auto* slots : {&instruction.inputs, &instruction.outputs, &instruction.drops}) {
    if (std::ranges::any_of(*slots,
                            [&](int slot) { return slot < 0 || slot >= program.control->slots; }))
      return false;
  }
  const auto takes = [&](size_t inputs, size_t outputs) {
    return instruction.inputs.size() == inputs && instruction.outputs.size() == outputs;
  };
  const auto target = static_cast<size_t>(instruction.target);
  switch (instruction.kind) {
    case Kind::kRun:
      return instruction.values.size() == 2 * instruction.symbols.size() &&
             target < program.regions.size() &&
             takes(program.regions[target].main.inputs.size(),
                   program.regions[target].main.outputs.size());
    case Kind::kRead:
    case Kind::kBindDims:
      return takes(1, 0);
    case Kind::kMove:
      return instruction.inputs.size() == instruction.outputs.size();
    case Kind::kJump:
      return target < program.control->instructions.size() && instruction.values.size() == 1;
    case Kind::kStack:
    case Kind::kJoin:
      return takes(1, 1);
    case Kind::kReturn:
      return takes(program.outputs.size() + program.states.size(), 0);
    default:
      return true;
  }
}

absl::Status ValidateControl(const Program& program) {
  const auto& [checks, slots, instructions] = *program.control;
  const auto inputs = std::ssize(program.inputs) + std::ssize(program.states);
  size_t filled = inputs;
  for (const Instruction& instruction : instructions) {
    if (!IsWellFormed(program, instruction)) return Invalid("an instruction is malformed");
    if (!std::ranges::all_of(instruction.values, &Expr::valid))
      return Invalid("a size of ", instruction.origin, " overflows or is too complex");
    filled += instruction.outputs.size();
  }
  if (instructions.empty() || instructions.back().kind != Instruction::Kind::kReturn ||
      slots < inputs || static_cast<size_t>(slots) > filled) {
    return Invalid("the control does not suit the program");
  }
  return absl::OkStatus();
}

absl::Status ValidateKernels(const KernelTable& table) {
  const auto is_function = [&](int i) { return i >= 0 && i < std::ssize(table.functions); };
  for (const KernelTable::Kernel& kernel : table.kernels) {
    if (kernel.work_group_size < 1 || kernel.work_group_size > 4096)
      return Invalid("a work-group size is out of range");
    if (!std::ranges::all_of(kernel.functions, is_function))
      return Invalid("kernel ", Quote(kernel.name), " lacks a function");
  }
  return absl::OkStatus();
}

// Those of its inputs, and those of its outputs.
using PortTypes = std::pair<std::vector<DType>, std::vector<DType>>;

PortTypes PortTypesOf(const StepList& list) {
  PortTypes types;
  for (const int input : list.inputs) types.first.push_back(list.tensors[input].dtype);
  for (const StepList::Output& output : list.outputs)
    types.second.push_back(list.tensors[output.tensor].dtype);
  return types;
}

// `setup` is valid, or null if the list can have no computed weights.
absl::Status ValidateList(const StepList& list, const KernelTable& table, const StepList* setup) {
  for (const StepList::Tensor& tensor : list.tensors) {
    if (!tensor.computed) continue;
    const auto number = static_cast<size_t>(*tensor.computed);
    if (setup == nullptr || number >= setup->outputs.size() ||
        tensor.role != StepList::Role::kWeight || tensor.is_texture() ||
        tensor.size != setup->tensors[setup->outputs[number].tensor].size)
      return Invalid("the setup does not compute ", Quote(tensor.name));
  }
  return Validate(list, table.kernels.size());
}

}  // namespace

absl::Status Validate(const Program& program) {
  WEFT_RETURN_IF_ERROR(ValidateKernels(program.kernels));
  const StepList* setup = program.setup ? &*program.setup : nullptr;
  if (setup != nullptr) {
    WEFT_RETURN_IF_ERROR(ValidateList(*setup, program.kernels, nullptr));
    if (!setup->inputs.empty()) return Invalid("the setup has inputs");
  }
  for (const auto& [main, fallback] : program.regions) {
    WEFT_RETURN_IF_ERROR(ValidateList(main, program.kernels, setup));
    if (!fallback) continue;
    WEFT_RETURN_IF_ERROR(ValidateList(*fallback, program.kernels, setup));
    if (PortTypesOf(*fallback) != PortTypesOf(main))
      return Invalid("a fallback has other inputs or outputs than its region");
  }
  PortTypes types;
  for (const Program::Port& input : program.inputs) {
    if (input.is_symbol && (!input.shape.empty() || input.dtype != DType::kI64))
      return Invalid(Quote(input.name), " is not an int64 scalar");
    types.first.push_back(input.dtype);
  }
  for (const Program::Port& output : program.outputs) types.second.push_back(output.dtype);
  for (const auto& [port, start, axis, length, next_length] : program.states) {
    if (start.size() != port.shape.size() || axis < -1 || axis >= std::ssize(start) ||
        (axis >= 0 && !port.shape[axis].IsSymbol()))
      return Invalid("state ", Quote(port.name), " is malformed");
    types.first.push_back(port.dtype);
    types.second.push_back(port.dtype);
  }
  if (program.control) return ValidateControl(program);
  if (program.regions.size() != 1 || PortTypesOf(program.regions[0].main) != types)
    return Invalid("a program with no control needs one region, with its inputs and outputs");
  return absl::OkStatus();
}

std::vector<const StepList*> MainLists(const Program& program) {
  std::vector<const StepList*> lists;
  for (const Region& region : program.regions) lists.push_back(&region.main);
  if (program.setup) lists.push_back(&*program.setup);
  return lists;
}

std::set<int> KernelsOf(const Program& program, bool fallbacks) {
  std::vector<const StepList*> lists = MainLists(program);
  for (const auto& [main, fallback] : program.regions) {
    if (fallback && fallbacks) lists.push_back(&*fallback);
  }
  std::set<int> kernels;
  for (const StepList* list : lists) {
    for (const StepList::Step& step : list->steps) kernels.insert(step.kernel);
  }
  return kernels;
}

std::string SourceOf(const Program& program) {
  return SourceOf(program.kernels, KernelsOf(program, /*fallbacks=*/false));
}

const std::vector<Check>& ChecksOf(const Program& program) {
  return program.control ? program.control->checks : program.regions[0].main.checks;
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

std::set<std::string> StateLengths(const Program& program) {
  std::set<std::string> lengths;
  for (const Program::State& state : program.states) {
    if (state.axis >= 0) lengths.insert(state.length);
  }
  return lengths;
}

int64_t CapacityFor(int64_t length) {
  return static_cast<int64_t>(std::bit_ceil<uint64_t>(std::clamp<int64_t>(length, 64, INT32_MAX)));
}

Bindings WithFreshState(const Program& program, Bindings dims) {
  for (const auto& [port, start, axis, length, next_length] : program.states) {
    for (int i = 0; i < std::ssize(start); ++i) {
      if (!port.shape[i].IsSymbol()) continue;
      dims.emplace(i == axis ? length : port.shape[i].name(), Evaluate(start[i], dims).value_or(0));
    }
  }
  for (const auto& [port, start, axis, length, next_length] : program.states) {
    if (axis >= 0)
      dims.emplace(port.shape[axis].name(), CapacityFor(Evaluate(next_length, dims).value_or(0)));
  }
  return dims;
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
  return RunChecks(ChecksOf(program), WithFreshState(program, dims));
}

}  // namespace weft
