#include "weft/compiler/assembly/kernel.h"

#include <string>
#include <utility>

#include "absl/strings/str_join.h"
#include "weft/compiler/decisions/argument_limit.h"
#include "weft/program/limits.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft::compiler {

namespace {

// In the order that KernelTable::Kernel describes.
std::string Definition(const std::vector<Argument>& arguments, const Code& code, bool in_bands,
                       const std::string& body) {
  std::vector<std::string> lines;
  std::string offsets;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].storage.packing.is_texture()) {
      lines.push_back(absl::StrCat(i == 0 ? "__write_only" : "__read_only", " image2d_t t", i));
      continue;
    }
    lines.push_back(absl::StrCat("__global ", i == 0 ? "" : "const ",
                                 StorageType(arguments[i].storage.dtype), "* restrict t", i,
                                 ", uint t", i, "_offset"));
    absl::StrAppend(&offsets, "  t", i, " += t", i, "_offset;\n");
  }
  lines.emplace_back();
  for (const auto& [name, value] : code.parameters())
    absl::StrAppend(&lines.back(), "int ", name, ", ");
  for (size_t i = 0; i < code.wide_values().size(); ++i)
    absl::StrAppend(&lines.back(), "long w", i, ", ");
  absl::StrAppend(&lines.back(), in_bands ? "int band, " : "", "int items",
                  code.faults().empty() ? "" : ", __global int* status, int first_fault");
  return absl::StrCat("(\n    ", absl::StrJoin(lines, ",\n    "), ") {\n", offsets, body, "}\n");
}

}  // namespace

absl::StatusOr<GeneratedKernel> GenerateKernel(const Task& task, const Variant& variant,
                                               const Launch& launch) {
  StepList::Step step = {.label = task.root().name, .is_copy = task.IsCopy()};
  if (step.label.empty()) step.label = absl::StrCat("%", task.group().root());
  const std::string where = "the kernel for " + Quote(step.label);
  Emitter emitter(task, variant.tensors, launch.grid, launch.output);
  // A launch that is always empty needs no code, and has no index to write it for.
  if (Product(task.root().type.shape) != 0 && Product(launch.grid.extents) != 0) {
    launch.write(emitter);
    step.work_items = task.graph().facts().Simplify(Product(launch.grid.extents)) * variant.runs;
    step.flops = launch.flops;
  }
  if (const std::optional<Bands>& bands = task.group().bands) {
    step.bands = bands->count;
    step.starts_bands = bands->place == Bands::Place::kFirst;
  }
  Code& code = emitter.code();
  WEFT_ASSIGN_OR_RETURN(const std::string body, Annotate(code.Finish(), where));
  if (!step.work_items.valid() || !step.flops.valid())
    return Unsupported(where, ": its size overflows or is too complex");
  for (const Expr& extent : emitter.extents()) {
    if (extent.AsConstant().value_or(0) <= kMaxIndex) continue;
    return Unsupported("a tensor for ", Quote(step.label), " has ", extent.constant(),
                       " elements, but kernels index at most ", kMaxIndex);
  }
  for (const auto& [name, value] : code.parameters()) step.scalars.push_back(value);
  step.wide_scalars = code.wide_values();
  step.faults = code.faults();
  if (2 * emitter.arguments().size() + step.scalars.size() + step.wide_scalars.size() +
          (step.bands ? 4 : 3) >
      kMaxArguments)
    return Unsupported(where, " needs more than ", kMaxArguments, " arguments");
  return GeneratedKernel{
      {launch.name, Definition(emitter.arguments(), code, step.bands.has_value(), body),
       launch.grid.group_size, code.functions(), emitter.uses_fp64()},
      emitter.arguments(),
      std::move(step),
      emitter.extents()};
}

}  // namespace weft::compiler
