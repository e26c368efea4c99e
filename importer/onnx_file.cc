#include "weft/importer/onnx_file.h"

#include <climits>
#include <utility>

#include "absl/strings/match.h"
#include "weft/importer/normalise.h"
#include "weft/importer/scope.h"
#include "weft/importer/signature.h"
#include "weft/support/file.h"
#include "weft/support/notice.h"
#include "weft/support/path.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft::onnx {
namespace {

constexpr int64_t kNewestOpset = 27;

absl::Status CheckSize(uint64_t bytes) {
  if (bytes <= INT_MAX) return absl::OkStatus();
  return Unsupported("the file has ", bytes,
                     " bytes, but an ONNX file can have at most 2 GiB; save the model with its "
                     "weights as external data");
}

absl::StatusOr<ir::Graph> ImportOnce(ModelContext& context, int64_t opset,
                                     const std::vector<DeclaredPort>& inputs,
                                     const ImportOptions& options, const Examples& examples,
                                     Structure& structure) {
  Graph& graph = *context.model.mutable_graph();
  ir::Builder builder;
  Scope scope(context, builder, opset);
  context.lowered_nodes = 0;
  scope.DefineInitializers(graph);
  WEFT_RETURN_IF_ERROR(builder.status());
  WEFT_RETURN_IF_ERROR(AddInputs(graph, inputs, options, examples, scope, structure));
  const std::vector<Datum> outputs = scope.Lower(graph);
  for (int i = 0; i < graph.output_size() && builder.ok(); ++i) {
    builder.set_origin("output " + Quote(graph.output(i).name()));
    builder.graph().AddOutput(graph.output(i).name(), TensorOf(builder, outputs[i]).id());
  }
  structure.conditions = context.decisions.taken();
  WEFT_RETURN_IF_ERROR(builder.status());
  WEFT_RETURN_IF_ERROR(ir::Verify(builder.graph()));
  return std::move(builder.graph());
}

// Imports again for as long as it learns of inputs that decide structure, or of wrong guesses.
absl::StatusOr<Imported> ImportModel(ModelContext& context, const std::vector<DeclaredPort>& inputs,
                                     const ImportOptions& options, const Examples& examples,
                                     bool& needs_examples) {
  WEFT_ASSIGN_OR_RETURN(const int64_t opset, StandardOpset(context.model.opset_import()));
  if (opset > kNewestOpset) {
    Notify(options.on_notice, absl::StrCat("opset ", opset, " is newer than ", kNewestOpset,
                                           ", whose rules Weft applies to it"));
  }
  NamedTensors fixed;
  absl::Status first_failure;
  while (true) {
    Structure structure = {.fixed = fixed};
    absl::StatusOr<ir::Graph> graph =
        ImportOnce(context, opset, inputs, options, examples, structure);
    if (graph.ok()) return Imported{*std::move(graph), structure, context.tensors.paths()};
    needs_examples |= !structure.rankless.empty() || !structure.conditions.empty() ||
                      !context.wanted_inputs.empty();
    for (const std::string& name : std::exchange(context.wanted_inputs, {})) {
      if (const auto example = examples.find(name); example != examples.end()) {
        WEFT_ASSIGN_OR_RETURN(fixed[name], example->second.read());
      }
    }
    if (fixed.size() > structure.fixed.size()) continue;
    first_failure.Update(graph.status());
    if (!context.decisions.Revise()) return first_failure;
  }
}

}  // namespace

absl::StatusOr<OnnxFile> OnnxFile::Parse(absl::string_view bytes, const std::string& folder) {
  WEFT_RETURN_IF_ERROR(CheckSize(bytes.size()));
  if (bytes.empty()) return Invalid("the file is empty, not an ONNX model");
  if (absl::StartsWith(bytes, "version https://git-lfs")) {
    return Invalid("this is a Git LFS pointer, not an ONNX model; run `git lfs pull`");
  }
  OnnxFile file;
  file.folder_ = folder;
  Model& model = *(file.model_ = std::make_shared<Model>());
  if (!model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) || !model.has_graph()) {
    // A model opens with its IR version, field 1, and that is small.
    const bool starts_well = bytes.size() > 1 && bytes[0] == 8 && bytes[1] >= 3 && bytes[1] < 32;
    return Invalid(starts_well ? "not a whole ONNX model: the file is truncated or damaged"
                               : "not an ONNX model");
  }
  const ModelContext context(model, TensorReader());
  WEFT_RETURN_IF_ERROR(context.RefuseUnsupportedOps());
  WEFT_RETURN_IF_ERROR(context.RefuseTooManyNodes());
  WEFT_RETURN_IF_ERROR(StandardOpset(model.opset_import()).status());
  WEFT_RETURN_IF_ERROR(Normalise(model));
  WEFT_ASSIGN_OR_RETURN(file.inputs_, DeclaredInputs(model.graph()));
  file.outputs_ = DeclaredOutputs(model.graph());
  return file;
}

absl::StatusOr<OnnxFile> OnnxFile::Open(const std::string& path) {
  WEFT_ASSIGN_OR_RETURN(const InputFile input, InputFile::Open(path));
  WEFT_RETURN_IF_ERROR(Annotate(CheckSize(input.size()), path));
  WEFT_ASSIGN_OR_RETURN(const SharedBytes bytes, input.Read());
  const std::string folder = ToPath(path).parent_path().string();
  WEFT_ASSIGN_OR_RETURN(OnnxFile file,
                        Annotate(Parse(bytes.view, folder.empty() ? "." : folder), path));
  file.path_ = path;
  return file;
}

void OnnxFile::MarkAsState(const std::string& input, const std::string& output) {
  for (DeclaredPort& port : outputs_) port.is_state |= port.name == output;
  for (DeclaredPort& port : inputs_) port.is_state |= port.name == input;
}

absl::StatusOr<Imported> OnnxFile::Import(const ImportOptions& options, const Examples& examples,
                                          bool* needs_examples) && {
  const std::shared_ptr<Model> model = std::move(model_);
  ModelContext context(*model, TensorReader(folder_, path_));
  context.seed = options.seed;
  bool needs = false;
  absl::StatusOr<Imported> imported = ImportModel(context, inputs_, options, examples, needs);
  if (needs_examples != nullptr) *needs_examples = needs;
  return path_.empty() ? std::move(imported) : Annotate(std::move(imported), path_);
}

}  // namespace weft::onnx
