// The body of one kernel as it is being written: its lines, its blocks and its index arithmetic.
//
// There are two kinds of expression. Those of the graph are over the model's dims. Those of the
// kernel are over its parameters and loop variables; Size turns the first kind into the second, so
// that no name from the model reaches the source.
//
// Vectors work through a lane symbol. Within InLanes, an index that mentions it stands for one
// element in each lane, and simplification shows whether those lie side by side.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "weft/compiler/codegen/predicate.h"
#include "weft/ir/graph.h"
#include "weft/symbolic/simplifier.h"

namespace weft::compiler {

// Kernel expressions, one for each axis.
using Index = std::vector<Expr>;

// What holds a value, which need not be what its dtype says: float16 is computed as float, and a
// few products of floats may be summed as halves.
enum class Register : uint8_t {
  kNative,  // The type that RegisterType gives for the dtype.
  kHalf,    // A half on a device with half arithmetic, and else a float.
};

// A variable or literal of the kernel. With one lane, it is the same for all.
struct Val {
  std::string text;
  DType dtype = DType::kF32;
  int lanes = 1;
  Register held = Register::kNative;
};

// The work-items of a launch: one for each index below `extents`, which are graph expressions. They
// are numbered with the last axis fastest, and each `group_size` in a row are a work-group.
struct Grid {
  ir::Shape extents;
  int group_size = 1;
};

class Code {
 public:
  using Block = absl::FunctionRef<void()>;
  template <typename T>
  using BlockOf = absl::FunctionRef<void(const T&)>;

  Code(const Facts& graph_facts, Grid grid)
      : graph_facts_(graph_facts), grid_(std::move(grid)), levels_(1) {}

  template <typename... Parts>
  void Line(const Parts&... parts) {
    absl::StrAppend(&body_, std::string(2 * static_cast<size_t>(indent_), ' '),
                    absl::StrCat(parts...), "\n");
  }
  std::string Fresh(absl::string_view prefix) {
    return *locals_.insert(absl::StrCat(prefix, locals_.size())).first;
  }

  // These call their blocks to write what is within the braces. What a block learns about indices,
  // and the values that it computes, are forgotten at its end.
  void If(const Predicate& condition, Block then);
  // `otherwise` is not called if the condition always holds.
  void If(const Predicate& condition, Block then, Block otherwise);
  // Chooses when the kernel is built, by a flag that the runtime defines for some devices.
  void IfDefined(absl::string_view flag, Block then, Block otherwise);
  void While(const Predicate& condition, Block body);
  // A loop over [begin, end), which lies within [0, extent). `prefix` starts its variable's name.
  void For(absl::string_view prefix, const Expr& begin, const Expr& end, const Expr& extent,
           BlockOf<Expr> body);
  void For(absl::string_view prefix, const Expr& extent, BlockOf<Expr> body) {
    For(prefix, 0, extent, extent, body);
  }
  // One that a driver should not unroll, since it would load every trip's operands at once.
  void ForRolled(absl::string_view prefix, int64_t count, BlockOf<Expr> body);
  // The same for every loop of a constant length that `body` writes.
  void KeepRolled(Block body);
  // A nest of those, with the first of `extents` outermost.
  void ForAll(absl::string_view prefix, const Index& extents, BlockOf<Index> body);
  // Vector code. `body` gets the lane symbol, or 0 for one lane.
  void InLanes(int lanes, BlockOf<Expr> body);
  // A loop over the current lanes, within which code is scalar. `body` gets its variable.
  void ForEachLane(BlockOf<std::string> body);

  int lanes() const { return levels_.back().lanes; }
  bool Varies(const Expr& e) const { return lanes() > 1 && e.Mentions(levels_.back().lane); }
  // The current lanes if any of `index` varies, else 1.
  int LanesAt(const Index& index) const;
  Expr AtLane(const Expr& e, int lane) const { return e.Substitute(levels_.back().lane, lane); }

  Expr Size(const Expr& graph_expr);
  Index Sizes(const ir::Shape& graph_exprs);
  // The text of a graph expression that is an element of a tensor, and no size: a `long`, unless it
  // is proved to fit an `int`.
  std::string Element(const Expr& graph_expr);
  const Facts& facts() const { return levels_.back().facts; }
  Expr Simplify(const Expr& e) const {
    return SimplifyRemembering(facts(), e, *levels_.back().simplified);
  }
  // A symbol that stands for any integer in [0, extent), which is not empty here.
  Expr AnyIndex(absl::string_view prefix, const Expr& extent);
  // Declares `const int` for C text whose value is in [0, extent).
  Expr NameIndex(absl::string_view prefix, const std::string& value, const Expr& extent);
  // `flat` is a position within `dims`.
  Index Unflatten(Expr flat, const Index& dims);
  static Expr Flatten(const Index& index, const Index& dims);

  // These take expressions that do not vary by lane.
  std::string Int(const Expr& e);
  Predicate AtMost(const Expr& a, const Expr& b);
  Predicate InRange(const Expr& e, const Expr& extent);
  // Works out the divisions in `index` here. A driver cannot move one out of a loop or a branch.
  void Hoist(const Index& index) {
    for (const Expr& e : index) Int(e);
  }

  // This work-item's index in the grid, from the kernel's `position`. Those past its end return
  // here. Once only.
  Index WorkItem();
  // The number of the band, in a kernel that runs once for each.
  Expr Band() { return NameIndex("band", "band", kInt64Max); }
  // Every work-item of a group must reach this. Within a branch it is a mistake, even if the whole
  // group takes that: PoCL 3.1 miscompiles it. With `global`, the items also see what the others
  // have stored in tensors.
  void Barrier(bool global = false);
  // Adds a line at the start of the kernel, where local memory has to be declared.
  void Declare(const std::string& line) { body_ = absl::StrCat("  ", line, "\n", body_); }
  // Makes the run fail with `message`.
  void Fault(const std::string& message);
  // Adds a function to the program's prelude.
  void Define(const std::string& name, const std::string& source) { functions_[name] = source; }

  // For a fallback: whether an image or a buffer holds the texels is chosen when it is built.
  void LetImagesBeBuffers() { images_may_be_buffers_ = true; }
  bool images_may_be_buffers() const { return images_may_be_buffers_; }

  // Values of nodes at an index, remembered until their block ends.
  std::optional<Val> Recall(ir::NodeId node, const Index& index) const;
  void Remember(ir::NodeId node, const Index& index, const Val& value);

  // Ends the kernel, and returns its body. Fails if an index has overflowed, or a barrier is
  // misplaced.
  absl::StatusOr<std::string> Finish();
  // The parameters that the body uses, with their graph expressions.
  std::vector<std::pair<std::string, Expr>> parameters() const;
  // The graph expressions of the `long` parameters w0, w1, ...
  const std::vector<Expr>& wide_values() const { return wide_values_; }
  // The names that Fresh has given.
  const std::set<std::string>& locals() const { return locals_; }
  const std::vector<std::string>& faults() const { return faults_; }
  const std::map<std::string, std::string>& functions() const { return functions_; }

 private:
  // A block that is open.
  struct Level {
    Facts facts;
    int lanes = 1;
    std::string lane;
    bool in_branch = false;
    // It is the outer block's until this one learns more about a symbol that both have.
    std::shared_ptr<SimplifiedAtoms> simplified = std::make_shared<SimplifiedAtoms>();
    std::map<AtomPtr, std::string, AtomLess> atoms;
    std::map<std::tuple<ir::NodeId, int, Index>, Val> values;
  };

  // Writes `body` one level in, between braces unless `header` is empty.
  void Nest(const std::string& header, Block body, bool is_branch = false);
  void ForRest(absl::string_view prefix, const Index& extents, Index& index, BlockOf<Index> body);
  void AssumeNotEmpty(const Expr& extent);
  void AssumeIndex(const Expr& symbol, const Expr& extent);
  Expr Parameter(const Expr& graph_expr);
  std::string Print(const Expr& e);
  std::string Print(const AtomPtr& atom);

  const Facts& graph_facts_;
  Grid grid_;
  std::vector<Level> levels_;
  std::string body_;
  int indent_ = 1;
  std::set<std::string> locals_;
  bool images_may_be_buffers_ = false;
  bool keeps_rolled_ = false;
  bool has_barrier_ = false;
  bool barrier_in_branch_ = false;
  bool overflowed_ = false;
  std::vector<std::pair<std::string, Expr>> parameters_;
  std::vector<Expr> wide_values_;
  std::set<std::string> printed_;
  std::vector<std::string> faults_;
  std::map<std::string, std::string> functions_;
};

}  // namespace weft::compiler
