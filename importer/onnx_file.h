// An ONNX model that has been parsed, for callers that build it for the inputs at hand.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/importer/importer.h"
#include "weft/importer/structure.h"

namespace weft::onnx {

class Model;

struct Imported {
  ir::Graph graph;
  Structure structure;
  std::vector<std::string> external_files;  // The paths of those that it has read.
};

// Errors start with the path, if there is one.
class OnnxFile {
 public:
  static absl::StatusOr<OnnxFile> Open(const std::string& path);
  // With no `folder`, it may have no external data.
  static absl::StatusOr<OnnxFile> Parse(absl::string_view bytes, const std::string& folder = "");

  const std::vector<DeclaredPort>& inputs() const { return inputs_; }
  const std::vector<DeclaredPort>& outputs() const { return outputs_; }

  // For a pair that is going to be compiled as state.
  void MarkAsState(const std::string& input, const std::string& output);

  // `examples` settle what the options leave open, and may be none. If it fails for the lack of
  // them, or may have, `needs_examples` is set.
  absl::StatusOr<Imported> Import(const ImportOptions& options, const Examples& examples,
                                  bool* needs_examples = nullptr) &&;

 private:
  std::shared_ptr<Model> model_;
  std::string path_;
  std::string folder_;
  std::vector<DeclaredPort> inputs_;
  std::vector<DeclaredPort> outputs_;
};

}  // namespace weft::onnx
