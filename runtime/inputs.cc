#include "weft/runtime/inputs.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/symbolic/shape_binder.h"

namespace weft {

absl::StatusOr<std::vector<AnyTensor>> OrderInputs(const Program& program,
                                                   const NamedTensors& inputs) {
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
  std::vector<AnyTensor> ordered;
  for (const Program::Port& port : program.inputs) {
    const auto given = inputs.find(port.name);
    if (given == inputs.end()) return error(port.name, "is missing");
    ordered.emplace_back(given->second);
  }
  return ordered;
}

absl::StatusOr<Bindings> BindInputs(const Program& program, absl::Span<const AnyTensor> inputs) {
  if (inputs.size() != program.inputs.size())
    return Invalid("the model takes ", program.inputs.size(), " inputs, not ", inputs.size());
  ShapeBinder binder;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Program::Port& port = program.inputs[i];
    const DType dtype = port.dtype;
    if (DTypeOf(inputs[i]) != dtype) {
      return Invalid("input ", Quote(port.name), ": has dtype ", Name(DTypeOf(inputs[i])),
                     ", but the model takes ", Name(dtype));
    }
    WEFT_RETURN_IF_ERROR(binder.Bind(port.name, port.shape, DimsOf(inputs[i])));
    if (!port.is_symbol) continue;
    WEFT_ASSIGN_OR_RETURN(const HostTensor value, ToHost(inputs[i]));
    binder.BindValue(port.name, value.GetInt(0));
  }
  return binder.bindings();
}

}  // namespace weft
