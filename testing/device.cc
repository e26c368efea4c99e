#include "weft/testing/device.h"

#include <utility>

#include "weft/ir/interpreter.h"
#include "weft/ir/text.h"
#include "weft/runtime/diagnostics.h"
#include "weft/runtime/loaded_program.h"
#include "weft/support/status.h"
#include "weft/tensor/compare.h"

namespace weft {

absl::StatusOr<Program> CompileText(const std::string& text, const std::string& target) {
  WEFT_ASSIGN_OR_RETURN(const ir::Graph graph, ir::ParseGraph(text));
  return Compile(graph, {target});
}

absl::StatusOr<Session> StartSession(Program program,
                                     const std::shared_ptr<opencl::Device>& device) {
  WEFT_ASSIGN_OR_RETURN(std::shared_ptr<const Model> model,
                        LoadedProgram::Load(device, std::move(program)));
  return CreateSession(std::move(model), {.poison = true});
}

absl::Status MatchesInterpreter(const ir::Graph& graph, const CompileOptions& options,
                                const std::vector<Bindings>& shapes) {
  WEFT_ASSIGN_OR_RETURN(Program program, Compile(graph, options));
  return ProgramMatches(graph, std::move(program), shapes,
                        options.fp16 ? kHalfTolerance : Tolerance());
}

absl::Status ProgramMatches(const ir::Graph& graph, Program program,
                            const std::vector<Bindings>& shapes, Tolerance tolerance) {
  WEFT_ASSIGN_OR_RETURN(Session session, StartSession(std::move(program)));
  for (const Bindings& dims : shapes) {
    WEFT_ASSIGN_OR_RETURN(const NamedTensors inputs, RandomInputs(graph, dims));
    WEFT_ASSIGN_OR_RETURN(const auto expected, Annotate(ir::Interpret(graph, inputs),
                                                        "the interpreter at ", ToString(dims)));
    WEFT_ASSIGN_OR_RETURN(const auto actual,
                          Annotate(session.Run(inputs), "the device at ", ToString(dims)));
    for (size_t i = 0; i < actual.size(); ++i) {
      WEFT_RETURN_IF_ERROR(Annotate(CompareTensors(actual[i], expected[i], tolerance).status(),
                                    graph.outputs()[i].name, " at ", ToString(dims)));
    }
  }
  return absl::OkStatus();
}

}  // namespace weft
