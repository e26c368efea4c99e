#include "weft/runtime/inputs.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft {

absl::StatusOr<Bindings> BindInputs(const Program& program, const NamedTensors& inputs) {
  const auto error = [&](const std::string& name, absl::string_view problem) {
    const auto quoted = [](std::string* out, const Program::Port& port) {
      *out += Quote(port.name);
    };
    return Invalid("input ", Quote(name), " ", problem, "; the model's inputs are [",
                   absl::StrJoin(program.inputs, ", ", quoted), "]");
  };
  for (const auto& [name, tensor] : inputs) {
    if (std::ranges::count(program.inputs, name, &Program::Port::name) == 0)
      return error(name, "is unknown");
  }
  ShapeBinder binder;
  for (const Program::Port& port : program.inputs) {
    const auto given = inputs.find(port.name);
    if (given == inputs.end()) return error(port.name, "is missing");
    const DType dtype = program.tensors[port.tensor].dtype;
    if (given->second.dtype() != dtype) {
      return Invalid("input ", Quote(port.name), ": has dtype ", Name(given->second.dtype()),
                     ", but the model takes ", Name(dtype));
    }
    WEFT_RETURN_IF_ERROR(binder.Bind(port.name, port.shape, given->second.dims()));
  }
  return binder.bindings();
}

}  // namespace weft
