// Puts the tensors of a graph in textures, and lists its kernels and copies.
#include <iostream>

#include "weft/ir/text.h"
#include "weft/texture/annotate.h"

constexpr const char* kGraph = R"(
  func(%x: f32[1, 6, h, w]) {
    %a = exp(%x)
    %b = tanh(%a)
    return %b
  })";

int main() {
  const auto result = weft::texture::AnnotateScopes(weft::ir::ParseGraph(kGraph).value()).value();
  for (const auto& step : result.steps) {
    std::cout << (step.is_copy ? "copy" : Name(result.graph[step.result].op))
              << (result.tensors[step.result].scope.packing.is_texture() ? ":texture "
                                                                         : ":buffer ");
  }
}
// Prints: copy:texture exp:texture tanh:buffer
