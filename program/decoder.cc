#include "weft/program/decoder.h"

#include "weft/program/enums.h"
#include "weft/support/status.h"
#include "weft/symbolic/text.h"

namespace weft {

Decoder::Decoder(const Repeated<std::string>& exprs, WeightSection& weights) : weights_(weights) {
  for (const std::string& text : exprs) {
    const absl::StatusOr<Expr> e = ParseExpr(text);
    status_.Update(e.status());
    exprs_.push_back(e.value_or(0));
  }
}

template <typename T>
T Decoder::Known(const std::optional<T>& value, const char* what) {
  if (!value) status_.Update(Invalid(what, " is unknown"));
  return value.value_or(T());
}

Expr Decoder::Lookup(uint32_t index) {
  return Known(index < exprs_.size() ? std::optional(exprs_[index]) : std::nullopt,
               "an expression");
}

std::vector<Expr> Decoder::Exprs(absl::Span<const uint32_t> indices) {
  std::vector<Expr> list;
  for (const uint32_t index : indices) list.push_back(Lookup(index));
  return list;
}

DType Decoder::DTypeNamed(const std::string& name) { return Known(ParseDType(name), "a dtype"); }

Check Decoder::Read(const format::Check& in) {
  const absl::StatusOr<Condition> condition = ParseCondition(in.condition());
  status_.Update(condition.status());
  return {condition.value_or(Condition()), in.message()};
}

Instruction Decoder::Read(const format::Instruction& in) {
  return {Known(Decode(format::kKinds, in.kind()), "an instruction's kind"),
          {in.inputs().begin(), in.inputs().end()},
          {in.outputs().begin(), in.outputs().end()},
          {in.symbols().begin(), in.symbols().end()},
          Exprs(in.values()),
          Read(in.checks()),
          in.target(),
          DTypeNamed(in.dtype()),
          {in.drops().begin(), in.drops().end()},
          in.origin()};
}

StepList::Tensor Decoder::Read(const format::Tensor& in) {
  StepList::Tensor tensor = {
      .name = in.name(),
      .role = Known(Decode(format::kRoles, in.role()), "a tensor's role"),
      .dtype = DTypeNamed(in.dtype()),
      .size = Lookup(in.size()),
      .scope = Known(Decode(format::kScopes, in.scope()), "a tensor's scope"),
      .height = Lookup(in.height()),
      .width = Lookup(in.width()),
      .image = in.image(),
      .why_not_texture = in.why_not_texture()};
  if (in.has_computed()) {
    tensor.computed = in.computed();
  } else if (tensor.role == StepList::Role::kWeight) {
    tensor.data = weights_.At(in.data_offset(), tensor.size.constant());
  }
  return tensor;
}

StepList::Image Decoder::Read(const format::Image& in) {
  return {in.half() ? DType::kF16 : DType::kF32, Lookup(in.height()), Lookup(in.width())};
}

StepList::Step Decoder::Read(const format::Step& in) {
  std::vector<StepList::Node> nodes;
  for (const format::Step::Node& node : in.nodes()) nodes.push_back({node.name(), node.op()});
  return {.kernel = in.kernel(),
          .label = in.label(),
          .tensors = {in.tensors().begin(), in.tensors().end()},
          .scalars = Exprs(in.scalars()),
          .work_items = Lookup(in.work_items()),
          .faults = {in.faults().begin(), in.faults().end()},
          .flops = Lookup(in.flops()),
          .is_copy = in.is_copy(),
          .wide_scalars = Exprs(in.wide_scalars()),
          .bands = in.has_bands() ? std::optional(Lookup(in.bands())) : std::nullopt,
          .starts_bands = in.starts_bands(),
          .nodes = std::move(nodes)};
}

planner::Plan Decoder::Read(const format::Plan& in) {
  planner::Plan plan = {.block_of = {in.block_of().begin(), in.block_of().end()}};
  for (const format::Plan::Block& block : in.blocks()) {
    plan.blocks.push_back({block.name(), Lookup(block.size()), block.first_use(), block.last_use(),
                           block.alignment(), block.scope()});
  }
  for (const auto& order : in.orders())
    plan.orders.emplace_back(order.blocks().begin(), order.blocks().end());
  return plan;
}

}  // namespace weft
