#include <algorithm>
#include <array>
#include <iostream>
#include <optional>

#include "absl/strings/str_format.h"
#include "weft/cli/arguments.h"
#include "weft/cli/commands.h"
#include "weft/cli/json.h"
#include "weft/cli/onnx_source.h"
#include "weft/cli/plan_page.h"
#include "weft/ir/passes/passes.h"
#include "weft/ir/text.h"
#include "weft/program/memory_report.h"
#include "weft/support/file.h"
#include "weft/support/path.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/symbolic/text.h"

namespace weft::cli {
namespace {

using Role = StepList::Role;

// The limit of the device that `steps` and `image` are given for. OpenCL's full profile promises
// it.
constexpr int64_t kUsualImageSide = 8192;

// In the order of Role.
constexpr std::array kRoles = {"input", "output", "weight", "activation"};

// In the order of StepList::Scope.
constexpr std::array kScopes = {"buffer", "texture", "texture-nhwc", "texture-weight",
                                "texture-folded"};

std::string WhyNotTexture(const StepList::Tensor& tensor) {
  return tensor.why_not_texture.empty() ? "the target or --storage asks for buffers"
                                        : tensor.why_not_texture;
}

struct Arguments {
  std::string model;
  std::string shape;
  bool json = false;
  std::string html;
  bool ir = false;
  bool kernels = false;
  OnnxSource source;
};

int64_t Copies(const StepList& list) {
  return std::ranges::count(list.steps, true, &StepList::Step::is_copy);
}

Json PortsJson(const std::vector<Program::Port>& ports) {
  Json list = Json::array();
  for (const Program::Port& port : ports) {
    Json shape = Json::array();
    for (const Expr& dim : port.shape)
      shape.push_back(dim.is_constant() ? Json(dim.constant()) : Json(ToString(dim)));
    list.push_back(
        {{"name", port.name}, {"dtype", std::string(Name(port.dtype))}, {"shape", shape}});
  }
  return list;
}

// Those with work at `dims`. One whose size depends on data is left out.
Json StepsJson(const Program& program, const Bindings& dims) {
  Json steps = Json::array();
  for (const Region& region : program.regions) {
    for (const StepList::Step& step : ListAt(region, dims, kUsualImageSide).steps) {
      const KernelTable::Kernel& kernel = program.kernels.kernels[step.kernel];
      const int64_t items = Evaluate(step.work_items, dims).value_or(0);
      if (items <= 0) continue;
      const int64_t launches = Evaluate(step.bands.value_or(1), dims).value_or(1);
      steps.push_back({{"kernel", kernel.name},
                       {"launches", launches},
                       {"work_items", items},
                       {"group_size", kernel.work_group_size},
                       {"flops", Evaluate(step.flops * launches, dims).value_or(0)}});
    }
  }
  return steps;
}

Json ToJson(const Program& program, const Bindings& dims,
            const std::optional<MemoryReport>& memory) {
  const StepList list = EndToEnd(program);
  Json json = {{"target", program.target},
               {"dims", DimNames(program)},
               {"inputs", PortsJson(program.inputs)},
               {"outputs", PortsJson(program.outputs)},
               {"checks", Json::array()},
               {"kernels", list.steps.size()},
               {"distinct_kernels", KernelsOf(program, /*fallbacks=*/false).size()},
               {"copies", Copies(list)},
               {"regions", program.regions.size()},
               {"weight_bytes", WeightBytes(program)}};
  for (const Check& check : ChecksOf(program)) json["checks"].push_back(ToString(check.condition));
  if (memory) {
    json["arena_bytes"] = memory->arena_bytes;
    json["peak_live_bytes"] = memory->peak_live_bytes;
    json["unshared_bytes"] = memory->unshared_bytes;
    json["steps"] = StepsJson(program, dims);
  }
  const std::vector<planner::Buffer> lives = TensorBuffers(list);
  const auto images =
      memory ? ImagesAt(program, dims, kUsualImageSide) : std::map<size_t, ImageSize>();
  json["tensors"] = Json::array();
  for (size_t i = 0; i < list.tensors.size(); ++i) {
    const StepList::Tensor& tensor = list.tensors[i];
    Json entry = {{"name", tensor.name},
                  {"role", kRoles[static_cast<int>(tensor.role)]},
                  {"scope", kScopes[static_cast<int>(tensor.scope)]},
                  {"dtype", std::string(Name(tensor.dtype))},
                  {"size", ToString(tensor.size)}};
    if (memory && memory->sizes[i] >= 0) {
      entry["bytes"] = memory->sizes[i];
      entry["offset"] = memory->offsets[i];
    }
    if (images.contains(i)) entry["image"] = images.at(i);
    if (!tensor.is_texture()) entry["why_not_texture"] = WhyNotTexture(tensor);
    entry["first_use"] = lives[i].first_use;
    entry["last_use"] = lives[i].last_use;
    json["tensors"].push_back(entry);
  }
  return json;
}

void Print(const Program& program, const std::optional<MemoryReport>& memory) {
  const StepList list = EndToEnd(program);
  for (const auto& [heading, ports] :
       {std::pair("input", &program.inputs), std::pair("output", &program.outputs)}) {
    for (const Program::Port& port : *ports) {
      std::cout << absl::StrFormat("%-8s%s: %s%s\n", heading, Printable(port.name),
                                   Name(port.dtype), ToString(port.shape));
    }
  }
  for (const Check& check : ChecksOf(program))
    std::cout << "needs   " << ToString(check.condition) << "\n";
  std::cout << absl::StrFormat("target  %s\nkernels %d (%d distinct, %d copies)\nweights %d B\n",
                               Printable(program.target), list.steps.size(),
                               KernelsOf(program, /*fallbacks=*/false).size(), Copies(list),
                               WeightBytes(program));
  if (memory) {
    std::cout << absl::StrFormat("arena   %d B (at least %d, unshared %d)\n", memory->arena_bytes,
                                 memory->peak_live_bytes, memory->unshared_bytes);
  }
  const auto describe = [&](size_t i) {
    const StepList::Tensor& tensor = list.tensors[i];
    return absl::StrFormat(
        "%s: %s B, %s%s\n", Printable(tensor.name),
        ToString(memory && memory->sizes[i] >= 0 ? memory->sizes[i] : tensor.size),
        kScopes[static_cast<int>(tensor.scope)],
        tensor.why_not_texture.empty() ? "" : " (" + Printable(tensor.why_not_texture) + ")");
  };
  std::cout << "\nstep  kernel           writes\n";
  for (const StepList::Step& step : list.steps) {
    std::cout << absl::StrFormat("%4d  %-15s  ", &step - list.steps.data(),
                                 Printable(program.kernels.kernels[step.kernel].name))
              << describe(step.tensors[0]);
  }
  std::cout << "\n";
  for (size_t i = 0; i < list.tensors.size(); ++i) {
    if (list.tensors[i].role == Role::kWeight) std::cout << "weight  " << describe(i);
  }
}

absl::Status PrintIr(const Arguments& arguments) {
  if (IsCompiledModel(arguments.model))
    return Invalid(arguments.model, ": a .weft file holds no IR; give the ONNX model");
  WEFT_ASSIGN_OR_RETURN(const OnnxOptions options, arguments.source.Options(nullptr));
  WEFT_ASSIGN_OR_RETURN(const ir::Graph graph, ImportOnnxFile(arguments.model, options.import));
  WEFT_ASSIGN_OR_RETURN(const ir::Graph simple, ir::Simplify(graph));
  std::cout << ir::ToString(simple, /*max_elements=*/8);
  return absl::OkStatus();
}

absl::Status Inspect(const Arguments& arguments) {
  if (std::ranges::count(
          std::array{arguments.json, !arguments.html.empty(), arguments.ir, arguments.kernels},
          true) > 1) {
    return UsageError("give only one of --json, --html, --ir and --kernels");
  }
  WEFT_ASSIGN_OR_RETURN(const Bindings dims, ParseShape(arguments.shape));
  if (arguments.ir) return PrintIr(arguments);
  WEFT_ASSIGN_OR_RETURN(const Program program, arguments.source.Open(arguments.model, nullptr, {}));
  std::optional<MemoryReport> memory;
  if (!dims.empty() || DimNames(program).empty()) {
    WEFT_ASSIGN_OR_RETURN(memory, Annotate(ReportMemory(program, dims), "--shape"));
  }
  if (!arguments.html.empty()) {
    if (!program.states.empty())
      return Unsupported(arguments.model, ": has state, whose plan cannot be drawn");
    if (program.control)
      return Unsupported(
          arguments.model,
          ": has control flow or sizes that depend on data, so no one plan can be drawn");
    WEFT_ASSIGN_OR_RETURN(
        const std::string page,
        PlanPage(program, ToPath(arguments.model).filename().string(), dims, kUsualImageSide));
    return WriteFileAtomically(arguments.html, {page});
  }
  if (arguments.kernels) {
    std::cout << Printable(SourceOf(program), "\n");
  } else if (arguments.json) {
    PrintJson(ToJson(program, WithFreshState(program, dims), memory));
  } else {
    Print(program, memory);
  }
  return absl::OkStatus();
}

}  // namespace

Command InspectCommand() {
  const auto arguments = std::make_shared<Arguments>();
  Command command = {
      "inspect",
      "Describes a model's inputs, kernels and memory. It needs no device.",
      "weft inspect model.weft --shape batch=1,seq=16 --json",
      {{"MODEL", "FILE", "A .weft or ONNX model", &arguments->model, true},
       {"--shape", "NAME=N,...", "A size for every dim; without it, sizes are expressions",
        &arguments->shape},
       {"--json", "", "Prints JSON", &arguments->json},
       {"--html", "FILE", "Writes a page that draws the memory plan", &arguments->html},
       {"--ir", "", "Prints the simplified graph of an ONNX model", &arguments->ir},
       {"--kernels", "", "Prints the OpenCL C", &arguments->kernels}},
      [arguments] { return Inspect(*arguments); }};
  arguments->source.AddFlags(command.flags);
  return command;
}

}  // namespace weft::cli
