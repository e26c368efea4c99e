// A traced function, with its C++ signature erased. jit.h's templates need this, and programs do
// not.
#pragma once

#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/tracer/backend.h"
#include "weft/tracer/options.h"
#include "weft/tracer/tensor.h"

namespace weft::tracer {

struct Argument {
  std::variant<SymInt, double, Tensor> value;
  int parameter = 0;
  int element = -1;       // Within a list.
  bool is_plain = false;  // A C++ integer, and not a SymInt.
};

using Arguments = std::vector<Argument>;
using Results = absl::StatusOr<std::vector<Tensor>>;

class Function {
 public:
  using Body = std::function<Results(const Arguments&)>;

  static std::shared_ptr<Function> Create(std::shared_ptr<const Backend> backend, Body body,
                                          JitOptions options);
  virtual ~Function() = default;

  virtual Results Call(const Arguments& arguments) = 0;
  virtual absl::StatusOr<std::shared_ptr<const ir::Graph>> GraphFor(const Arguments& arguments) = 0;
  virtual JitStats stats() const = 0;
};

}  // namespace weft::tracer
