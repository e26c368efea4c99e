#include "weft/api/ort/provider.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "weft/api/ort/fused_node.h"
#include "weft/api/ort/partition.h"
#include "weft/api/ort/terminate.h"
#include "weft/api/text_options.h"
#include "weft/support/scanner.h"

namespace weft::ort {
namespace {

bool HasDoubles(const HostGraph& graph, const HostGraph::Node& node) {
  const auto is_double = [&](const std::string& name) {
    return !name.empty() && graph.values.at(name).proto.type().tensor_type().elem_type() ==
                                ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE;
  };
  return std::ranges::any_of(node.reads, is_double) ||
         std::ranges::any_of(node.proto.output(), is_double);
}

}  // namespace

absl::StatusOr<OnnxOptions> ReadOptions(const OrtSessionOptions* session) {
  WEFT_ASSIGN_OR_RETURN(OrtKeyValuePairs * pairs,
                        Get(Api().GetSessionOptionsConfigEntries, session));
  const Owned<OrtKeyValuePairs> owned(pairs, Api().ReleaseKeyValuePairs);
  const char* const* keys = nullptr;
  const char* const* values = nullptr;
  size_t count = 0;
  Api().GetKeyValuePairs(pairs, &keys, &values, &count);
  const std::string prefix = "ep." + absl::AsciiStrToLower(kProviderName) + ".";
  OnnxOptions options;
  for (size_t i = 0; i < count; ++i) {
    absl::string_view name = keys[i];
    if (!absl::ConsumePrefix(&name, prefix)) continue;
    if (name == "constants" || name == "state" || name == "last_position" || name == "argmax")
      return Invalid("option ", name,
                     " would change the inputs or outputs, which are ONNX Runtime's");
    WEFT_RETURN_IF_ERROR(SetOption(options, std::string(name), values[i]));
  }
  return options;
}

Provider::Provider(std::shared_ptr<opencl::Device> device, std::shared_ptr<Memory> memory,
                   OnnxOptions options, const OrtLogger* logger)
    : OrtEp{},
      device_(std::move(device)),
      memory_(std::move(memory)),
      options_(std::move(options)),
      logger_(logger) {
  options_.import.on_notice = options_.compile.on_notice = [logger](const std::string& notice) {
    Log(logger, ORT_LOGGING_LEVEL_WARNING, notice);
  };
  ort_version_supported = ORT_API_VERSION;
  GetName = [](const OrtEp*) noexcept -> const char* { return kProviderName; };
  GetCapability = [](OrtEp* self, const OrtGraph* graph, OrtEpGraphSupportInfo* claims) noexcept {
    return Answer([&] { return static_cast<Provider*>(self)->Claim(graph, claims); });
  };
  Compile = [](OrtEp* self, const OrtGraph** graphs, const OrtNode** nodes, size_t count,
               OrtNodeComputeInfo** results, OrtNode**) noexcept {
    return Answer(
        [&] { return static_cast<Provider*>(self)->CompileAll(graphs, nodes, count, results); });
  };
  ReleaseNodeComputeInfos = [](OrtEp*, OrtNodeComputeInfo** nodes, size_t count) noexcept {
    for (size_t i = 0; i < count; ++i) delete static_cast<FusedNode*>(nodes[i]);
  };
  OnRunStart = [](OrtEp*, const OrtRunOptions* run) noexcept -> OrtStatus* {
    SetRunOptions(run);
    return nullptr;
  };
  OnRunEnd = [](OrtEp*, const OrtRunOptions*, bool) noexcept -> OrtStatus* {
    SetRunOptions(nullptr);
    return nullptr;
  };
}

absl::Status Provider::Claim(const OrtGraph* graph, OrtEpGraphSupportInfo* claims) {
  WEFT_ASSIGN_OR_RETURN(HostGraph read, ReadGraph(graph));
  WEFT_ASSIGN_OR_RETURN(const OrtNode* parent, Get(Api().Graph_GetParentNode, graph));
  if (parent == nullptr) bad_option_ = CheckNames(read, options_.import);
  // Bodies are offered before their node, which could not be taken whole once they were fused.
  const auto is_known = [](const HostGraph::Node& node) { return node.refusal.ok(); };
  if (parent != nullptr && std::ranges::all_of(read.nodes, is_known)) return absl::OkStatus();

  for (HostGraph::Node& node : read.nodes) {
    WEFT_ASSIGN_OR_RETURN(const char* owner, Get(Api().Node_GetEpName, node.handle));
    if (owner != nullptr && *owner != '\0') {
      node.refusal = Unsupported("node ", Quote(node.proto.name()), ": ", owner, " has it");
    } else if (!device_->info().fp64 && HasDoubles(read, node)) {
      node.refusal = Unsupported("node ", Quote(node.proto.name()), ": the device has no float64");
    }
  }
  const OrtNodeFusionOptions fusion = {.ort_version_supported = ORT_API_VERSION,
                                       .drop_constant_initializers = true};
  const std::vector<Group> groups = Partition(read, options_.import);
  for (const Group& group : groups) {
    std::vector<const OrtNode*> nodes;
    for (const size_t position : group) nodes.push_back(read.nodes[position].handle);
    WEFT_RETURN_IF_ERROR(Check(
        EpApi().EpGraphSupportInfo_AddNodesToFuse(claims, nodes.data(), nodes.size(), &fusion)));
  }
  std::set<absl::string_view> reasons;
  for (const HostGraph::Node& node : read.nodes) {
    if (!node.refusal.ok() && reasons.insert(node.refusal.message()).second)
      Log(logger_, ORT_LOGGING_LEVEL_INFO,
          absl::StrCat("left to ONNX Runtime: ", node.refusal.message()));
  }
  return absl::OkStatus();
}

absl::Status Provider::CompileAll(const OrtGraph** graphs, const OrtNode** nodes, size_t count,
                                  OrtNodeComputeInfo** results) const {
  WEFT_RETURN_IF_ERROR(bad_option_);
  std::vector<std::unique_ptr<FusedNode>> fused(count);
  for (size_t i = 0; i < count; ++i) {
    WEFT_ASSIGN_OR_RETURN(fused[i],
                          FusedNode::Compile(graphs[i], nodes[i], options_, device_, memory_));
  }
  for (size_t i = 0; i < count; ++i) results[i] = fused[i].release();
  return absl::OkStatus();
}

}  // namespace weft::ort
