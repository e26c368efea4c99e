#include "weft/compiler/decisions/bands.h"

#include <algorithm>
#include <map>

#include "weft/ir/graph_access.h"

namespace weft::compiler {

namespace {

// Past this many, bands grow instead. They are then a small part of the convolution's own tensors.
constexpr int64_t kMostBands = 96;

}  // namespace

void WorkInBands(ir::Graph& graph, const Profile& profile, std::vector<Group>& groups) {
  std::map<ir::NodeId, Group*> by_anchor;
  for (Group& group : groups) by_anchor[group.anchor()] = &group;
  for (Group& last : groups) {
    if (graph[last.anchor()].op != ir::Op::kWinogradOutput) continue;
    const ir::NodeId products = graph[last.anchor()].operands[0];
    const ir::NodeId patches = graph[products].operands[0];
    const ir::Shape shape = graph[patches].type.shape;
    const int64_t tile_bytes =
        (shape[0] * (shape[3] + graph[products].type.shape[3]) * 4).constant();
    // With too few, the product would spend its time loading weights, or leave a GPU idle.
    const int64_t tiles =
        std::max<int64_t>(profile.band_bytes / tile_bytes, profile.lockstep ? 256 : 96);
    const Expr wanted =
        graph.facts().Simplify(Min(Max(CeilDiv(shape[1] * shape[2], tiles), 1), kMostBands));
    if (wanted == 1) continue;
    const Expr rows = CeilDiv(shape[1], wanted);
    Bands bands = {Bands::Place::kFirst, CeilDiv(shape[1], Max(rows, 1)), rows, shape[1]};
    by_anchor.at(patches)->bands = bands;
    bands.place = Bands::Place::kMiddle;
    by_anchor.at(products)->bands = bands;
    bands.place = Bands::Place::kLast;
    last.bands = bands;
    for (const ir::NodeId id : {patches, products}) ir::GraphAccess::SetDim(graph, id, 1, rows);
  }
}

}  // namespace weft::compiler
