// The body of one kernel as it is being written: its lines, its scopes and its index arithmetic.
//
// There are two kinds of expression. Those of the graph are over the model's dims. Those of the
// kernel are over its parameters and loop variables; Size turns the first kind into the second, so
// that no name from the model reaches the source.
//
// Vectors work through a lane symbol. Within OpenLanes, an index that mentions it stands for one
// element in each lane, and simplification shows whether those lie side by side.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "weft/ir/graph.h"

namespace weft::compiler {

// Kernel expressions, one for each axis.
using Index = std::vector<Expr>;

// A variable or literal of the kernel. With one lane, it is the same for all.
struct Val {
  std::string text;
  DType dtype = DType::kF32;
  int lanes = 1;
};

class Code {
 public:
  explicit Code(const Facts& graph_facts) : graph_facts_(graph_facts), scopes_(1) {}

  template <typename... Parts>
  void Line(const Parts&... parts) {
    absl::StrAppend(&body_, std::string(2 * static_cast<size_t>(indent_), ' '),
                    absl::StrCat(parts...), "\n");
  }
  std::string Fresh(absl::string_view prefix) { return absl::StrCat(prefix, names_++); }

  // Each of these opens a scope, which Close ends. An empty condition is true.
  void If(const std::string& condition);
  void Else();
  void While(const std::string& condition) { Open("while (" + condition + ")"); }
  // A loop over [begin, end), which lies within [0, extent).
  Expr For(absl::string_view prefix, const Expr& begin, const Expr& end, const Expr& extent);
  Expr For(absl::string_view prefix, const Expr& extent) { return For(prefix, 0, extent, extent); }
  // Returns the lane symbol, or 0 for one lane.
  Expr OpenLanes(int lanes);
  // A loop over the current lanes, within which code is scalar. Returns its variable.
  std::string ForEachLane();
  void Close();

  int lanes() const { return scopes_.back().lanes; }
  bool Varies(const Expr& e) const { return lanes() > 1 && e.Mentions(scopes_.back().lane); }
  // The current lanes if any of `index` varies, else 1.
  int LanesAt(const Index& index) const;
  Expr AtLane(const Expr& e, int lane) const { return e.Substitute(scopes_.back().lane, lane); }

  Expr Size(const Expr& graph_expr);
  Index Sizes(const ir::Shape& graph_exprs);
  // The text of a graph expression that is an element of a tensor, and no size: a `long`, unless it
  // is proved to fit an `int`.
  std::string Element(const Expr& graph_expr);
  const Facts& facts() const { return scopes_.back().facts; }
  Expr Simplify(const Expr& e) const { return facts().Simplify(e); }
  // A symbol that stands for any integer in [0, extent), which is not empty here.
  Expr AnyIndex(absl::string_view prefix, const Expr& extent);
  // Declares `const int` for C text whose value is in [0, extent).
  Expr NameIndex(absl::string_view prefix, const std::string& value, const Expr& extent);
  // `flat` is a position within `dims`.
  Index Unflatten(Expr flat, const Index& dims);
  static Expr Flatten(const Index& index, const Index& dims);

  // These take expressions that do not vary. The conditions are empty where they are proved.
  std::string Int(const Expr& e);
  std::string AtMost(const Expr& a, const Expr& b);
  std::string InRange(const Expr& e, const Expr& extent);
  static std::string All(const std::vector<std::string>& conditions);

  // Works out the divisions in `index` here. A driver cannot move one out of a loop or a branch.
  void Hoist(const Index& index) {
    for (const Expr& e : index) Int(e);
  }

  // Launches one work-item for each index below `graph_extents`, and returns this item's. Once
  // only.
  Index WorkItem(const ir::Shape& graph_extents);
  // Every work-item of a group must reach this.
  // Never inside an `If`: PoCL 3.1 miscompiles that, even if the whole work-group takes the branch.
  void Barrier() {
    Line("barrier(CLK_LOCAL_MEM_FENCE);");
    has_barrier_ = true;
  }
  bool has_barrier() const { return has_barrier_; }
  // Adds a line at the start of the kernel, where local memory has to be declared.
  void Declare(const std::string& line) { body_ = absl::StrCat("  ", line, "\n", body_); }
  // Makes the run fail with `message`.
  void Fault(const std::string& message);
  // Adds a function to the program's prelude.
  void Define(const std::string& name, const std::string& source) { functions_[name] = source; }

  // Values of nodes at an index, remembered until their scope ends.
  std::optional<Val> Recall(ir::NodeId node, const Index& index) const;
  void Remember(ir::NodeId node, const Index& index, const Val& value);

  const std::string& body() const { return body_; }
  // The parameters that the body uses, with their graph expressions.
  std::vector<std::pair<std::string, Expr>> parameters() const;
  // The graph expressions of the `long` parameters w0, w1, ...
  const std::vector<Expr>& wide_values() const { return wide_values_; }
  const Expr& work_items() const { return work_items_; }
  const std::vector<std::string>& faults() const { return faults_; }
  const std::map<std::string, std::string>& functions() const { return functions_; }

 private:
  struct Scope {
    Facts facts;
    int lanes = 1;
    std::string lane;
    bool braces = false;
    std::map<AtomPtr, std::string, AtomLess> atoms;
    std::map<std::tuple<ir::NodeId, int, Index>, Val> values;
  };

  void Open(const std::string& header);
  Expr Parameter(const Expr& graph_expr);
  std::string Print(const Expr& e);
  std::string Print(const AtomPtr& atom);

  const Facts& graph_facts_;
  std::vector<Scope> scopes_;
  std::string body_;
  int indent_ = 1;
  int names_ = 0;
  bool has_barrier_ = false;
  std::vector<std::pair<std::string, Expr>> parameters_;
  std::vector<Expr> wide_values_;
  std::set<std::string> printed_;
  Expr work_items_;
  std::vector<std::string> faults_;
  std::map<std::string, std::string> functions_;
};

}  // namespace weft::compiler
