// Compiles a graph to the .weft file that its argument names, with no device.
#include "weft/compiler/compiler.h"

#include <iostream>

#include "weft/ir/text.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const weft::ir::Graph graph = weft::ir::ParseGraph(R"(
    func(%x: f32[n, 2]) {
      %w: f32[2, 1] = const [10, 1]
      %y = matmul(%x, %w)
      return y = %y
    })")
                                    .value();
  std::cout << CompileToFile(graph, weft::CompileOptions{.target = "mali"}, argv[1]) << "\n";
}
// Prints: OK
