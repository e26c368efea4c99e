// Gives each kernel the storage of what it reads and writes, and adds the copies between.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/compiler/decisions/access_pattern.h"
#include "weft/compiler/decisions/context.h"
#include "weft/compiler/decisions/group.h"

namespace weft::compiler {

struct StoragePlan {
  std::vector<Group> groups;
  // Why each tensor that is only a buffer is one, if textures were allowed.
  std::map<ir::NodeId, std::string> why_not_texture;
  bool is_fallback = false;
};

// `patterns` has one for each group. `halves` marks the nodes that are stored as float16.
absl::StatusOr<StoragePlan> AssignStorage(const Context& context, const std::vector<Group>& groups,
                                          const std::vector<AccessPattern>& patterns,
                                          const std::vector<bool>& halves, bool textures);

}  // namespace weft::compiler
