#include "weft/compiler/codegen/code.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "weft/program/limits.h"
#include "weft/support/status.h"
#include "weft/symbolic/atom.h"

namespace weft::compiler {
namespace {

// `items` is never negative. GPUs' compilers do best with the second form, but with it PoCL 7.1
// miscompiles nested loops that have barriers.
constexpr const char* kHiddenZero = R"(#if defined(__x86_64__) || defined(__aarch64__)
#define HIDDEN_ZERO (items < 0)
#else
#define HIDDEN_ZERO (-min(items, 0))
#endif
)";

constexpr const char* kFloorDiv = R"(static inline int floor_div(int a, int b) {
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}
)";

std::string Enclosed(const std::string& text) {
  return absl::StrContains(text, ' ') ? "(" + text + ")" : text;
}

}  // namespace

void Code::Nest(const std::string& header, Block body, bool is_branch) {
  const Level& outer = levels_.back();
  Level inner = {outer.facts, outer.lanes, outer.lane, outer.in_branch || is_branch,
                 outer.simplified};
  levels_.push_back(std::move(inner));
  if (header.empty()) {
    body();
  } else {
    Line(header, " {");
    ++indent_;
    body();
    --indent_;
    Line("}");
  }
  levels_.pop_back();
}

void Code::AssumeNotEmpty(const Expr& extent) {
  Level& level = levels_.back();
  if (level.facts.Bounds(extent).min >= 1) return;
  level.facts.Assume(Ge(extent, 1));
  level.simplified = std::make_shared<SimplifiedAtoms>();
}

void Code::AssumeIndex(const Expr& symbol, const Expr& extent) {
  AssumeNotEmpty(extent);
  levels_.back().facts.AssumeIndex(symbol, extent);
}

void Code::If(const Predicate& condition, Block then) {
  Nest(condition.always() ? "" : "if (" + condition.text() + ")", then, !condition.always());
}

void Code::If(const Predicate& condition, Block then, Block otherwise) {
  If(condition, then);
  if (condition.always()) return;
  body_.erase(body_.rfind('\n', body_.size() - 2) + 1);  // The line of the closing brace.
  Nest("} else", otherwise, /*is_branch=*/true);
}

void Code::IfDefined(absl::string_view flag, Block then, Block otherwise) {
  Line("#ifdef ", flag);
  Nest("", then);
  Line("#else");
  Nest("", otherwise);
  Line("#endif");
}

void Code::While(const Predicate& condition, Block body) {
  Nest("while (" + condition.text() + ")", body, /*is_branch=*/true);
}

void Code::For(absl::string_view prefix, const Expr& begin, const Expr& end, const Expr& extent,
               BlockOf<Expr> body) {
  if (Simplify(end - begin) == 1) {
    Nest("", [&] { body(begin); });
    return;
  }
  const std::string from = Int(begin);
  std::string to = Int(end);
  if (keeps_rolled_ && Simplify(end).is_constant()) {
    // Mesa ignores the pragma, so the count is hidden too.
    Define("HIDDEN_ZERO", kHiddenZero);
    to += " + HIDDEN_ZERO";
    Line("#pragma unroll 1");
  } else if (has_barrier_ && begin == 0 && facts().Bounds(Simplify(end)).max == 1) {
    // After a barrier, PoCL 3.1 miscompiles a loop that it can see to have one trip or none.
    to += " - min(items, 0)";
  }
  const std::string name = Fresh(prefix);
  Nest(absl::StrCat("for (int ", name, " = ", from, "; ", name, " < ", to, "; ++", name, ")"), [&] {
    AssumeIndex(Expr::Symbol(name), extent);
    body(Expr::Symbol(name));
  });
}

void Code::ForRolled(absl::string_view prefix, int64_t count, BlockOf<Expr> body) {
  const bool around = std::exchange(keeps_rolled_, true);
  For(prefix, count, [&](const Expr& i) {
    keeps_rolled_ = around;
    body(i);
  });
}

void Code::KeepRolled(Block body) {
  const bool around = std::exchange(keeps_rolled_, true);
  body();
  keeps_rolled_ = around;
}

void Code::ForRest(absl::string_view prefix, const Index& extents, Index& index,
                   BlockOf<Index> body) {
  if (index.size() == extents.size()) {
    body(index);
    return;
  }
  For(prefix, extents[index.size()], [&](const Expr& i) {
    index.push_back(i);
    ForRest(prefix, extents, index, body);
  });
}

void Code::ForAll(absl::string_view prefix, const Index& extents, BlockOf<Index> body) {
  Index index;
  ForRest(prefix, extents, index, body);
}

void Code::InLanes(int lanes, BlockOf<Expr> body) {
  Nest("", [&] {
    const Expr lane = lanes == 1 ? 0 : AnyIndex("lane", lanes);
    if (lanes > 1) {
      levels_.back().lanes = lanes;
      levels_.back().lane = lane.name();
    }
    body(lane);
  });
}

int Code::LanesAt(const Index& index) const {
  return std::ranges::any_of(index, [&](const Expr& e) { return Varies(e); }) ? lanes() : 1;
}

void Code::ForEachLane(BlockOf<std::string> body) {
  const std::string lane = levels_.back().lane;
  Nest(absl::StrCat("for (int ", lane, " = 0; ", lane, " < ", lanes(), "; ++", lane, ")"), [&] {
    levels_.back().lanes = 1;
    body(lane);
  });
}

Expr Code::Parameter(const Expr& graph_expr) {
  for (const auto& [name, value] : parameters_) {
    if (value == graph_expr) return Expr::Symbol(name);
  }
  parameters_.emplace_back(absl::StrCat("dim", parameters_.size()), graph_expr);
  Expr symbol = Expr::Symbol(parameters_.back().first);
  if (graph_facts_.Proves(Ge(graph_expr, 0))) {
    for (Level& level : levels_) level.facts.Assume(Ge(symbol, 0));
  }
  return symbol;
}

Expr Code::Size(const Expr& graph_expr) {
  Expr e = graph_facts_.Simplify(graph_expr);
  if (e.is_constant() && e.constant() >= -INT32_MAX && e.constant() <= INT32_MAX) return e;
  // A product keeps its factors, since reshapes relate them. A sum is better opaque.
  if (e.constant() != 0 || TermsOf(e).size() != 1 ||
      std::abs(TermsOf(e)[0].coefficient / INT32_MAX) > 0) {
    return Parameter(e);
  }
  return MapAtoms(e, [&](const AtomPtr& atom) { return Parameter(ExprOf(atom)); });
}

Index Code::Sizes(const ir::Shape& graph_exprs) {
  Index sizes;
  for (const Expr& e : graph_exprs) sizes.push_back(Size(e));
  return sizes;
}

std::string Code::Element(const Expr& graph_expr) {
  const Expr e = graph_facts_.Simplify(graph_expr);
  const Range range = graph_facts_.Bounds(e);
  if (range.min >= -kMaxIndex && range.max <= kMaxIndex)
    return Int(e.is_constant() ? e : Parameter(e));
  const auto position = std::ranges::find(wide_values_, e) - wide_values_.begin();
  if (position == std::ssize(wide_values_)) wide_values_.push_back(e);
  return absl::StrCat("w", position);
}

Expr Code::AnyIndex(absl::string_view prefix, const Expr& extent) {
  Expr symbol = Expr::Symbol(Fresh(prefix));
  AssumeIndex(symbol, extent);
  return symbol;
}

Expr Code::NameIndex(absl::string_view prefix, const std::string& value, const Expr& extent) {
  if (extent == 1) return 0;
  Expr symbol = AnyIndex(prefix, extent);
  Line("const int ", symbol.name(), " = ", value, ";");
  return symbol;
}

Index Code::Unflatten(Expr flat, const Index& dims) {
  Index index(dims.size());
  const auto first = static_cast<size_t>(
      std::ranges::find_if(dims, [](const Expr& d) { return d != 1; }) - dims.begin());
  if (first == dims.size() || std::ranges::count(dims, 0) > 0) return index;
  for (size_t i = dims.size() - 1; i > first; --i) {
    AssumeNotEmpty(dims[i]);
    index[i] = Simplify(Mod(flat, dims[i]));
    flat = Simplify(FloorDiv(flat, dims[i]));
  }
  index[first] = flat;
  return index;
}

Expr Code::Flatten(const Index& index, const Index& dims) {
  Expr flat = 0;
  for (size_t i = 0; i < dims.size(); ++i) flat = flat * dims[i] + index[i];
  return flat;
}

std::string Code::Int(const Expr& e) { return Print(Simplify(e)); }

std::string Code::Print(const Expr& e) {
  overflowed_ |= !e.valid();
  std::string text;
  const auto append = [&](int64_t coefficient, std::vector<std::string> factors) {
    if (factors.empty() || (coefficient != 1 && coefficient != -1)) {
      factors.push_back(absl::StrCat(coefficient).substr(coefficient < 0 ? 1 : 0));
    }
    if (!text.empty()) text += coefficient < 0 ? " - " : " + ";
    if (text.empty() && coefficient < 0) text = "-";
    text += absl::StrJoin(factors, " * ");
  };
  for (const Term& term : TermsOf(e)) {
    std::vector<std::string> factors;
    for (const AtomPtr& atom : term.factors) factors.push_back(Print(atom));
    append(term.coefficient, std::move(factors));
  }
  if (e.constant() != 0 || text.empty()) append(e.constant(), {});
  return text;
}

std::string Code::Print(const AtomPtr& atom) {
  using Kind = Atom::Kind;
  if (atom->kind == Kind::kSymbol) return *printed_.insert(atom->name).first;
  for (const Level& level : levels_) {
    if (const auto found = level.atoms.find(atom); found != level.atoms.end()) return found->second;
  }
  const std::vector<Expr>& args = atom->args;
  std::string value = Print(args[0]);
  if (atom->kind == Kind::kFloorDiv || atom->kind == Kind::kMod) {
    const std::string divisor = Enclosed(Print(args[1]));
    const auto constant = static_cast<uint64_t>(args[1].AsConstant().value_or(0));
    const bool is_natural = facts().Proves(Ge(args[0], 0));
    // A driver does not know the sign, and would spend several instructions on it. But Intel's CPU
    // runtime miscompiles some shifts of small negative numbers. Parentheses tell a kernel's
    // outline that a mask is not C's remainder.
    if (std::has_single_bit(constant) && constant <= 1 << 30 &&
        (is_natural || atom->kind == Kind::kMod)) {
      value = atom->kind == Kind::kMod
                  ? absl::StrCat(Enclosed(value), is_natural ? " & " : " & (", constant - 1,
                                 is_natural ? "" : ")")
                  : absl::StrCat(Enclosed(value), " >> ", std::countr_zero(constant));
    } else if (is_natural && facts().Proves(Ge(args[1], 0))) {
      value = absl::StrCat(Enclosed(value), atom->kind == Kind::kMod ? " % " : " / ", divisor);
    } else {
      Define("floor_div", kFloorDiv);
      const std::string quotient = absl::StrCat("floor_div(", value, ", ", divisor, ")");
      value = atom->kind == Kind::kMod ? absl::StrCat(value, " - ", divisor, " * ", quotient)
                                       : quotient;
    }
  } else {  // Bcast occurs only within parameters.
    for (size_t i = 1; i < args.size(); ++i) {
      value = absl::StrCat(atom->kind == Kind::kMin ? "min(" : "max(", value, ", ", Print(args[i]),
                           ")");
    }
  }
  const std::string name = Fresh("q");
  Line("const int ", name, " = ", value, ";");
  return levels_.back().atoms[atom] = name;
}

Predicate Code::AtMost(const Expr& a, const Expr& b) {
  if (facts().Proves(Le(a, b))) return {};
  const std::string left = Int(a);
  return Predicate(absl::StrCat(left, " <= ", Int(b)));
}

Predicate Code::InRange(const Expr& e, const Expr& extent) {
  return AtMost(0, e) && AtMost(e, extent - 1);
}

Index Code::WorkItem() {
  Line("if (position >= (size_t)items) return;");
  const Index extents = Sizes(grid_.extents);
  Index index = Unflatten(NameIndex("item", "(int)position", kInt64Max), extents);
  for (size_t i = 0; i < index.size(); ++i) index[i] = NameIndex("g", Int(index[i]), extents[i]);
  return index;
}

void Code::Barrier(bool global) {
  Line("barrier(CLK_LOCAL_MEM_FENCE", global ? " | CLK_GLOBAL_MEM_FENCE" : "", ");");
  has_barrier_ = true;
  barrier_in_branch_ |= levels_.back().in_branch;
}

absl::StatusOr<std::string> Code::Finish() {
  if (overflowed_) return Unsupported("its index arithmetic overflows or is too complex");
  if (barrier_in_branch_) return absl::InternalError("its schedule puts a barrier in a branch");
  // Without this, PoCL 3.1 takes a branch after the last barrier the same way in every work-item.
  if (has_barrier_) Barrier();
  return body_;
}

void Code::Fault(const std::string& message) {
  if (std::ranges::count(faults_, message) == 0) faults_.push_back(message);
  Line("atomic_min(status, first_fault + ", std::ranges::find(faults_, message) - faults_.begin(),
       ");");
}

std::optional<Val> Code::Recall(ir::NodeId node, const Index& index) const {
  const std::tuple key(node, lanes(), index);
  for (const Level& level : levels_) {
    if (const auto found = level.values.find(key); found != level.values.end())
      return found->second;
  }
  return std::nullopt;
}

void Code::Remember(ir::NodeId node, const Index& index, const Val& value) {
  levels_.back().values[{node, lanes(), index}] = value;
}

std::vector<std::pair<std::string, Expr>> Code::parameters() const {
  std::vector<std::pair<std::string, Expr>> used = parameters_;
  std::erase_if(used, [&](const auto& parameter) { return !printed_.contains(parameter.first); });
  return used;
}

}  // namespace weft::compiler
