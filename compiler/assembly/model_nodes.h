// Names a group by the nodes of the model that it does work for.
#pragma once

#include <vector>

#include "weft/compiler/decisions/task.h"
#include "weft/program/step_list.h"

namespace weft::compiler {

// The anchor's comes first, and the others in the graph's order. They are read from the origins,
// where the importer writes each as `node "name" (Op)`.
std::vector<StepList::Node> ModelNodesOf(const Task& task);

}  // namespace weft::compiler
