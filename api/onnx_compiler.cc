#include "weft/api/onnx_compiler.h"

#include <functional>
#include <string>
#include <utility>

#include "weft/compiler/pipeline.h"
#include "weft/support/notice.h"
#include "weft/support/status.h"

namespace weft {
namespace {

using NoticeHandler = std::function<void(const std::string&)>;

NoticeHandler Recording(const NoticeHandler& handler, std::vector<std::string>& notices) {
  return [&](const std::string& notice) { Notify(handler, notices.emplace_back(notice)); };
}

absl::Status MarkState(onnx::OnnxFile& file, const CompileOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const auto pairs, StatePairsOf(file.inputs(), file.outputs(), options));
  for (const auto& [input, output] : pairs) file.MarkAsState(input, output);
  return absl::OkStatus();
}

}  // namespace

OnnxCompiler::OnnxCompiler(OnnxBytes source, OnnxOptions options, const opencl::CacheOptions& cache)
    : source_(std::move(source)), options_(std::move(options)), cache_(cache, source_, options_) {}

absl::StatusOr<OnnxCompiler> OnnxCompiler::Open(OnnxBytes source, OnnxOptions options,
                                                const opencl::CacheOptions& cache) {
  OnnxCompiler compiler(std::move(source), std::move(options), cache);
  if (std::optional<DeclaredPorts> ports = compiler.cache_.Ports()) {
    compiler.ports_ = *std::move(ports);
  } else {
    WEFT_RETURN_IF_ERROR(compiler.Parse());
  }
  return compiler;
}

absl::Status OnnxCompiler::Parse() {
  WEFT_ASSIGN_OR_RETURN(file_, source_.path.empty() ? onnx::OnnxFile::Parse(source_.bytes)
                                                    : onnx::OnnxFile::Open(source_.path));
  const absl::Status marked = MarkState(*file_, options_.compile);
  WEFT_RETURN_IF_ERROR(source_.path.empty() ? marked : Annotate(marked, source_.path));
  ports_ = {file_->inputs(), file_->outputs()};
  return absl::OkStatus();
}

std::optional<CompiledOnnx> OnnxCompiler::Find(const onnx::Examples& examples) {
  std::optional<CompiledOnnx> found = cache_.Find(examples);
  if (!found) return found;
  for (const std::string& notice : found->import_notices) Notify(options_.import.on_notice, notice);
  for (const std::string& notice : found->compile_notices)
    Notify(options_.compile.on_notice, notice);
  return found;
}

absl::StatusOr<onnx::Imported> OnnxCompiler::Import(const onnx::Examples& examples,
                                                    bool* needs_examples) {
  if (!file_) WEFT_RETURN_IF_ERROR(Parse());
  ImportOptions options = options_.import;
  options.on_notice = Recording(options_.import.on_notice, import_notices_);
  cache_.AwaitClockTick();
  return std::move(*file_).Import(options, examples, needs_examples);
}

absl::StatusOr<CompiledOnnx> OnnxCompiler::Finish(onnx::Imported imported, bool had_examples) {
  CompiledOnnx compiled = {.structure = std::move(imported.structure),
                           .external_files = std::move(imported.external_files),
                           .import_notices = std::move(import_notices_)};
  CompileOptions options = options_.compile;
  options.on_notice = Recording(options_.compile.on_notice, compiled.compile_notices);
  absl::StatusOr<Program> program = weft::Compile(std::move(imported.graph), options);
  WEFT_ASSIGN_OR_RETURN(compiled.program, source_.path.empty()
                                              ? std::move(program)
                                              : Annotate(std::move(program), source_.path));
  cache_.Store(ports_, compiled, had_examples);
  return compiled;
}

absl::StatusOr<CompiledOnnx> OnnxCompiler::Compile(const onnx::Examples& examples) && {
  if (std::optional<CompiledOnnx> found = Find(examples)) return *std::move(found);
  WEFT_ASSIGN_OR_RETURN(onnx::Imported imported, Import(examples, nullptr));
  return Finish(std::move(imported), !examples.empty());
}

absl::StatusOr<std::optional<CompiledOnnx>> OnnxCompiler::CompileIfSettled() && {
  if (std::optional<CompiledOnnx> found = Find({})) {
    if (!found->structure.conditions.empty()) found.reset();
    return found;
  }
  bool needs_examples = false;
  absl::StatusOr<onnx::Imported> imported = Import({}, &needs_examples);
  if (!imported.ok() && !needs_examples) return imported.status();
  if (!imported.ok() || !imported->structure.conditions.empty()) return std::nullopt;
  return Finish(*std::move(imported), /*had_examples=*/false);
}

}  // namespace weft
