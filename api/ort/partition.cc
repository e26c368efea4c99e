#include "weft/api/ort/partition.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/match.h"
#include "weft/api/onnx_model.h"
#include "weft/support/scanner.h"

namespace weft::ort {
namespace {

// A node's stage is the most times that any path to it passes from Weft to ONNX Runtime. Weft's
// nodes of one stage are a group.
std::vector<Group> GroupsByStage(const HostGraph& graph) {
  struct Source {
    size_t stage = 0;
    bool is_wefts = false;
  };
  std::map<std::string, Source> sources;
  std::vector<Group> groups;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const HostGraph::Node& node = graph.nodes[i];
    Source own = {.is_wefts = node.refusal.ok()};
    for (const std::string& name : node.reads) {
      const Source source = sources[name];
      own.stage = std::max(own.stage, source.stage + (source.is_wefts && !own.is_wefts ? 1 : 0));
    }
    for (const std::string& name : node.proto.output()) sources[name] = own;
    if (!own.is_wefts) continue;
    groups.resize(std::max(groups.size(), own.stage + 1));
    groups[own.stage].push_back(i);
  }
  std::erase(groups, Group());
  return groups;
}

// Whether the message is about the node, one in its bodies, or an input of the group that it reads.
bool IsAbout(absl::string_view message, const onnx::Node& node) {
  const auto in_body = [&](const onnx::Attribute& attribute) {
    return std::ranges::any_of(attribute.g().node(),
                               [&](const onnx::Node& inner) { return IsAbout(message, inner); });
  };
  const auto names_input = [&](const std::string& name) {
    return absl::StartsWith(message, absl::StrCat("input ", Quote(name), ":"));
  };
  return absl::StrContains(message, absl::StrCat("node ", Quote(node.name()), " (")) ||
         std::ranges::any_of(node.input(), names_input) ||
         std::ranges::any_of(node.attribute(), in_body);
}

// Each method refuses at least one node, or else returns true.
class Judge {
 public:
  Judge(HostGraph& graph, const ImportOptions& options) : graph_(graph), options_(options) {
    options_.on_notice = [](const std::string&) {};  // They are given when a group is compiled.
  }

  bool Accepts(const Group& group) {
    const std::vector<std::string> outputs = OutputsOf(graph_, group);
    if (outputs.empty()) return Refuse(group, Unsupported("nothing reads its results"));
    if (!AcceptsBorder(group, outputs)) return false;
    const ImportVerdict verdict = Try(group, outputs);
    if (verdict.status.ok()) return true;
    if (verdict.needs_inputs) return AcceptsEachAlone(group);
    Group blamed;
    std::ranges::copy_if(group, std::back_inserter(blamed), [&](size_t position) {
      return IsAbout(verdict.status.message(), graph_.nodes[position].proto);
    });
    return Refuse(blamed.empty() ? group : blamed, verdict.status);
  }

 private:
  bool Refuse(const Group& group, const absl::Status& reason) {
    for (const size_t position : group) graph_.nodes[position].refusal = reason;
    return false;
  }

  ImportVerdict Try(const Group& group, const std::vector<std::string>& outputs) const {
    const absl::StatusOr<Piece> piece = CutPiece(graph_, group, outputs, options_);
    return piece.ok() ? TryImportOnnx(piece->bytes, piece->options) : ImportVerdict{piece.status()};
  }

  // Sequences, strings and narrow types cannot enter or leave.
  std::set<std::string> Stuck(const Group& group, const std::vector<std::string>& outputs) const {
    std::set<std::string> stuck;
    for (const auto& names : {InputsOf(graph_, group), outputs}) {
      for (const std::string& name : names) {
        const HostGraph::Value& value = graph_.values.at(name);
        const bool is_text =
            value.proto.type().tensor_type().elem_type() == ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING;
        if (is_text || (value.constant == nullptr && !value.CanCross())) stuck.insert(name);
      }
    }
    return stuck;
  }

  bool AcceptsBorder(const Group& group, const std::vector<std::string>& outputs) {
    const std::set<std::string> stuck = Stuck(group, outputs);
    for (const std::string& name : stuck) {
      for (const size_t position : group) {
        const HostGraph::Node& node = graph_.nodes[position];
        if (std::ranges::count(node.reads, name) + std::ranges::count(node.proto.output(), name) >
            0)
          Refuse({position}, Unsupported("node ", Quote(node.proto.name()), ": ", Quote(name),
                                         " is of a type that cannot enter or leave Weft"));
      }
    }
    return stuck.empty();
  }

  // The import of the whole has to wait for a run, when it is too late to give a node back. A node
  // that is refused by itself would be refused then.
  bool AcceptsEachAlone(const Group& group) {
    bool all = true;
    for (const size_t position : group) {
      std::vector<std::string> outputs;
      for (const std::string& name : graph_.nodes[position].proto.output()) {
        if (!name.empty() && IsRead(name)) outputs.push_back(name);
      }
      if (!Stuck({position}, outputs).empty()) continue;
      const ImportVerdict verdict = Try({position}, outputs);
      if (absl::IsUnimplemented(verdict.status) && !verdict.needs_inputs)
        all = Refuse({position}, verdict.status);
    }
    return all;
  }

  bool IsRead(const std::string& name) {
    if (read_.empty()) {
      read_ = graph_.outputs;
      for (const HostGraph::Node& node : graph_.nodes)
        read_.insert(node.reads.begin(), node.reads.end());
    }
    return read_.contains(name);
  }

  HostGraph& graph_;
  ImportOptions options_;
  std::set<std::string> read_;
};

}  // namespace

std::vector<Group> Partition(HostGraph& graph, const ImportOptions& options) {
  Judge judge(graph, options);
  std::set<Group> accepted;
  const auto accepts = [&](const Group& group) {
    return accepted.contains(group) || (judge.Accepts(group) && accepted.insert(group).second);
  };
  while (true) {
    std::vector<Group> groups = GroupsByStage(graph);
    if (std::ranges::all_of(groups, accepts)) return groups;
  }
}

}  // namespace weft::ort
