#include "weft/importer/normalise.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft::onnx {
namespace {

using Names = absl::flat_hash_set<std::string>;
using Nodes = google::protobuf::RepeatedPtrField<Node>;

absl::Status NormaliseGraph(Graph& graph, std::vector<std::string>& from_outside);

// Keeps the file's order wherever that is possible. `reads` has the names that each node needs.
absl::Status Sort(Nodes& nodes, const std::vector<std::vector<std::string>>& reads) {
  absl::flat_hash_map<std::string, int> makers;
  for (int i = 0; i < nodes.size(); ++i) {
    for (const std::string& name : nodes[i].output()) makers.emplace(name, i);
  }
  makers.erase("");
  enum class Mark : uint8_t { kNew, kOpen, kDone };
  std::vector<Mark> marks(nodes.size(), Mark::kNew);
  std::vector<Node*> sorted;
  for (int first = 0; first < nodes.size(); ++first) {
    // A node, and how many of its names have been followed.
    std::vector<std::pair<int, size_t>> path = {{first, 0}};
    while (!path.empty() && marks[first] != Mark::kDone) {
      const auto [node, next] = path.back();
      marks[node] = Mark::kOpen;
      if (path.back().second++ == reads[node].size()) {
        marks[node] = Mark::kDone;
        sorted.push_back(nodes.Mutable(node));
        path.pop_back();
      } else if (const auto maker = makers.find(reads[node][next]); maker != makers.end()) {
        if (marks[maker->second] == Mark::kOpen)
          return Invalid(Quote(maker->first), " is computed from itself");
        if (marks[maker->second] == Mark::kNew) path.emplace_back(maker->second, 0);
      }
    }
  }
  std::ranges::copy(sorted, nodes.pointer_begin());
  return absl::OkStatus();
}

// `read` has the outputs, and gets all that the nodes read.
absl::Status NormaliseNodes(Nodes& nodes, Names& read) {
  std::vector<std::vector<std::string>> reads;
  for (Node& node : nodes) {
    reads.emplace_back(node.input().begin(), node.input().end());
    for (Attribute& attribute : *node.mutable_attribute()) {
      if (attribute.has_g())
        WEFT_RETURN_IF_ERROR(NormaliseGraph(*attribute.mutable_g(), reads.back()));
    }
    read.insert(reads.back().begin(), reads.back().end());
  }
  WEFT_RETURN_IF_ERROR(Sort(nodes, reads));
  for (Node& node : nodes) {
    if (node.name().empty() && node.output_size() > 0) node.set_name(node.output(0));
    for (std::string& name : *node.mutable_output()) {
      if (!read.contains(name)) name.clear();
    }
  }
  return absl::OkStatus();
}

template <typename List, typename Test>
void EraseIf(List& list, Test test) {
  const auto end = std::stable_partition(list.pointer_begin(), list.pointer_end(),
                                         [&](const auto* entry) { return !test(*entry); });
  const auto kept = static_cast<int>(end - list.pointer_begin());
  list.DeleteSubrange(kept, list.size() - kept);
}

absl::Status NormaliseGraph(Graph& graph, std::vector<std::string>& from_outside) {
  Names read;
  for (const ValueInfo& output : graph.output()) read.insert(output.name());
  WEFT_RETURN_IF_ERROR(NormaliseNodes(*graph.mutable_node(), read));
  Names unread;
  EraseIf(*graph.mutable_initializer(), [&](const Tensor& tensor) {
    return !read.contains(tensor.name()) && (unread.insert(tensor.name()), true);
  });
  EraseIf(*graph.mutable_input(), [&](const ValueInfo& v) { return unread.contains(v.name()); });
  for (const Tensor& tensor : graph.initializer()) read.erase(tensor.name());
  for (const SparseTensor& tensor : graph.sparse_initializer()) read.erase(tensor.values().name());
  for (const ValueInfo& input : graph.input()) read.erase(input.name());
  for (const Node& node : graph.node()) {
    for (const std::string& name : node.output()) read.erase(name);
  }
  const auto first = from_outside.insert(from_outside.end(), read.begin(), read.end());
  std::sort(first, from_outside.end());  // A set's order differs from one process to the next.
  return absl::OkStatus();
}

}  // namespace

absl::Status Normalise(Model& model) {
  for (Function& function : *model.mutable_functions()) {
    Names read(function.output().begin(), function.output().end());
    WEFT_RETURN_IF_ERROR(NormaliseNodes(*function.mutable_node(), read));
  }
  std::vector<std::string> undefined;  // Lowering says where each is read.
  return NormaliseGraph(*model.mutable_graph(), undefined);
}

}  // namespace weft::onnx
