#include "weft/runtime/controller.h"

#include <algorithm>
#include <utility>

#include "weft/support/status.h"

namespace weft {
namespace {

using Kind = Instruction::Kind;

}  // namespace

absl::StatusOr<DeviceTensor> Controller::OnDevice(int slot) {
  auto& [host, device, stack] = slots_[slot];
  if (device) return *device;
  if (!host) return Invalid("the program reads an empty slot");
  WEFT_ASSIGN_OR_RETURN(device, workspace_.pool().Allocate(host->dtype(), host->dims()));
  WEFT_RETURN_IF_ERROR(workspace_.Write({device->buffer()}, *host));
  return *device;
}

absl::StatusOr<HostTensor> Controller::OnHost(int slot) {
  if (slots_[slot].host) return *slots_[slot].host;
  WEFT_ASSIGN_OR_RETURN(const DeviceTensor tensor, OnDevice(slot));
  return workspace_.Read({tensor.buffer()}, tensor.dtype(), tensor.dims());
}

absl::Status Controller::RunRegion(const Instruction& instruction, const Dims& values) {
  WEFT_RETURN_IF_ERROR(workspace_.PaceTrip());
  WEFT_ASSIGN_OR_RETURN(Launcher* const launcher, find_launcher_(instruction.target, symbols_));
  std::vector<AnyTensor> inputs;
  for (const int slot : instruction.inputs) {
    if (const Slot& given = slots_[slot];
        values.empty() && !given.device && given.host && launcher->ReadsInPlace(*given.host)) {
      inputs.emplace_back(*given.host);
      continue;
    }
    WEFT_ASSIGN_OR_RETURN(DeviceTensor input, OnDevice(slot));
    inputs.emplace_back(std::move(input));
  }
  WEFT_ASSIGN_OR_RETURN(
      std::vector<AnyTensor> outputs,
      values.empty()
          ? launcher->Enqueue(symbols_, inputs, Destination::kDevice)
          : launcher->Repeat(symbols_, inputs, {instruction.symbols[0], values[0], values[1]}));
  for (size_t i = 0; i < outputs.size(); ++i)
    slots_[instruction.outputs[i]] = {.device = std::get<DeviceTensor>(std::move(outputs[i]))};
  return absl::OkStatus();
}

absl::Status Controller::Stack(const Instruction& instruction, const Dims& values) {
  WEFT_RETURN_IF_ERROR(workspace_.PaceTrip());
  WEFT_ASSIGN_OR_RETURN(const DeviceTensor added, OnDevice(instruction.inputs[0]));
  auto& [host, room, dims] = slots_[instruction.outputs[0]];
  const bool has_rows = values.size() > 1;
  Dims grown = added.dims();
  if (!has_rows) grown.insert(grown.begin(), 1);
  const int64_t rows = has_rows ? values[1] : 1;
  if (grown.empty() || rows < 0 || rows > grown[0])
    return Invalid("the program stacks rows that it does not have");
  const Dims item(grown.begin() + 1, grown.end());
  const int64_t held = grown[0] = dims.empty() ? 0 : dims[0];
  if (!dims.empty() && dims != grown) {
    return Invalid(instruction.origin, ": a result that is stacked changes its shape, to ",
                   DimsText(item), " in trip ", held);
  }
  dims = grown;
  dims[0] += rows;
  const int64_t expected = values.empty() ? 0 : values[0];
  if (!room && has_rows && expected <= rows) {
    room = added;
    return absl::OkStatus();
  }
  WEFT_ASSIGN_OR_RETURN(const int64_t bytes, ByteSize(added.dtype(), item));
  if (!room || room->dims()[0] < dims[0]) {
    grown[0] = std::max({2 * held, dims[0], expected});
    WEFT_ASSIGN_OR_RETURN(DeviceTensor larger, workspace_.pool().Allocate(added.dtype(), grown));
    if (room)
      WEFT_RETURN_IF_ERROR(workspace_.Copy({room->buffer()}, {larger.buffer()}, held * bytes));
    room = std::move(larger);
  }
  return workspace_.Copy({added.buffer()}, {room->buffer(), held * bytes}, rows * bytes);
}

absl::Status Controller::Bind(const Instruction& instruction, const Dims& values) {
  if (values.size() != instruction.symbols.size())
    return Invalid("the program binds too many or too few symbols");
  for (size_t i = 0; i < values.size(); ++i) {
    if (!instruction.symbols[i].empty()) symbols_[instruction.symbols[i]] = values[i];
  }
  return absl::OkStatus();
}

absl::Status Controller::Execute(const Instruction& instruction, const Dims& values) {
  switch (instruction.kind) {
    case Kind::kRun:
      return RunRegion(instruction, values);
    case Kind::kRead: {
      WEFT_ASSIGN_OR_RETURN(const HostTensor tensor, OnHost(instruction.inputs[0]));
      if (!slots_[instruction.inputs[0]].host) WEFT_RETURN_IF_ERROR(workspace_.Wait());
      Dims elements(tensor.size());
      for (int64_t i = 0; i < tensor.size(); ++i) elements[i] = tensor.GetInt(i);
      return Bind(instruction, elements);
    }
    case Kind::kBindDims: {
      const Slot& slot = slots_[instruction.inputs[0]];
      return Bind(instruction,
                  slot.device ? slot.device->dims() : slot.host.value_or(HostTensor()).dims());
    }
    case Kind::kSet:
      return Bind(instruction, values);
    case Kind::kDraw:
      return Bind(instruction, {workspace_.Draw()});
    case Kind::kEntropy:
      return Bind(instruction, {workspace_.Entropy()});
    case Kind::kMove: {
      std::vector<Slot> moved;
      for (const int slot : instruction.inputs) moved.push_back(slots_[slot]);
      for (size_t i = 0; i < moved.size(); ++i)
        slots_[instruction.outputs[i]] = std::move(moved[i]);
      return absl::OkStatus();
    }
    case Kind::kStack:
      return Stack(instruction, values);
    case Kind::kJoin: {
      const Slot& stack = slots_[instruction.inputs[0]];
      WEFT_ASSIGN_OR_RETURN(DeviceTensor joined,
                            stack.device && !stack.stack.empty()
                                ? TensorPool::FirstRows(*stack.device, stack.stack[0])
                                : workspace_.pool().Allocate(instruction.dtype, values));
      slots_[instruction.outputs[0]] = {.device = std::move(joined)};
      return absl::OkStatus();
    }
    default:
      return absl::OkStatus();
  }
}

absl::StatusOr<std::vector<AnyTensor>> Controller::Run(absl::Span<const AnyTensor> inputs,
                                                       Destination destination) && {
  const Control& control = *model_.program().control;
  WEFT_RETURN_IF_ERROR(model_.input_checks().Run(symbols_));
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (const auto* host = std::get_if<HostTensor>(&inputs[i])) slots_[i].host = *host;
    if (const auto* device = std::get_if<DeviceTensor>(&inputs[i])) slots_[i].device = *device;
  }
  size_t at = 0;
  while (control.instructions[at].kind != Kind::kReturn) {
    const Instruction& instruction = control.instructions[at];
    WEFT_RETURN_IF_ERROR(workspace_.CheckNotCancelled());
    for (const int slot : instruction.drops) slots_[slot] = {};
    WEFT_ASSIGN_OR_RETURN(const Dims values, model_.InstructionValues(at, symbols_));
    WEFT_RETURN_IF_ERROR(model_.InstructionChecks(at).Run(symbols_));
    WEFT_RETURN_IF_ERROR(Execute(instruction, values));
    at = instruction.kind == Kind::kJump && values[0] == 0 ? instruction.target : at + 1;
  }
  std::vector<AnyTensor> outputs;
  for (const int slot : control.instructions[at].inputs) {
    if (destination == Destination::kHost) {
      WEFT_ASSIGN_OR_RETURN(outputs.emplace_back(), OnHost(slot));
    } else {
      WEFT_ASSIGN_OR_RETURN(outputs.emplace_back(), OnDevice(slot));
    }
  }
  return outputs;
}

}  // namespace weft
