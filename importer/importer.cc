#include "weft/importer/importer.h"

#include <utility>

#include "weft/importer/onnx_file.h"
#include "weft/support/status.h"

namespace weft {
namespace {

absl::StatusOr<ir::Graph> GraphOf(absl::StatusOr<onnx::OnnxFile> file,
                                  const ImportOptions& options) {
  WEFT_RETURN_IF_ERROR(file.status());
  WEFT_ASSIGN_OR_RETURN(onnx::Imported imported, std::move(*file).Import(options, {}));
  return std::move(imported.graph);
}

}  // namespace

absl::StatusOr<ir::Graph> ImportOnnx(absl::string_view bytes, const ImportOptions& options,
                                     const std::string& folder) {
  return GraphOf(onnx::OnnxFile::Parse(bytes, folder), options);
}

absl::StatusOr<ir::Graph> ImportOnnxFile(const std::string& path, const ImportOptions& options) {
  return GraphOf(onnx::OnnxFile::Open(path), options);
}

}  // namespace weft
