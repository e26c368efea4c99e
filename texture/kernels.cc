#include "weft/texture/kernels.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "weft/ir/op_kind.h"
#include "weft/ir/queries.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft::texture {
namespace {

using ir::NodeId;
using ir::Op;

bool IsGiven(const ir::Node& node) { return node.op == Op::kInput || node.op == Op::kConst; }
bool PlacesByData(Op op) { return op == Op::kScatter || KindOf(op) == ir::OpKind::kSort; }

class KernelFinder {
 public:
  KernelFinder(const ir::Graph& graph, const Capabilities& capabilities,
               const std::vector<int>& axes)
      : graph_(graph), capabilities_(capabilities), axes_(axes) {
    for (NodeId id = 0; id < graph.size(); ++id)
      stored_.push_back(IsGiven(graph[id]) || !Fused(id));
    for (const ir::Output& output : graph.outputs()) stored_[output.node] = true;
  }

  std::vector<Kernel> Run() const {
    std::vector<bool> needed(graph_.size());
    for (const ir::Output& output : graph_.outputs()) needed[output.node] = true;
    std::vector<Kernel> kernels;
    for (NodeId id = graph_.size() - 1; id >= 0; --id) {
      if (!needed[id] || IsGiven(graph_[id])) continue;
      for (const Read& read : kernels.emplace_back(KernelOf(id)).reads) needed[read.tensor] = true;
    }
    std::ranges::reverse(kernels);
    return kernels;
  }

 private:
  bool Fused(NodeId id) const {
    if (capabilities_.is_fused) return capabilities_.is_fused(id);
    return graph_[id].op == Op::kBroadcast || KindOf(graph_[id].op) == ir::OpKind::kSource;
  }

  bool CanRead(NodeId id, int operand) const {
    if (capabilities_.can_read_texture) return capabilities_.can_read_texture(id, operand);
    return !PlacesByData(graph_[id].op) && (graph_[id].op != Op::kGather || operand > 0);
  }

  bool CanWrite(NodeId id) const {
    if (capabilities_.can_write_texture) return capabilities_.can_write_texture(id);
    return !PlacesByData(graph_[id].op) && KindOf(graph_[id].op) != ir::OpKind::kScan &&
           graph_[id].op != Op::kFourier;
  }

  Kernel KernelOf(NodeId result) const {
    Kernel kernel = {result};
    std::map<NodeId, Read> reads;
    // The nodes that it computes, and whether what is read for each may be a texture. A node's
    // readers are all taken before it.
    std::map<NodeId, bool, std::greater<>> members = {{result, true}};
    for (const auto& [id, may_be_texture] : members) {
      const ir::Node& node = graph_[id];
      kernel.can_write_texture &= CanWrite(id);
      for (int i = 0; i < std::ssize(node.operands); ++i) {
        const NodeId operand = node.operands[i];
        const bool can = may_be_texture && CanRead(id, i);
        if (!stored_[operand]) {
          members.emplace(operand, true).first->second &= can;
          continue;
        }
        const ir::Type& type = graph_[operand].type;
        Read& read =
            reads.emplace(operand, Read{operand, true, axes_[operand], type.dtype == DType::kF16})
                .first->second;
        read.can_be_texture &= can;
        if (node.op != Op::kConv || i != 1) continue;
        read.axis = 0;  // A texel has the weights of four output channels.
        read.window = ir::StaticDims(absl::MakeSpan(type.shape).subspan(2)).value_or(Dims());
      }
    }
    for (auto& [id, read] : reads) kernel.reads.push_back(std::move(read));
    return kernel;
  }

  const ir::Graph& graph_;
  const Capabilities& capabilities_;
  const std::vector<int>& axes_;
  std::vector<bool> stored_;
};

}  // namespace

std::string NameOf(const ir::Graph& graph, NodeId id) {
  const std::string& name = graph[id].name;
  return absl::StrCat("node ", id, " (",
                      name.empty() ? std::string(Name(graph[id].op)) : Quote(name), ")");
}

std::vector<Kernel> FindKernels(const ir::Graph& graph, const Capabilities& capabilities,
                                const std::vector<int>& axes) {
  return KernelFinder(graph, capabilities, axes).Run();
}

absl::Status CheckKernels(const ir::Graph& graph, const std::vector<Kernel>& kernels) {
  const auto is_node = [&](NodeId id) { return id >= 0 && id < graph.size(); };
  std::vector<bool> stored;
  for (const ir::Node& node : graph.nodes()) stored.push_back(IsGiven(node));
  for (const Kernel& kernel : kernels) {
    if (!is_node(kernel.result) || !std::ranges::all_of(kernel.reads, is_node, &Read::tensor)) {
      return Invalid("kernel ", &kernel - kernels.data(), " names a node that the graph lacks");
    }
    if (stored[kernel.result])
      return Invalid("a kernel stores ", NameOf(graph, kernel.result), ", which is stored already");
    std::set<NodeId> seen;
    for (const Read& read : kernel.reads) {
      if (stored[read.tensor] && seen.insert(read.tensor).second) continue;
      return Invalid("the kernel of ", NameOf(graph, kernel.result), " reads ",
                     NameOf(graph, read.tensor),
                     stored[read.tensor] ? " twice" : ", which no earlier kernel stores");
    }
    stored[kernel.result] = true;
  }
  for (const ir::Output& output : graph.outputs()) {
    if (!stored[output.node]) return Invalid("no kernel stores the output ", Quote(output.name));
  }
  return absl::OkStatus();
}

}  // namespace weft::texture
