// Winograd's patches and their products are several times the size of the convolution's own
// tensors. So its three kernels run again and again, each time on a band of the rows of tiles, and
// those two tensors hold only that band.
#pragma once

#include <vector>

#include "weft/compiler/decisions/group.h"
#include "weft/compiler/target/profile.h"

namespace weft::compiler {

// Gives the groups their bands, and cuts axis 1 of the two tensors down to one band. The graph can
// no longer be evaluated after that.
void WorkInBands(ir::Graph& graph, const Profile& profile, std::vector<Group>& groups);

}  // namespace weft::compiler
