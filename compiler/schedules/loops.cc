#include "weft/compiler/schedules/loops.h"

#include "absl/strings/substitute.h"
#include "weft/compiler/codegen/scratch.h"
#include "weft/compiler/codegen/values.h"

namespace weft::compiler {

int LanesFor(const Expr& extent, int most) {
  if (!extent.is_constant()) return most;
  // Leftovers are scalar, so a short loop is better off with narrower vectors that divide it.
  const int64_t n = extent.constant();
  int lanes = most;
  while (lanes > 1 && (lanes > n || (lanes > 4 && n % lanes >= 4 && n < int64_t{8} * lanes)))
    lanes /= 2;
  return lanes;
}

void ForEachVector(Code& code, const Expr& extent, int lanes, const Chunk& chunk,
                   Code::BlockOf<Expr> body) {
  const Cooperation& items = chunk.items;
  const Expr whole = FloorDiv(extent, lanes);
  const Expr begin = chunk.index * chunk.vectors;
  const Expr end = chunk.vectors == 0 ? whole : Min(begin + chunk.vectors, whole);
  const auto visit = [&](const Expr& vector) {
    code.InLanes(lanes, [&](const Expr& lane) { body(vector * lanes + lane); });
  };
  if (whole != 0 && items.size == 1) code.For("i", begin, end, whole, visit);
  if (whole != 0 && items.size > 1) {
    const Expr turns = CeilDiv(end - begin - items.local_id, items.size);
    const auto take = [&](const Expr& turn) {
      visit(code.NameIndex("i", code.Int(begin + turn * items.size + items.local_id), whole));
    };
    // Before a barrier too, PoCL 3.1 may never leave a loop that has one trip or none.
    if (code.facts().Proves(Le(end - begin, items.size))) {
      code.If(code.AtMost(begin + items.local_id, end - 1), [&] { take(0); });
    } else {
      code.For("turn", 0, turns, kInt64Max, take);
    }
  }
  if (Mod(extent, lanes) == 0) return;

  // The first item of the last chunk takes what is left over.
  Predicate has_tail;
  if (chunk.vectors != 0) has_tail = code.AtMost(whole + 1, begin + chunk.vectors);
  has_tail &= code.AtMost(items.local_id, 0);
  if (!chunk.whole_tail) {
    code.If(has_tail, [&] { code.For("i", whole * lanes, extent, extent, body); });
    return;
  }
  code.If(has_tail && code.AtMost(1, Mod(extent, lanes)), [&] {
    code.InLanes(lanes, [&](const Expr& lane) { body(Min(whole * lanes + lane, extent - 1)); });
  });
}

namespace {

constexpr const char* kEnableSubGroups = R"(#if defined(SUB_GROUPS) && defined(cl_khr_subgroups)
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif
)";

// Both of these leave the total in every item. Here each sub-group folds its own values first.
void FoldBySubGroups(Code& code, Scratch& local, ir::Op combiner, const Val& total) {
  const auto let = [&](absl::string_view form, const auto&... values) {
    return Let(code, total.dtype, 1, absl::Substitute(form, values.text...));
  };
  Val part = let(combiner == ir::Op::kAdd ? "sub_group_reduce_add($0)" : "sub_group_reduce_max($0)",
                 total);
  // The built-in maximum may drop a NaN.
  if (combiner == ir::Op::kMax) part = let("sub_group_any(isnan($0)) ? NAN : $1", total, part);
  code.If(Predicate("get_sub_group_local_id() == 0"),
          [&] { local.Write("get_sub_group_id()", part); });
  code.Barrier();
  Assign(code, total, local.Read("0", 1));
  const Expr parts = code.NameIndex("parts", "(int)get_num_sub_groups()", kInt64Max);
  code.For("i", 1, parts, parts, [&](const Expr& i) {
    Assign(code, total, Apply(code, combiner, total.dtype, {total, local.ReadAt(i)}));
  });
}

void FoldInRounds(Code& code, Scratch& local, const Cooperation& items, ir::Op combiner,
                  const Val& value) {
  const Expr& id = items.local_id;
  const int lanes = value.lanes;
  local.Write(code.Int(id), value);
  code.Barrier();
  // Each round folds four values, which takes fewer barriers than halving.
  for (int64_t count = items.size; count > 1; count = (count + 3) / 4) {
    const int64_t stride = (count + 3) / 4;
    code.If(code.AtMost(id, stride - 1), [&] {
      Val total = local.Read(code.Int(id), lanes);
      for (int64_t next = stride; next < count; next += stride)
        total = Apply(code, combiner, total.dtype, {total, local.Read(code.Int(id + next), lanes)});
      local.Write(code.Int(id), total);
    });
    code.Barrier();
  }
  Assign(code, value, local.Read("0", lanes));
}

}  // namespace

Val FoldAcross(Code& code, const Cooperation& items, ir::Op combiner, const Val& value) {
  if (items.size == 1) return value;
  Scratch local = Scratch::Local(code, value.dtype, value.lanes, static_cast<int>(items.size));
  Val total = Variable(code, value, value.lanes);
  const auto portably = [&] { FoldInRounds(code, local, items, combiner, total); };
  if (RegisterType(value.dtype, value.lanes) == "float" &&
      (combiner == ir::Op::kAdd || combiner == ir::Op::kMax)) {
    code.Define("sub_groups", kEnableSubGroups);
    code.IfDefined("SUB_GROUPS", [&] { FoldBySubGroups(code, local, combiner, total); }, portably);
  } else {
    portably();
  }
  code.Barrier();  // A loop around this may write the array again.
  return total;
}

}  // namespace weft::compiler
