#include "weft/compiler/compiler.h"

#include "weft/compiler/pipeline.h"
#include "weft/program/file.h"
#include "weft/support/status.h"

namespace weft {

absl::Status CompileToFile(const ir::Graph& graph, const CompileOptions& options,
                           const std::string& path) {
  WEFT_RETURN_IF_ERROR(Verify(graph));
  WEFT_ASSIGN_OR_RETURN(const Program program, Compile(graph, options));
  return WriteProgram(program, path);
}

absl::StatusOr<std::string> CompileToBytes(const ir::Graph& graph, const CompileOptions& options) {
  WEFT_RETURN_IF_ERROR(Verify(graph));
  WEFT_ASSIGN_OR_RETURN(const Program program, Compile(graph, options));
  return SerializeProgram(program);
}

}  // namespace weft
