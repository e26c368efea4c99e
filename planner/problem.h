// What the planner is asked: buffers with symbolic sizes, and when each is needed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "weft/symbolic/expr.h"
#include "weft/symbolic/facts.h"

namespace weft::planner {

struct Buffer {
  std::string name;  // For messages.
  Expr size;         // In bytes.
  // Step numbers, both included: buffers that share a step do not share memory.
  int64_t first_use = 0;
  int64_t last_use = 0;
  int64_t alignment = 1;  // Of its offset, in bytes.
  int scope = 0;          // Each scope is an address space of its own.
  int dtype = 0;          // Any tag. Only the tokens strategy keeps different ones apart.

  // These name earlier buffers of the same scope, by position.

  // It lies within that buffer, `view_offset` bytes in, as a reshape or a slice does, or a part
  // that is written straight into a concatenation. The memory is held from the first use of either
  // to the last.
  std::optional<int> view_of;
  Expr view_offset;
  // Its first step may write it in place over one of these. A plan does so where their sizes are
  // provably equal, and nothing else needs that memory at that step or later.
  std::vector<int> may_overwrite;
};

struct Problem {
  std::vector<Buffer> buffers;
  // What is known of the dims; every dim is also taken to be at least 0. No bound is needed, and a
  // plan is valid wherever these hold.
  Facts facts;
};

}  // namespace weft::planner
