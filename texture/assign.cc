#include "weft/texture/assign.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"

namespace weft::texture {
namespace {

using ir::NodeId;

// A leading dim is taken for a batch.
Bindings TypicalDims(const ir::Graph& graph) {
  Bindings dims;
  for (const ir::Input& input : graph.inputs()) {
    for (int i = 0; i < input.declared.rank(); ++i) {
      const Expr& dim = input.declared.shape[i];
      if (!dim.IsSymbol()) continue;
      const Range range = graph.facts().Bounds(dim);
      dims.emplace(
          dim.name(),
          std::min(std::max<int64_t>(i == 0 && input.declared.rank() > 1 ? 1 : 256, range.min),
                   range.max));
    }
  }
  return dims;
}

class Assigner {
 public:
  Assigner(const ir::Graph& graph, const std::vector<int>& axes, const Limits& limits)
      : graph_(graph), axes_(axes), limits_(limits), typical_(TypicalDims(graph)) {}

  Assignment Run(const std::vector<Kernel>& kernels) && {
    for (const Kernel& kernel : kernels) ChooseReads(kernel);
    for (const ir::Input& input : graph_.inputs())
      result_.homes[input.node] = Buffer("it is an input");
    for (const ir::Output& output : graph_.outputs())
      result_.homes.emplace(output.node, Buffer("it is a result"));
    for (const Kernel& kernel : kernels) result_.homes.emplace(kernel.result, Home(kernel));
    std::set<NodeId> copied;
    for (int k = 0; k < std::ssize(kernels); ++k) {
      for (size_t i = 0; i < kernels[k].reads.size(); ++i) {
        const NodeId id = kernels[k].reads[i].tensor;
        const Packing packing = result_.reads[k][i].packing;
        if (!packing.is_texture() || graph_[id].op == ir::Op::kConst || !copied.insert(id).second)
          continue;
        if (!result_.homes[id].packing.is_texture()) result_.copies.push_back({id, packing, k});
        RequireFit(id, packing);
      }
    }
    return std::move(result_);
  }

 private:
  static Choice Buffer(std::string why) { return {{}, std::move(why)}; }

  bool IsNode(NodeId id) const { return id >= 0 && id < graph_.size(); }

  // With no `axis`, along the node's own.
  Choice Best(NodeId id, std::optional<int> axis = std::nullopt) const {
    if (!IsNode(id)) return Buffer("it is not a node of the graph");
    const ir::Type& type = graph_[id].type;
    if (type.dtype != DType::kF32 && type.dtype != DType::kF16)
      return Buffer("it is not float32 or float16");
    if (Product(type.shape) == 1 || Product(type.shape) == 0)
      return Buffer("it is a scalar, or empty");
    if (!axis && id >= std::ssize(axes_)) return Buffer("no axis to pack is given for it");
    if (!axis) axis = axes_[id];
    if (*axis < 0 || *axis >= type.rank())
      return Buffer(absl::StrCat("the axis to pack, ", *axis, ", is out of range"));
    const std::optional<Packing> packing =
        ChoosePacking(type.shape, *axis, limits_.max_side, graph_.facts(), typical_);
    return packing ? Choice{*packing} : Buffer("it is too large for an image");
  }

  Choice ChooseRead(const Read& read, int textures) const {
    const bool constant = IsNode(read.tensor) && graph_[read.tensor].op == ir::Op::kConst;
    if (!read.can_be_texture) return Buffer("a kernel reads it only as a buffer");
    if (limits_.window_weights_in_buffers && constant && !read.half && read.window.size() > 1 &&
        std::ranges::count(read.window, 1) == 0) {
      return Buffer("float32 weights with no kernel extent of 1 stay in a buffer");
    }
    if (textures >= limits_.max_reads) return Buffer("a kernel that reads it has too many images");
    return constant ? Best(read.tensor, read.axis) : Best(read.tensor);
  }

  void ChooseReads(const Kernel& kernel) {
    std::vector<Choice>& choices = result_.reads.emplace_back();
    int textures = 0;
    for (const Read& read : kernel.reads) {
      const Choice& choice = choices.emplace_back(ChooseRead(read, textures));
      textures += choice.packing.is_texture() ? 1 : 0;
      if (!choice.packing.is_texture()) buffer_reads_.emplace(read.tensor, choice);
    }
  }

  Choice Home(const Kernel& kernel) const {
    if (const auto read = buffer_reads_.find(kernel.result); read != buffer_reads_.end())
      return read->second;
    if (!kernel.can_write_texture) return Buffer("its kernel does not write whole texels");
    return Best(kernel.result);
  }

  void RequireFit(NodeId id, Packing packing) {
    const Extent extent = ExtentOf(graph_[id].type.shape, packing);
    for (const Expr& side : {extent.height, extent.width}) {
      const Condition fits = Le(graph_.facts().Simplify(side), limits_.max_side);
      if (std::ranges::count(result_.fits, fits) == 0 && !graph_.facts().Proves(fits))
        result_.fits.push_back(fits);
    }
  }

  const ir::Graph& graph_;
  const std::vector<int>& axes_;
  Limits limits_;
  Bindings typical_;
  std::map<NodeId, Choice> buffer_reads_;
  Assignment result_;
};

}  // namespace

Assignment AssignScopes(const ir::Graph& graph, const std::vector<Kernel>& kernels,
                        const std::vector<int>& axes, const Limits& limits) {
  return Assigner(graph, axes, limits).Run(kernels);
}

}  // namespace weft::texture
