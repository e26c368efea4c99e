// What has been decided about a graph before any kernel is written.
#pragma once

#include <vector>

#include "weft/compiler/decisions/layout.h"
#include "weft/compiler/target/profile.h"
#include "weft/ir/graph.h"

namespace weft::compiler {

struct Context {
  const ir::Graph& graph;
  const Profile& profile;
  // These have an entry for each node.
  const std::vector<Layout>& layouts;
  const std::vector<bool>& stored;
  const std::vector<bool>& quantised;
};

}  // namespace weft::compiler
