#include "weft/compiler/rewrites/word_weights.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "weft/compiler/rewrites/rebuild.h"
#include "weft/ir/fold.h"
#include "weft/ir/op_kind.h"
#include "weft/ir/passes/rewrite.h"
#include "weft/support/status.h"
#include "weft/tensor/strided.h"

namespace weft::compiler {
namespace {

using ir::Node;
using ir::NodeId;
using ir::Op;
using ir::Value;

// A block is whole vectors of activations, and its sum of products of bytes fits an int.
bool SuitsWords(int64_t bits, int64_t depth, int64_t block) {
  return bits >= 4 && block >= 16 && block % 8 == 0 && block <= 1 << 14 && depth % block == 0;
}

// A matrix of constants, as dequantise takes them.
struct Weights {
  HostTensor data;
  HostTensor scales;
  HostTensor zeros;
  int64_t bits = 8;
  int sum_axis = 1;
  Dims dims;
  int64_t block = 0;  // Along the sum.

  int64_t depth() const { return dims[sum_axis]; }
  int64_t columns() const { return dims[1 - sum_axis]; }
  int64_t sign() const { return KindOf(data.dtype()) == 'i' ? int64_t{1} << (bits - 1) : 0; }
};

std::optional<Weights> OfDequantise(const ir::Graph& graph, const Node& node, int sum_axis) {
  const std::optional<Dims> dims = ir::StaticDims(node.type.shape);
  if (node.op != Op::kDequantise || !dims || dims->size() != 2 || node.type.dtype == DType::kF64)
    return std::nullopt;
  const auto value = [&](int i) { return graph[node.operands[i]].value; };
  if (std::ranges::any_of(node.operands, [&](NodeId id) { return graph[id].op != Op::kConst; }) ||
      SizeOf(value(0).dtype()) != 1)
    return std::nullopt;
  Weights weights = {value(0), value(1), value(2), node.ints("bits")[0], sum_axis, *dims};
  const int64_t axis = node.ints("axis")[0];
  const int64_t block = node.ints("block")[0];
  const bool has_blocks = value(1).dims()[sum_axis] > 1 || value(2).dims()[sum_axis] > 1;
  if (axis != sum_axis && (has_blocks || block > 1)) return std::nullopt;
  weights.block = has_blocks ? block : weights.depth();
  return SuitsWords(weights.bits, weights.depth(), weights.block) ? std::optional(weights)
                                                                  : std::nullopt;
}

// The byte that `id` is a cast of, and what it subtracts, if anything.
std::optional<std::pair<NodeId, std::optional<NodeId>>> CentredByte(const ir::Graph& graph,
                                                                    NodeId id) {
  std::optional<NodeId> zero;
  if (graph[id].op == Op::kSub) {
    zero = graph[id].operands[1];
    id = graph[id].operands[0];
    if (graph[*zero].op == Op::kBroadcast) zero = graph[*zero].operands[0];
  }
  if (graph[id].op != Op::kCast) return std::nullopt;
  const DType dtype = graph[graph[id].operands[0]].type.dtype;
  if (dtype != DType::kU8 && dtype != DType::kI8) return std::nullopt;
  return std::pair(graph[id].operands[0], zero);
}

// Of a product of centred bytes.
std::optional<Weights> OfIntegerProduct(const ir::Graph& graph, const Node& product) {
  if (product.op != Op::kMatMul || product.type.dtype != DType::kI32) return std::nullopt;
  const auto left = CentredByte(graph, product.operands[0]);
  const auto right = CentredByte(graph, product.operands[1]);
  if (!left || !right || graph[right->first].value.rank() != 2) return std::nullopt;
  if (left->second && graph[*left->second].type.shape.back() != 1) return std::nullopt;
  const HostTensor& data = graph[right->first].value;
  const HostTensor one = HostTensor::OfDoubles(DType::kF32, {1}).Reshaped({1, 1});
  const HostTensor zeros = right->second ? graph[*right->second].value
                                         : HostTensor::OfInts(DType::kI32, {0}).Reshaped({1, 1});
  if (zeros.rank() != 2 || zeros.dims()[0] != 1 || !SuitsWords(8, data.dims()[0], data.dims()[0]))
    return std::nullopt;
  return Weights{data, one, zeros, 8, 0, data.dims(), data.dims()[0]};
}

// [columns, words]
absl::StatusOr<HostTensor> Words(const Weights& w) {
  const Dims dims = {w.columns(), w.depth() * w.bits / 32};
  if (w.sum_axis == 1 && w.sign() == 0 && w.data.dims()[1] == 4 * dims[1])
    return HostTensor::FromBytes(DType::kU32, dims, w.data.shared_bytes());
  WEFT_ASSIGN_OR_RETURN(HostTensor words, HostTensor::Zeros(DType::kU32, dims));
  const auto* from = reinterpret_cast<const uint8_t*>(w.data.bytes().data());
  auto* to = reinterpret_cast<uint8_t*>(words.mutable_data());
  const int64_t sign = w.sign();
  for (int64_t i = 0; i < w.dims[0]; ++i) {
    for (int64_t j = 0, bit = i * w.data.dims()[1] * 8; j < w.dims[1]; ++j, bit += w.bits) {
      const int64_t field = ((from[bit / 8] >> (bit % 8)) & ((1 << w.bits) - 1)) ^ sign;
      const int64_t place = (w.sum_axis == 1 ? i * w.dims[1] + j : j * w.dims[0] + i) * w.bits;
      to[place / 8] |= field << (place % 8);
    }
  }
  return words;
}

// [columns or 1, blocks or 1], plus `offset`.
absl::StatusOr<HostTensor> ByColumn(const Weights& w, const HostTensor& given, int64_t offset,
                                    DType dtype) {
  if (w.sum_axis == 1 && offset == 0 && dtype == given.dtype()) return given;
  const Dims strides = RowMajorStrides(given.dims());
  const Dims dims = {given.dims()[1 - w.sum_axis], given.dims()[w.sum_axis]};
  WEFT_ASSIGN_OR_RETURN(HostTensor result, HostTensor::Zeros(dtype, dims));
  for (int64_t i = 0; i < result.size(); ++i) {
    const int64_t from = i / dims[1] * strides[1 - w.sum_axis] + i % dims[1] * strides[w.sum_axis];
    result.SetDouble(i, given.GetDouble(from) + static_cast<double>(offset));
  }
  return result;
}

// Bytes if they can be, since integer sums need whole zeros.
absl::StatusOr<HostTensor> Zeros(const Weights& w) {
  bool are_bytes = true;
  for (int64_t i = 0; i < w.zeros.size(); ++i) {
    const double zero = w.zeros.GetDouble(i) + static_cast<double>(w.sign());
    are_bytes &= zero >= 0 && zero <= 255 && zero == static_cast<int>(zero);
  }
  return ByColumn(w, w.zeros, w.sign(), are_bytes ? DType::kU8 : DType::kF32);
}

class Packer {
 public:
  explicit Packer(const ir::Graph& graph) : graph_(graph), rebuilt_(graph) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      if (auto weights = OfIntegerProduct(graph, graph[id])) found_.emplace(id, *weights);
      if (graph[id].op != Op::kMatMul) continue;
      NodeId source = graph[id].operands[1];
      int sum_axis = 0;
      for (; graph[source].op == Op::kCast || graph[source].op == Op::kTranspose;
           source = graph[source].operands[0])
        sum_axis ^= graph[source].op == Op::kTranspose ? 1 : 0;
      if (auto weights = OfDequantise(graph, graph[source], sum_axis))
        found_.emplace(source, *weights);
    }
  }

  bool has_work() const { return !found_.empty(); }

  absl::StatusOr<ir::Graph> Run(bool may_round) && {
    rebuilt_.CopySignature();
    rebuilt_.CopyNodes([&](NodeId id, Node node) {
      if (!may_round) node.attrs.erase("bytes");
      const auto found = found_.find(id);
      if (found == found_.end()) return rebuilt_.Add(std::move(node));
      absl::StatusOr<Value> made =
          node.op == Op::kMatMul ? Product(id, found->second) : Table(graph_[id], found->second);
      return made.ok() ? *made : rebuilt_.builder().Fail(made.status());
    });
    for (const auto& [name, id] : graph_.outputs())
      rebuilt_.builder().graph().AddOutput(name, rebuilt_[id].id());
    return std::move(rebuilt_).Finish();
  }

 private:
  Value Constant(HostTensor value, const Node& like) {
    Node node = ir::ConstantNode(std::move(value));
    node.name = like.name;
    node.marks = like.marks;
    return rebuilt_.Add(std::move(node));
  }

  // [columns, depth]
  absl::StatusOr<Value> InWords(const Weights& w, const HostTensor& words, const Node& data,
                                const Node& scale) {
    WEFT_ASSIGN_OR_RETURN(const HostTensor scales, ByColumn(w, w.scales, 0, w.scales.dtype()));
    WEFT_ASSIGN_OR_RETURN(const HostTensor zeros, Zeros(w));
    const Value first = Constant(words, data);
    const Value second = Constant(scales, scale);
    return Dequantise(first, second, Constant(zeros, {}), {w.bits, w.depth(), 1, w.block});
  }

  absl::StatusOr<Value> Table(const Node& node, const Weights& w) {
    WEFT_ASSIGN_OR_RETURN(const HostTensor words, Words(w));
    WEFT_ASSIGN_OR_RETURN(const Value rows,
                          InWords(w, words, graph_[node.operands[0]], graph_[node.operands[1]]));
    return w.sum_axis == 1 ? rows : SwapAxes(rows, 0, 1);
  }

  // With b = a - shift a signed byte, (a - zero) w is b w + (shift - zero) w.
  absl::StatusOr<Value> Product(NodeId id, const Weights& w) {
    Node product = graph_[id];
    const auto [byte, zero] = *CentredByte(graph_, product.operands[0]);
    const Node& data = graph_[CentredByte(graph_, product.operands[1])->first];
    WEFT_ASSIGN_OR_RETURN(const HostTensor words, Words(w));
    WEFT_ASSIGN_OR_RETURN(const Value rows, InWords(w, words, data, {}));
    const double shift = graph_[byte].type.dtype == DType::kU8 ? 128 : 0;
    const Value left = Cast(rebuilt_[byte], DType::kI32) - shift;
    product.operands = {left.id(), Cast(SwapAxes(rows, 0, 1), DType::kI32).id()};
    product.attrs["bytes"] = {ir::kHoldsBytes};
    const Value sums = rebuilt_.Add(std::move(product));

    std::vector<double> totals(w.columns());
    const auto* fields = reinterpret_cast<const uint8_t*>(words.bytes().data());
    for (int64_t n = 0; n < w.columns(); ++n) {
      const double middle = w.zeros.GetDouble(n % w.zeros.size()) + static_cast<double>(w.sign());
      for (int64_t k = 0; k < w.depth(); ++k) totals[n] += fields[n * w.depth() + k] - middle;
    }
    const Value columns = Constant(HostTensor::OfDoubles(DType::kI32, totals), {});
    return sums + (zero ? (shift - Cast(rebuilt_[*zero], DType::kI32)) * columns : columns * shift);
  }

  const ir::Graph& graph_;
  Rebuilder rebuilt_;
  std::map<NodeId, Weights> found_;
};

}  // namespace

absl::StatusOr<ir::Graph> PackWeightsInWords(ir::Graph graph, bool may_round) {
  {
    Packer packer(graph);
    if (!packer.has_work()) return graph;
    WEFT_ASSIGN_OR_RETURN(ir::Graph packed, std::move(packer).Run(may_round));
    graph = std::move(packed);
  }
  return ir::SimplifyOwned(std::move(graph));
}

}  // namespace weft::compiler
