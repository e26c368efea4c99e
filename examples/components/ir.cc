// Builds a graph with a dynamic dim, simplifies it and interprets it.
#include <iostream>

#include "weft/ir/builder.h"
#include "weft/ir/interpreter.h"
#include "weft/ir/passes/passes.h"

int main() {
  weft::ir::Builder builder;
  const weft::ir::Value x = builder.Input("x", {weft::DType::kF32, {weft::Expr::Symbol("n"), 2}});
  builder.graph().AddOutput("y", Reduce(weft::ir::Op::kReduceSum, x * x, {1}).id());
  if (!builder.ok()) return 1;

  const weft::ir::Graph graph = Simplify(builder.graph()).value();
  const auto input = weft::HostTensor::FromVector<float>({1, 2, 3, 4}, {2, 2}).value();
  const std::vector<weft::HostTensor> outputs = Interpret(graph, {{"x", input}}).value();
  std::cout << ToString(graph[graph.outputs()[0].node].type) << " " << outputs[0].ToVector<int>()[1]
            << "\n";
}
// Prints: f32[n, 1] 25
