// Finds that the tensor between two kernels can be a texture, and that their result cannot.
#include <iostream>

#include "weft/ir/text.h"
#include "weft/texture/assign.h"

int main() {
  const weft::ir::Graph graph = weft::ir::ParseGraph(R"(
    func(%x: f32[1, 6, h, w]) {
      %a = exp(%x)
      %b = tanh(%a)
      return %b
    })")
                                    .value();
  // Nodes are numbered in order. Each tensor is packed along its channels.
  const weft::texture::Assignment scopes = weft::texture::AssignScopes(
      graph, {{.result = 1, .reads = {{0}}}, {.result = 2, .reads = {{1}}}}, {1, 1, 1}, {});
  std::cout << scopes.homes.at(1).packing.is_texture() << " "
            << scopes.homes.at(2).packing.is_texture() << "\n";
}
// Prints: 1 0
