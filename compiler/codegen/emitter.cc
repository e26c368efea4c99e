#include "weft/compiler/codegen/emitter.h"

#include <algorithm>
#include <cmath>

#include "weft/compiler/codegen/choices.h"
#include "weft/compiler/codegen/dequantise.h"
#include "weft/compiler/codegen/views.h"
#include "weft/ir/fold.h"
#include "weft/ir/op_kind.h"
#include "weft/ir/rounding.h"

namespace weft::compiler {

using ir::NodeId;
using ir::Op;

namespace {

void CheckDivisor(Code& code, const ir::Node& node, const Val& divisor) {
  const std::string is_zero =
      absl::StrCat(divisor.text, " == ", Spread(Literal(divisor.dtype, 0), divisor.lanes));
  code.If(Predicate(divisor.lanes > 1 ? "any(" + is_zero + ")" : is_zero), [&] {
    code.Fault(absl::StrCat(node.origin.empty() ? Name(node.op) : node.origin,
                            ": an integer is divided by zero"));
  });
}

}  // namespace

Emitter::Emitter(const Task& task, const ScheduleTensors& tensors, Grid grid,
                 std::optional<int> output)
    : Task(task), tensors_(tensors), code_(graph().facts(), std::move(grid)) {
  output ? Temporary(*output) : Root();
  extents_.insert(Product(anchor().type.shape));
}

Accessor Emitter::Add(const Argument& argument, const ir::Type& type) {
  const auto position = std::ranges::find(arguments_, argument) - arguments_.begin();
  if (position == std::ssize(arguments_)) arguments_.push_back(argument);
  extents_.insert(Product(type.shape));
  uses_fp64_ |= type.dtype == DType::kF64;
  return {code_,
          static_cast<int>(position),
          type.dtype,
          argument.storage,
          code_.Sizes(type.shape),
          argument.layout};
}

Accessor Emitter::Stored(NodeId id, Storage storage) {
  const auto home = group().homes.find(id);
  if (home == group().homes.end())
    return Add({id, storage, std::nullopt, layout(id)}, graph()[id].type);
  return Stored(home->second.whole, storage).Part(code_.Sizes(home->second.corner));
}

Accessor Emitter::Root() { return Stored(group().root(), group().result); }

Accessor Emitter::Access(NodeId id) {
  const ir::Node& node = graph()[id];
  if (node.op == Op::kConst) return Constant(id, node.value, layout(id));
  // One pointer serves both, since the arguments are `restrict`.
  if (id == group().overwrites) return Root();
  const Accessor tensor = Stored(id, StorageOf(id));
  return node.op == Op::kInput && profile().unaligned_inputs ? tensor.Unaligned() : tensor;
}

Accessor Emitter::Constant(NodeId id, const HostTensor& value, const Layout& layout) {
  const Storage storage = StorageOf(id);
  return Add({id, storage, value, storage.packing.is_texture() ? Layout() : layout},
             {value.dtype(), ir::ToShape(value.dims())});
}

Accessor Emitter::Weights(NodeId id) {
  const WeightLayout& wanted = tensors_.weights.at(id);
  return Constant(id, graph()[id].value.Reshaped(wanted.dims), wanted.layout);
}

Accessor Emitter::Temporary(int number) {
  const ir::Type& type = tensors_.temporaries[number];
  return Add({kNoNode, {type.dtype}, std::nullopt, Layout::RowMajor(type.rank()), number}, type);
}

Accessor Emitter::Zeros(NodeId like, int64_t count) {
  const DType dtype = graph()[like].type.dtype;
  return Add({kNoNode,
              {StorageOf(like).dtype},
              HostTensor::OfInts(dtype, Dims(count, 0)),
              Layout::RowMajor(1)},
             {dtype, {count}});
}

std::optional<Accessor> Emitter::Locate(NodeId id, Index& index) {
  for (; !IsLoaded(id); id = graph()[id].operands[0]) {
    if (!IsSimpleView(graph()[id].op)) return std::nullopt;
    index = OperandIndex(code_, graph(), graph()[id], index);
  }
  return Access(id);
}

Val Emitter::Emit(NodeId id, const Index& index) {
  if (const auto bound = bound_.find(id); bound != bound_.end()) return bound->second;
  if (std::optional<Val> known = code_.Recall(id, index)) return *known;
  const ir::Type& type = graph()[id].type;
  // Of a node that is not stored, only a reshape counts the elements.
  if (graph()[id].op == Op::kReshape) extents_.insert(Product(type.shape));
  uses_fp64_ |= type.dtype == DType::kF64;
  // Code that indexes a tensor that is always empty never runs.
  if (std::ranges::count(type.shape, 0) > 0) return Literal(type.dtype, 0);
  Val value = IsLoaded(id) ? Access(id).Load(index) : Compute(id, index);
  code_.Remember(id, index, value);
  return value;
}

Val Emitter::Compute(NodeId id, const Index& index) {
  const ir::Node& node = graph()[id];
  if (IsSimpleView(node.op))
    return Emit(node.operands[0], OperandIndex(code_, graph(), node, index));
  switch (node.op) {
    case Op::kConst:
      return Literal(node.value);
    case Op::kIota:
      return EmitIota(code_, index[0]);
    case Op::kDims:
      return EmitDims(code_, node, index);
    case Op::kPad:
      return EmitPad(*this, node, index);
    case Op::kConcat:
      return EmitConcat(*this, node, index);
    case Op::kGather:
      return EmitGather(*this, node, index);
    case Op::kDequantise:
      return EmitDequantise(*this, node, index);
    default:
      break;
  }
  std::vector<Val> operands;
  operands.reserve(node.operands.size());
  for (const NodeId operand : node.operands) operands.push_back(Emit(operand, index));
  if (node.op == Op::kDiv || node.op == Op::kRem) {
    const double divisor = UniformNumber(graph(), node.operands[1]).value_or(0);
    if (IsInteger(node.type.dtype) && divisor == 0) CheckDivisor(code_, node, operands[1]);
    // Any device divides by a power of two exactly.
    if (int exponent = 0; std::frexp(divisor, &exponent) == 0.5)
      return Apply(code_, node.op, node.type.dtype, operands);
  }
  return Apply(code_, node.op, node.type.dtype, operands, RoundingOf(node).exact);
}

Index Emitter::RootIndex(Index index) {
  for (size_t i = 1; i < group().members.size(); ++i) {
    const ir::Node& member = graph()[group().members[i]];
    if (IsInvertibleView(member.op)) index = ResultIndex(code_, graph(), member, index);
  }
  return index;
}

void Emitter::StoreRoot(const Index& index) {
  const Val value = RootValue(index);
  Root().Store(RootIndex(index), value);
}

Val Emitter::RootValue(Index index) {
  for (size_t i = 1; i < group().members.size(); ++i) {
    const ir::Node& member = graph()[group().members[i]];
    if (!IsInvertibleView(member.op)) continue;
    // Computed here, since an index that goes there and back need not simplify to itself.
    Bind(group().members[i], Emit(member.operands[0], index));
    index = ResultIndex(code_, graph(), member, index);
  }
  return Emit(group().root(), index);
}

void Emitter::Finish(const Index& index, const Val& anchor_value) {
  Bind(group().anchor(), anchor_value);
  StoreRoot(index);
}

}  // namespace weft::compiler
