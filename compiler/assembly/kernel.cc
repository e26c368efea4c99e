#include "weft/compiler/assembly/kernel.h"

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "weft/compiler/decisions/argument_limit.h"
#include "weft/compiler/decisions/fusion.h"
#include "weft/compiler/schedules/schedules.h"
#include "weft/ir/op_kind.h"
#include "weft/ir/queries.h"
#include "weft/program/limits.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft::compiler {
namespace {

struct Schedule {
  const char* name;
  Expr (*write)(Emitter&);
};

Schedule ChooseSchedule(const ir::Graph& graph, const Group& group) {
  const ir::Node& anchor = graph[group.anchor()];
  if (group.is_copy) return {anchor.op == ir::Op::kInput ? "pack" : "copy", ScheduleElementwise};
  if (group.attention)
    return {"attention", group.few_rows ? ScheduleFewQueries : ScheduleManyQueries};
  if (anchor.op == ir::Op::kWinogradInput) return {"winograd_in", ScheduleWinogradInput};
  if (anchor.op == ir::Op::kWinogradOutput) return {"winograd_out", ScheduleWinogradOutput};
  switch (KindOf(anchor.op)) {
    case ir::OpKind::kReduce:
      return {"reduce", ScheduleRows};
    case ir::OpKind::kScatter:
      return group.updates ? Schedule{"scatter", ScheduleScatter}
                           : Schedule{"elementwise", ScheduleScatterData};
    case ir::OpKind::kSort:
      return {"sort", ScheduleSort};
    case ir::OpKind::kScan:
      return {"scan", ScheduleScan};
    case ir::OpKind::kWindow:
      return {"pool", ScheduleWindow};
    case ir::OpKind::kContraction:
      if (anchor.op == ir::Op::kMatMul) return {"matmul", ScheduleMatMul};
      if (IsDepthwise(graph, anchor)) return {"depthwise", ScheduleWindow};
      return {"conv", ScheduleConv};
    default:
      return {"elementwise", ScheduleElementwise};
  }
}

bool IsCopy(const Context& context, const Group& group) {
  ir::NodeId id = group.root();
  if (group.is_copy) return context.graph[id].op != ir::Op::kInput;  // That is packing.
  while (group.members.size() == 1 && IsInvertibleView(context.graph[id].op)) {
    id = context.graph[id].operands[0];
    if (context.stored[id]) return true;
  }
  return false;
}

// In the order that KernelTable::Kernel describes.
std::string Definition(const std::vector<Argument>& arguments, const Code& code) {
  std::vector<std::string> lines;
  std::string offsets;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].storage.packing.is_texture()) {
      lines.push_back(absl::StrCat(i == 0 ? "__write_only" : "__read_only", " image2d_t t", i));
      continue;
    }
    lines.push_back(absl::StrCat("__global ", i == 0 ? "" : "const ",
                                 StorageType(arguments[i].storage.dtype), "* restrict t", i,
                                 ", uint t", i, "_offset"));
    absl::StrAppend(&offsets, "  t", i, " += t", i, "_offset;\n");
  }
  lines.emplace_back();
  for (const auto& [name, value] : code.parameters())
    absl::StrAppend(&lines.back(), "int ", name, ", ");
  for (size_t i = 0; i < code.wide_values().size(); ++i)
    absl::StrAppend(&lines.back(), "long w", i, ", ");
  absl::StrAppend(&lines.back(), "int items",
                  code.faults().empty() ? "" : ", __global int* status, int first_fault");
  return absl::StrCat("(\n    ", absl::StrJoin(lines, ",\n    "), ") {\n", offsets, code.body(),
                      "}\n");
}

}  // namespace

Expr HasFewRows(const Context& context, const Group& group) {
  const ir::Graph& graph = context.graph;
  const ir::Node& anchor = graph[group.anchor()];
  if (group.is_copy || anchor.op != ir::Op::kMatMul) return 0;
  const absl::Span<const Expr> shape = anchor.type.shape;
  const ir::Node& right = graph[anchor.operands[1]];
  // A profile with short tiles chooses within the kernel.
  if (!group.attention &&
      (!context.profile.short_rows.empty() || right.op != ir::Op::kConst || right.type.rank() != 2))
    return 0;
  const Expr rows =
      group.attention ? shape[shape.size() - 2] : Product(shape.first(shape.size() - 1));
  return Min(Max(context.profile.few_rows + 1 - rows, 0), 1);
}

std::string TuningKey(const ir::Graph& graph, const Group& group) {
  const ir::Node& anchor = graph[group.anchor()];
  std::string key = ChooseSchedule(graph, group).name;
  const bool has_loops = IsAnchor(anchor.op) && !group.is_copy;
  for (const ir::NodeId id : has_loops ? anchor.operands : std::vector{group.root()}) {
    const auto dim = [](std::string* out, const Expr& e) {
      *out += e.is_constant() ? absl::StrCat(e.constant()) : "?";
    };
    absl::StrAppend(&key, " ", ShortName(graph[id].type.dtype), "[",
                    absl::StrJoin(graph[id].type.shape, ", ", dim), "]");
  }
  if (anchor.attrs.contains("strides"))
    absl::StrAppend(&key, " by ", DimsText(anchor.ints("strides")));
  return key;
}

absl::StatusOr<GeneratedKernel> GenerateKernel(const Context& context, const Group& group) {
  Emitter emitter(context, group);
  const Schedule schedule = ChooseSchedule(context.graph, group);
  StepList::Step step = {.label = context.graph[group.root()].name,
                         .is_copy = IsCopy(context, group)};
  if (step.label.empty()) step.label = absl::StrCat("%", group.root());
  // A result that is always empty needs no code, and has no index to write it for.
  if (Product(context.graph[group.root()].type.shape) != 0) step.flops = schedule.write(emitter);

  Code& code = emitter.code();
  // Without this, PoCL 3.1 takes a branch after the last barrier the same way in every work-item.
  if (code.has_barrier()) code.Barrier();
  if (absl::StrContains(code.body(), "INDEX_OVERFLOW") || !step.flops.valid() ||
      !code.work_items().valid()) {
    return Unsupported("the index arithmetic for ", Quote(step.label),
                       " overflows or is too complex");
  }
  for (const Expr& extent : emitter.extents()) {
    if (extent.AsConstant().value_or(0) <= kMaxIndex) continue;
    return Unsupported("a tensor for ", Quote(step.label), " has ", extent.constant(),
                       " elements, but kernels index at most ", kMaxIndex);
  }
  for (const auto& [name, value] : code.parameters()) step.scalars.push_back(value);
  step.wide_scalars = code.wide_values();
  if (2 * emitter.arguments().size() + step.scalars.size() + step.wide_scalars.size() + 3 >
      kMaxArguments) {
    return Unsupported("the kernel for ", Quote(step.label), " needs more than ", kMaxArguments,
                       " arguments");
  }
  step.work_items = code.work_items();
  step.faults = code.faults();
  return GeneratedKernel{schedule.name,      Definition(emitter.arguments(), code),
                         code.functions(),   emitter.arguments(),
                         std::move(step),    emitter.extents(),
                         emitter.uses_fp64()};
}

}  // namespace weft::compiler
