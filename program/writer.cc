#include <cstddef>
#include <map>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_join.h"
#include "program/program.pb.h"
#include "weft/program/enums.h"
#include "weft/program/file.h"
#include "weft/program/limits.h"
#include "weft/program/preamble.h"
#include "weft/support/checksum.h"
#include "weft/support/file.h"
#include "weft/support/status.h"
#include "weft/symbolic/arithmetic.h"
#include "weft/symbolic/text.h"

namespace weft {
namespace {

// The weights in the order of the file. Bytes that several tensors share are written once.
struct WeightList {
  int64_t OffsetOf(absl::string_view bytes) {
    const auto [entry, added] = offsets.emplace(std::pair(bytes.data(), bytes.size()), size);
    if (added) {
      pieces.push_back(bytes);
      size += RoundUp(std::ssize(bytes), kTensorAlignment);
    }
    return entry->second;
  }

  std::vector<absl::string_view> pieces;
  std::map<std::pair<const char*, size_t>, int64_t> offsets;
  int64_t size = 0;
};

class HeaderWriter {
 public:
  explicit HeaderWriter(WeightList& weights) : weights_(weights) {}

  format::File Write(const Program& program) && {
    header_.set_target(program.target);
    header_.set_flush_interval(program.flush_interval);
    header_.set_unaligned_inputs(program.unaligned_inputs);
    for (const Program::Port& port : program.inputs) Write(port, *header_.add_inputs());
    for (const Program::Port& port : program.outputs) Write(port, *header_.add_outputs());
    for (const std::string& function : program.kernels.functions) header_.add_functions(function);
    for (const KernelTable::Kernel& kernel : program.kernels.kernels)
      Write(kernel, *header_.add_kernels());
    for (const auto& [main, fallback] : program.regions) {
      format::Region& out = *header_.add_regions();
      Write(main, *out.mutable_main());
      if (fallback) Write(*fallback, *out.mutable_fallback());
    }
    for (const Program::State& state : program.states) {
      format::State& out = *header_.add_states();
      Write(state.port, *out.mutable_port());
      for (const Expr& dim : state.start) out.add_start(Intern(dim));
      out.set_axis(state.axis);
      out.set_length(state.length);
      out.set_next_length(Intern(state.next_length));
    }
    if (program.setup) Write(*program.setup, *header_.mutable_setup());
    if (program.control) Write(*program.control, *header_.mutable_control());
    return std::move(header_);
  }

 private:
  uint32_t Intern(const Expr& e) {
    const auto [entry, added] = exprs_.emplace(e, exprs_.size());
    if (added) header_.add_exprs(ToString(e));
    return entry->second;
  }

  static void Write(const Check& check, format::Check& out) {
    out.set_condition(ToString(check.condition));
    out.set_message(check.message);
  }

  static void Write(const KernelTable::Kernel& kernel, format::Kernel& out) {
    out.set_name(kernel.name);
    out.set_source(kernel.source);
    out.set_work_group_size(kernel.work_group_size);
    out.mutable_functions()->Add(kernel.functions.begin(), kernel.functions.end());
    out.set_needs_fp64(kernel.needs_fp64);
  }

  void Write(const StepList& list, format::StepList& out) {
    out.mutable_inputs()->Add(list.inputs.begin(), list.inputs.end());
    for (const auto& [tensor, shape] : list.outputs) {
      format::StepList::Output& entry = *out.add_outputs();
      entry.set_tensor(tensor);
      for (const Expr& dim : shape) entry.add_shape(Intern(dim));
    }
    for (const Check& check : list.checks) Write(check, *out.add_checks());
    for (const Expr& extent : list.index_extents) out.add_index_extents(Intern(extent));
    for (const StepList::Tensor& tensor : list.tensors) Write(tensor, *out.add_tensors());
    for (const StepList::Step& step : list.steps) Write(step, *out.add_steps());
    Write(list.plan, *out.mutable_plan());
    for (const StepList::Image& image : list.images) {
      format::Image& entry = *out.add_images();
      entry.set_half(image.dtype == DType::kF16);
      entry.set_height(Intern(image.height));
      entry.set_width(Intern(image.width));
    }
  }

  void Write(const StepList::Tensor& tensor, format::Tensor& out) {
    out.set_name(tensor.name);
    out.set_role(Encode(format::kRoles, tensor.role));
    out.set_dtype(std::string(Name(tensor.dtype)));
    out.set_size(Intern(tensor.size));
    if (tensor.computed) {
      out.set_computed(*tensor.computed);
    } else if (tensor.role == StepList::Role::kWeight) {
      out.set_data_offset(weights_.OffsetOf(tensor.data.view));
    }
    out.set_scope(Encode(format::kScopes, tensor.scope));
    out.set_height(Intern(tensor.height));
    out.set_width(Intern(tensor.width));
    out.set_image(tensor.image);
    out.set_why_not_texture(tensor.why_not_texture);
  }

  void Write(const Control& control, format::Control& out) {
    for (const Check& check : control.checks) Write(check, *out.add_checks());
    out.set_slots(control.slots);
    for (const Instruction& instruction : control.instructions)
      Write(instruction, *out.add_instructions());
  }

  void Write(const Instruction& instruction, format::Instruction& out) {
    out.set_kind(Encode(format::kKinds, instruction.kind));
    out.mutable_inputs()->Add(instruction.inputs.begin(), instruction.inputs.end());
    out.mutable_outputs()->Add(instruction.outputs.begin(), instruction.outputs.end());
    for (const std::string& symbol : instruction.symbols) out.add_symbols(symbol);
    for (const Expr& value : instruction.values) out.add_values(Intern(value));
    for (const Check& check : instruction.checks) Write(check, *out.add_checks());
    out.set_target(instruction.target);
    out.set_dtype(std::string(Name(instruction.dtype)));
    out.mutable_drops()->Add(instruction.drops.begin(), instruction.drops.end());
    out.set_origin(instruction.origin);
  }

  void Write(const Program::Port& port, format::Port& out) {
    out.set_name(port.name);
    for (const Expr& dim : port.shape) out.add_shape(Intern(dim));
    out.set_dtype(std::string(Name(port.dtype)));
    out.set_is_symbol(port.is_symbol);
  }

  void Write(const StepList::Step& step, format::Step& out) {
    out.set_kernel(step.kernel);
    out.set_label(step.label);
    out.mutable_tensors()->Add(step.tensors.begin(), step.tensors.end());
    for (const Expr& scalar : step.scalars) out.add_scalars(Intern(scalar));
    for (const Expr& scalar : step.wide_scalars) out.add_wide_scalars(Intern(scalar));
    out.set_work_items(Intern(step.work_items));
    for (const std::string& fault : step.faults) out.add_faults(fault);
    out.set_flops(Intern(step.flops));
    out.set_is_copy(step.is_copy);
    if (step.bands) out.set_bands(Intern(*step.bands));
    out.set_starts_bands(step.starts_bands);
    for (const auto& [name, op] : step.nodes) {
      format::Step::Node& entry = *out.add_nodes();
      entry.set_name(name);
      entry.set_op(op);
    }
  }

  void Write(const planner::Plan& plan, format::Plan& out) {
    for (const planner::Buffer& block : plan.blocks) {
      format::Plan::Block& entry = *out.add_blocks();
      entry.set_name(block.name);
      entry.set_size(Intern(block.size));
      entry.set_first_use(block.first_use);
      entry.set_last_use(block.last_use);
      entry.set_alignment(block.alignment);
      entry.set_scope(block.scope);
    }
    out.mutable_block_of()->Add(plan.block_of.begin(), plan.block_of.end());
    for (const std::vector<int>& order : plan.orders)
      out.add_orders()->mutable_blocks()->Add(order.begin(), order.end());
  }

  WeightList& weights_;
  format::File header_;
  std::map<Expr, uint32_t> exprs_;
};

absl::string_view Padding(size_t size, int64_t alignment) {
  static constexpr std::array<char, format::kWeightsAlignment> kZeros = {};
  return {kZeros.data(), (alignment - size % alignment) % alignment};
}

using Pieces = absl::Span<const absl::string_view>;

absl::Status WithPieces(const Program& program, absl::FunctionRef<absl::Status(Pieces)> use) {
  WEFT_RETURN_IF_ERROR(Validate(program));
  WeightList weights;
  const std::string header = HeaderWriter(weights).Write(program).SerializeAsString();
  format::Preamble preamble = {.header_size = header.size()};
  const absl::string_view padding =
      Padding(sizeof(preamble) + header.size(), format::kWeightsAlignment);
  preamble.file_size = sizeof(preamble) + header.size() + padding.size() + weights.size;

  const absl::string_view start(reinterpret_cast<const char*>(&preamble), sizeof(preamble));
  constexpr size_t kUnsummed = offsetof(format::Preamble, file_size);
  std::vector<absl::string_view> pieces = {start.substr(0, kUnsummed), start.substr(kUnsummed),
                                           header, padding};
  for (const absl::string_view bytes : weights.pieces)
    pieces.insert(pieces.end(), {bytes, Padding(bytes.size(), kTensorAlignment)});
  preamble.checksum = Checksum(absl::MakeConstSpan(pieces).subspan(1));
  return use(pieces);
}

}  // namespace

absl::Status WriteProgram(const Program& program, const std::string& path) {
  return WithPieces(program, [&](Pieces pieces) { return WriteFileAtomically(path, pieces); });
}

absl::StatusOr<std::string> SerializeProgram(const Program& program) {
  std::string bytes;
  WEFT_RETURN_IF_ERROR(WithPieces(program, [&](Pieces pieces) {
    bytes = absl::StrJoin(pieces, "");
    return absl::OkStatus();
  }));
  return bytes;
}

}  // namespace weft
