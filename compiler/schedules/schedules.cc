#include "weft/compiler/schedules/schedules.h"

#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "weft/compiler/decisions/fusion.h"
#include "weft/ir/op_kind.h"

namespace weft::compiler {

namespace {

// With its name in a tuning.
std::pair<const char*, Schedule (*)(const Task&)> Choose(const Task& task) {
  const ir::Node& anchor = task.anchor();
  if (task.group().is_copy)
    return {anchor.op == ir::Op::kInput ? "pack" : "copy", ScheduleElementwise};
  if (task.group().trips) return {"trips", ScheduleTrips};
  if (task.group().parts_to_copy) return {"elementwise", ScheduleConcat};
  if (task.group().attention) return {"attention", ScheduleAttention};
  if (anchor.op == ir::Op::kWinogradInput) return {"winograd_in", ScheduleWinogradInput};
  if (anchor.op == ir::Op::kWinogradOutput) return {"winograd_out", ScheduleWinogradOutput};
  switch (KindOf(anchor.op)) {
    case ir::OpKind::kReduce:
      return {"reduce", ScheduleSplitRows};
    case ir::OpKind::kScatter:
      return {"scatter", ScheduleScatter};
    case ir::OpKind::kSort:
      if (anchor.op == ir::Op::kSuppress) return {"suppress", ScheduleSuppress};
      if (task.operand(0).type.dtype == DType::kBool && !anchor.attrs.contains("tuples"))
        return {"partition", SchedulePartition};
      return {"sort", ScheduleSort};
    case ir::OpKind::kFourier:
      return {"fourier", ScheduleFourier};
    case ir::OpKind::kScan:
      return {"scan", ScheduleScan};
    case ir::OpKind::kWindow:
      return {"pool", ScheduleWindow};
    case ir::OpKind::kContraction:
      if (anchor.op == ir::Op::kMatMul) return {"matmul", ScheduleMatMul};
      if (SuitsWindow(task)) return {"depthwise", ScheduleWindow};
      return {"conv", ScheduleConv};
    default:
      return {"elementwise", ScheduleElementwise};
  }
}

}  // namespace

Schedule ChooseSchedule(const Task& task) { return Choose(task).second(task); }

std::string TuningKey(const Task& task) {
  const ir::Node& anchor = task.anchor();
  std::string key = Choose(task).first;
  const bool has_loops = IsAnchor(anchor.op) && !task.group().is_copy;
  for (const ir::NodeId id : has_loops ? anchor.operands : std::vector{task.group().root()}) {
    ir::Type type = task.graph()[id].type;
    if (const auto& bands = task.group().bands;
        bands && bands->place != Bands::Place::kFirst && has_loops && id == anchor.operands[0])
      type.shape[1] = bands->all_rows;
    const auto dim = [](std::string* out, const Expr& e) {
      *out += e.is_constant() ? absl::StrCat(e.constant()) : "?";
    };
    absl::StrAppend(&key, " ", ShortName(type.dtype), "[", absl::StrJoin(type.shape, ", ", dim),
                    "]");
  }
  if (anchor.attrs.contains("strides"))
    absl::StrAppend(&key, " by ", DimsText(anchor.ints("strides")));
  return key;
}

}  // namespace weft::compiler
