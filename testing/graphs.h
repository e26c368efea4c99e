// Lets tests write graphs as text.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "absl/functional/function_ref.h"
#include "weft/ir/text.h"
#include "weft/support/status.h"

namespace weft {

// The graph's text after `pass`, or the error.
inline std::string RunPass(absl::FunctionRef<absl::StatusOr<ir::Graph>(const ir::Graph&)> pass,
                           const std::string& text) {
  absl::StatusOr<ir::Graph> graph = ir::ParseGraph(text);
  if (graph.ok()) graph = pass(*graph);
  if (graph.ok() && !Verify(*graph).ok()) graph = Verify(*graph);
  return graph.ok() ? ToString(*graph) : graph.status().ToString();
}

// Matches the printed form of the graph that `text` describes.
inline testing::Matcher<std::string> IsGraph(const std::string& text) {
  const absl::StatusOr<ir::Graph> graph = ir::ParseGraph(text);
  return testing::Eq(graph.ok() ? ToString(*graph) : "expected: " + graph.status().ToString());
}

}  // namespace weft
