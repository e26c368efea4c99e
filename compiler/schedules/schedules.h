// The schedule for each kind of group.
#pragma once

#include <string>

#include "weft/compiler/schedules/schedule.h"

namespace weft::compiler {

Schedule ChooseSchedule(const Task& task);
// What a tuning calls the task: "matmul f32[?, 384] f32[384, 1536]".
std::string TuningKey(const Task& task);

// ChooseSchedule picks one of these by the group's anchor. Each is in the file of its name.
Schedule ScheduleElementwise(const Task& task);
// Reductions, with the elementwise ops and reductions of the same rows that follow them.
Schedule ScheduleRows(const Task& task);
// The same, with a variant that spreads a few long rows over a whole GPU.
Schedule ScheduleSplitRows(const Task& task);
Schedule ScheduleScan(const Task& task);
Schedule ScheduleScatter(const Task& task);
Schedule ScheduleSort(const Task& task);
// A sort of bools, which finds where a mask is true.
Schedule SchedulePartition(const Task& task);
Schedule ScheduleSuppress(const Task& task);
Schedule ScheduleFourier(const Task& task);
// A concatenation of which some parts are in place already.
Schedule ScheduleConcat(const Task& task);
// Pooling, and the convolutions that this says.
bool SuitsWindow(const Task& task);
Schedule ScheduleWindow(const Task& task);
Schedule ScheduleWinogradInput(const Task& task);
Schedule ScheduleWinogradOutput(const Task& task);
Schedule ScheduleMatMul(const Task& task);
// Any other convolution.
Schedule ScheduleConv(const Task& task);
Schedule ScheduleAttention(const Task& task);
// Many trips of a loop.
Schedule ScheduleTrips(const Task& task);

// The columns of a panel of quantised weights. Products and gathers may share those constants, so
// they have one layout for the whole graph.
int64_t QuantisedPanel(const Profile& profile);

}  // namespace weft::compiler
