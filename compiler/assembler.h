// Collects kernels and tensors into a program.
#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>

#include "absl/status/statusor.h"
#include "weft/compiler/kernel.h"
#include "weft/program/program.h"

namespace weft::compiler {

// Equal kernels are kept once, and so is a constant that several kernels want in one layout.
class Assembler {
 public:
  explicit Assembler(const Context& context);

  // In the order that they run.
  absl::Status AddStep(const Group& group);
  // The program lacks only its plan.
  absl::StatusOr<Program> Finish() &&;

 private:
  int AddTensor(ir::NodeId id, Program::Role role, const std::string& name);
  absl::StatusOr<int> TensorFor(const Argument& argument);

  const Context& context_;
  Program program_;
  std::map<ir::NodeId, int> tensors_;
  std::map<std::tuple<ir::NodeId, DType, Dims, Layout>, int> weights_;
  std::map<std::string, int> kernels_;
  std::map<std::string, std::string> functions_;
  std::set<Expr> extents_;
};

}  // namespace weft::compiler
