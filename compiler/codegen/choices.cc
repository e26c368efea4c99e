#include "weft/compiler/codegen/choices.h"

#include <algorithm>
#include <functional>

#include "absl/strings/str_join.h"
#include "weft/compiler/codegen/scratch.h"
#include "weft/compiler/codegen/views.h"
#include "weft/symbolic/text.h"

namespace weft::compiler {
namespace {

// Whether all lanes of `position` lie on the same side of `edge`.
bool SameSide(const Code& code, const Expr& position, const Expr& edge) {
  return !code.Varies(position) ||
         !code.Varies(code.Simplify(FloorDiv(position - edge, code.lanes())));
}

Expr FirstLane(const Code& code, const Expr& e) { return code.Varies(e) ? code.AtLane(e, 0) : e; }

// Whether the lanes of `position` rise or fall evenly, so that the first and the last bound them.
bool IsEven(const Code& code, const Expr& position) {
  const Expr first = FirstLane(code, position);
  const Expr step = code.AtLane(position, 1) - first;
  for (int lane = 2; lane < code.lanes(); ++lane) {
    if (code.AtLane(position, lane) != first + step * lane) return false;
  }
  return step.is_constant();
}

// Holds if every lane of `position` is in [0, extent).
Predicate AllInRange(Code& code, const Expr& position, const Expr& extent) {
  if (!code.Varies(position)) return code.InRange(position, extent);
  Expr least = code.AtLane(position, 0);
  Expr most = code.AtLane(position, code.lanes() - 1);
  if ((most - least).constant() < 0) std::swap(least, most);
  return code.AtMost(0, least) && code.AtMost(most, extent - 1);
}

// The element at `index` of an index operand, if it is an expression that is always below `dim`.
std::optional<Expr> ProvenIndex(Emitter& emitter, ir::NodeId id, const Index& index,
                                const Expr& dim) {
  Code& code = emitter.code();
  std::optional<Expr> value = AsExpression(code, emitter.graph(), id, index);
  if (!value) return std::nullopt;
  Index any;
  for (const Expr& extent : code.Sizes(emitter.graph()[id].type.shape))
    any.push_back(code.AnyIndex("any", extent));
  // Constant coordinates stay, since they pick from a concatenation.
  for (size_t i = 0; i < index.size(); ++i) any[i] = index[i].is_constant() ? index[i] : any[i];
  const Expr general = AsExpression(code, emitter.graph(), id, any).value_or(Expr::Invalid());
  return code.facts().Proves(Ge(general, 0)) && code.facts().Proves(Lt(general, dim))
             ? value
             : std::nullopt;
}

void FailIndex(Emitter& emitter, const ir::Node& node) {
  emitter.code().Fault(absl::StrCat(node.origin.empty() ? Name(node.op) : node.origin,
                                    ": an index is out of range for data of shape ",
                                    ToString(emitter.graph()[node.operands[0]].type.shape)));
}

// For indices that differ by lane. They are checked and made into offsets as vectors, if the data
// lie in a buffer at even strides.
std::optional<Val> ReadAtOffsets(Emitter& emitter, const ir::Node& node, Index at,
                                 const std::map<int, Val>& unchecked) {
  Code& code = emitter.code();
  std::map<int, std::string> names;
  for (const auto& [axis, value] : unchecked) {
    if (value.dtype != DType::kI32 && value.dtype != DType::kI64) return std::nullopt;
    at[axis] = Expr::Symbol(names[axis] = code.Fresh("any"));
  }
  const std::optional<Accessor> data = emitter.Locate(node.operands[0], at);
  if (!data || data->is_texture()) return std::nullopt;
  Expr offset = data->Offset(at);
  std::map<int, Expr> strides;
  for (const auto& [axis, name] : names) {
    const Expr stride = strides[axis] = offset.Substitute(name, 1) - offset.Substitute(name, 0);
    offset = offset - stride * Expr::Symbol(name);
    const auto is_in_stride = [&](const auto& other) { return stride.Mentions(other.second); };
    if (offset.Mentions(name) || code.Varies(stride) || std::ranges::any_of(names, is_in_stride) ||
        !code.facts().Proves(Ge(stride, 0)))
      return std::nullopt;
  }

  const auto apply = [&](ir::Op op, DType dtype, const Val& a, const Val& b) {
    return Apply(code, op, dtype, {a, b});
  };
  Val inside = Literal(DType::kBool, 1);
  std::map<int, Val> places;
  for (const auto& [axis, value] : unchecked) {
    const Expr length = code.Size(emitter.graph()[node.operands[0]].type.shape[axis]);
    const Val dim = Let(code, value.dtype, 1, code.Int(length));
    const Val zero = Literal(value.dtype, 0);
    const Val wrap = Apply(code, ir::Op::kSelect, value.dtype,
                           {apply(ir::Op::kLt, DType::kBool, value, zero), dim, zero});
    const Val place = places[axis] = apply(ir::Op::kAdd, value.dtype, value, wrap);
    inside =
        apply(ir::Op::kAnd, DType::kBool, inside, apply(ir::Op::kLe, DType::kBool, zero, place));
    inside =
        apply(ir::Op::kAnd, DType::kBool, inside, apply(ir::Op::kLt, DType::kBool, place, dim));
  }
  Val result = Variable(code, Literal(node.type.dtype, 0), code.lanes());
  const auto read = [&] {
    const Val further = Variable(code, Literal(DType::kI32, 0), code.lanes());
    for (const auto& [axis, place] : places) {
      MultiplyAdd(code, further, Apply(code, ir::Op::kCast, DType::kI32, {place}),
                  Let(code, DType::kI32, 1, code.Int(strides[axis])));
    }
    Assign(code, result, data->LoadEach(offset, further));
  };
  code.If(Predicate(FoldLanes(code, ir::Op::kAnd, inside).text), read,
          [&] { FailIndex(emitter, node); });
  return result;
}

Val CheckedRead(Emitter& emitter, const ir::Node& node, const Index& at,
                const std::map<int, Val>& unchecked) {
  Code& code = emitter.code();
  Val result = Variable(code, Literal(node.type.dtype, 0), code.LanesAt(at));
  WithinData(emitter, node, at, unchecked, [&](const Index& place) {
    Assign(code, result, emitter.Emit(node.operands[0], place));
  });
  return result;
}

}  // namespace

void WithinData(Emitter& emitter, const ir::Node& node, Index at,
                const std::map<int, Val>& unchecked, absl::FunctionRef<void(const Index&)> visit) {
  Code& code = emitter.code();
  const ir::Shape& shape = emitter.graph()[node.operands[0]].type.shape;
  Predicate in_range;
  for (const auto& [axis, value] : unchecked) {
    const std::string dim = code.Int(code.Size(shape[axis]));
    in_range &= Predicate(absl::StrCat(value.text, " >= -(", dim, ") && ", value.text, " < ", dim));
  }
  const auto within = [&] {
    for (const auto& [axis, value] : unchecked) {
      const Expr dim = code.Size(shape[axis]);
      at[axis] = code.NameIndex(
          "i",
          absl::StrCat("(int)", value.text, " + (", value.text, " < 0 ? ", code.Int(dim), " : 0)"),
          dim);
    }
    visit(at);
  };
  code.If(in_range, within, [&] { FailIndex(emitter, node); });
}

Val EmitIota(Code& code, const Expr& position) {
  const int lanes = code.Varies(position) ? code.lanes() : 1;
  std::vector<std::string> elements(lanes);
  for (int lane = 0; lane < lanes; ++lane)
    elements[lane] = code.Int(lanes == 1 ? position : code.AtLane(position, lane));
  const Val narrow =
      Let(code, DType::kI32, lanes,
          absl::StrCat("(int", Width(lanes), ")(", absl::StrJoin(elements, ", "), ")"));
  return Apply(code, ir::Op::kCast, DType::kI64, {narrow});
}

Val EmitDims(Code& code, const ir::Node& node, const Index& index) {
  const Expr position = code.Simplify(Code::Flatten(index, node.type.shape));
  if (code.Varies(position)) {
    return ByLanes(code, node.type.dtype,
                   [&](const std::string&) { return EmitDims(code, node, index); });
  }
  const std::vector<Expr>& values = node.attr("values");
  if (position.is_constant() && position.constant() >= 0 &&
      position.constant() < std::ssize(values))
    return Let(code, node.type.dtype, 1, code.Element(values[position.constant()]));
  std::string text;
  for (size_t i = 0; i + 1 < values.size(); ++i) {
    absl::StrAppend(&text, code.Int(position), " == ", i, " ? ");
    absl::StrAppend(&text, code.Element(values[i]), " : ");
  }
  return Let(code, node.type.dtype, 1, text + code.Element(values.back()));
}

Val EmitPad(Emitter& emitter, const ir::Node& node, const Index& index) {
  Code& code = emitter.code();
  const Index low = code.Sizes(node.attr("low"));
  const Index dims = code.Sizes(emitter.graph()[node.operands[0]].type.shape);
  Index inner = index;
  std::vector<size_t> padded;
  bool straddles = false;
  bool is_even = true;
  for (size_t i = 0; i < index.size(); ++i) {
    if (low[i] == 0 && node.attr("high")[i] == 0) continue;
    inner[i] = index[i] - low[i];
    straddles |= !SameSide(code, inner[i], 0) || !SameSide(code, inner[i], dims[i]);
    is_even &= !code.Varies(inner[i]) || IsEven(code, inner[i]);
    padded.push_back(i);
  }
  const auto by_lanes = [&] {
    return ByLanes(code, node.type.dtype,
                   [&](const std::string&) { return EmitPad(emitter, node, index); });
  };
  if (straddles && !is_even) return by_lanes();
  Predicate inside;
  for (const size_t i : padded) {
    inside &= straddles ? AllInRange(code, inner[i], dims[i])
                        : code.InRange(FirstLane(code, inner[i]), dims[i]);
  }
  Val result = Variable(code, emitter.Emit(node.operands[1], {}), code.LanesAt(index));
  const auto whole = [&] { Assign(code, result, emitter.Emit(node.operands[0], inner)); };
  straddles ? code.If(inside, whole, [&] { Assign(code, result, by_lanes()); })
            : code.If(inside, whole);
  return result;
}

Val EmitConcat(Emitter& emitter, const ir::Node& node, const Index& index) {
  Code& code = emitter.code();
  const int64_t axis = node.ints("axis")[0];
  Index edges = {0};
  for (const ir::NodeId part : node.operands)
    edges.push_back(edges.back() + code.Size(emitter.graph()[part].type.shape[axis]));
  const bool straddles = !std::all_of(edges.begin() + 1, edges.end() - 1, [&](const Expr& edge) {
    return SameSide(code, index[axis], edge);
  });
  const auto by_lanes = [&] {
    return ByLanes(code, node.type.dtype,
                   [&](const std::string&) { return EmitConcat(emitter, node, index); });
  };
  if (straddles && !IsEven(code, index[axis])) return by_lanes();
  const Expr position = FirstLane(code, index[axis]);
  Val result = Variable(code, Literal(node.type.dtype, 0), code.LanesAt(index));
  // Chooses among the parts from number `i` on.
  const std::function<void(size_t)> choose = [&](size_t i) {
    const size_t last = node.operands.size() - 1;
    while (i < last && code.facts().Proves(Ge(position, edges[i + 1]))) ++i;
    Index inner = index;
    inner[axis] = inner[axis] - edges[i];
    const auto take = [&] { Assign(code, result, emitter.Emit(node.operands[i], inner)); };
    if (straddles) {
      code.If(AllInRange(code, inner[axis], edges[i + 1] - edges[i]), take,
              [&] { i == last ? Assign(code, result, by_lanes()) : choose(i + 1); });
    } else {
      code.If(i == last ? Predicate() : code.AtMost(position, edges[i + 1] - 1), take,
              [&] { choose(i + 1); });
    }
  };
  choose(0);
  return result;
}

Val EmitGather(Emitter& emitter, const ir::Node& node, const Index& index) {
  Code& code = emitter.code();
  const ir::Shape& shape = emitter.graph()[node.operands[0]].type.shape;
  const Dims axes = node.ints("axes");
  Index at(axes.size());
  std::map<int, Val> unchecked;
  for (int axis = 0, next = 1; axis < std::ssize(axes); ++axis) {
    if (axes[axis] >= 0) {
      at[axis] = index[axes[axis]];
      continue;
    }
    const ir::NodeId operand = node.operands[next++];
    if (const std::optional<Expr> proven =
            ProvenIndex(emitter, operand, index, code.Size(shape[axis]))) {
      at[axis] = *proven;
    } else {
      unchecked[axis] = emitter.Emit(operand, index);
    }
  }
  if (unchecked.empty()) return emitter.Emit(node.operands[0], at);

  if (std::ranges::all_of(unchecked, [](const auto& entry) { return entry.second.lanes == 1; }))
    return CheckedRead(emitter, node, at, unchecked);
  if (const std::optional<Val> value = ReadAtOffsets(emitter, node, at, unchecked)) return *value;

  std::map<int, Scratch> varying;
  for (const auto& [axis, value] : unchecked) {
    if (value.lanes > 1)
      varying.emplace(axis, Scratch(code, value.dtype, value.lanes))
          .first->second.Write("0", value);
  }
  return ByLanes(code, node.type.dtype, [&](const std::string& lane) {
    for (auto& [axis, lanes] : varying) unchecked[axis] = lanes.Read(lane, 1);
    return CheckedRead(emitter, node, at, unchecked);
  });
}

}  // namespace weft::compiler
