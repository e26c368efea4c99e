#include "weft/compiler/assembly/kernel.h"

#include <string>
#include <utility>

#include "weft/compiler/codegen/texels.h"
#include "weft/compiler/decisions/argument_limit.h"
#include "weft/program/limits.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft::compiler {

namespace {

KernelText TextOf(const Launch& launch, Emitter& emitter, bool in_bands, std::string body) {
  using Kind = TensorParameter::Kind;
  const Code& code = emitter.code();
  KernelText text = {.stem = launch.name,
                     .group_size = launch.grid.group_size,
                     .written = launch.written,
                     .body = std::move(body),
                     .locals = code.locals(),
                     .functions = code.functions(),
                     .needs_fp64 = emitter.uses_fp64()};
  for (const Argument& argument : emitter.arguments()) {
    const auto& [dtype, packing] = argument.storage;
    if (!packing.is_texture()) {
      text.tensors.push_back({Kind::kBuffer, dtype});
    } else if (code.images_may_be_buffers()) {
      text.tensors.push_back({Kind::kTexels, dtype});
      text.functions.insert(TexelMacros());
    } else {
      text.tensors.push_back({Kind::kImage});
    }
  }
  for (const auto& [name, value] : code.parameters()) text.scalars.push_back(name);
  for (size_t i = 0; i < code.wide_values().size(); ++i)
    text.last.push_back(absl::StrCat("long w", i));
  if (in_bands) text.last.emplace_back("int band");
  text.last.emplace_back("int items");
  if (!code.faults().empty())
    text.last.insert(text.last.end(), {"__global int* status", "int first_fault"});
  return text;
}

}  // namespace

absl::StatusOr<GeneratedKernel> GenerateKernel(const Task& task, const Variant& variant,
                                               const Launch& launch, bool in_fallback) {
  StepList::Step step = {.label = task.root().name, .is_copy = task.IsCopy()};
  if (step.label.empty()) step.label = absl::StrCat("%", task.group().root());
  const std::string where = "the kernel for " + Quote(step.label);
  Emitter emitter(task, variant.tensors, launch.grid, launch.output);
  if (in_fallback) emitter.code().LetImagesBeBuffers();
  // A launch that is always empty needs no code, and has no index to write it for.
  if (Product(task.root().type.shape) != 0 && Product(launch.grid.extents) != 0) {
    launch.write(emitter);
    step.work_items = task.graph().facts().Simplify(Product(launch.grid.extents)) * variant.runs;
    step.flops = launch.flops;
  }
  if (const std::optional<Bands>& bands = task.group().bands) {
    step.bands = bands->count;
    step.starts_bands = bands->place == Bands::Place::kFirst;
  } else if (launch.repeats) {
    step.bands = launch.repeats;
    step.starts_bands = true;
  }
  Code& code = emitter.code();
  WEFT_ASSIGN_OR_RETURN(std::string body, Annotate(code.Finish(), where));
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
  return GeneratedKernel{TextOf(launch, emitter, step.bands.has_value(), std::move(body)),
                         emitter.arguments(), std::move(step), emitter.extents()};
}

}  // namespace weft::compiler
