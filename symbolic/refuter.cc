// Shows that a formula cannot hold, as linear constraints. Each atom and each product of atoms is a
// variable, tied to its parts by what is true of it: d*(a//d) + a%d is a, and a minimum is one of
// its arguments. Only the facts that share symbols with the formula take part.
#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "weft/symbolic/atom.h"
#include "weft/symbolic/facts.h"
#include "weft/symbolic/linear_system.h"

namespace weft {

class Refuter {
 public:
  explicit Refuter(const Facts& facts) : facts_(facts) {}

  bool Refutes(const Formula& formula) {
    Add(formula, all_);
    AddFacts();
    AddMultiplesOfFacts();
    std::vector<const Choice*> open;
    return Closes(all_, {}, open, 0);
  }

 private:
  using Kind = Atom::Kind;
  using Relation = Condition::Relation;

  // Constraints that all hold, and choices, of each of which one case does.
  struct Case;
  using Choice = std::vector<Case>;
  struct Case {
    std::vector<Constraint> constraints;
    std::vector<Choice> choices;
  };

  static constexpr size_t kMostVariables = 40;
  static constexpr int kMostRounds = 16;

  bool Closes(const Case& taken, std::vector<Constraint> constraints,
              std::vector<const Choice*> open, size_t next) {
    constraints.insert(constraints.end(), taken.constraints.begin(), taken.constraints.end());
    for (const Choice& choice : taken.choices) open.push_back(&choice);
    if (IsInfeasible(constraints, budget_)) return true;
    return budget_ > 0 && next < open.size() &&
           std::ranges::all_of(
               *open[next],
               [&](const Case& option) { return Closes(option, constraints, open, next + 1); });
  }

  void Add(const Formula& formula, Case& into) {
    if (formula.kind() == Formula::Kind::kCondition) {
      const auto& [lhs, relation, rhs] = formula.condition();
      Add(facts_.Simplify(rhs - lhs), relation, into);
    } else if (formula.kind() == Formula::Kind::kAnd) {
      for (const Formula& part : formula.parts()) Add(part, into);
    } else {
      Choice choice;
      for (const Formula& part : formula.parts()) Add(part, choice.emplace_back());
      into.choices.push_back(std::move(choice));
    }
  }

  // 0 `relation` e. One that cannot be written down is left out.
  void Add(const Expr& e, Relation relation, Case& into) {
    if (relation == Relation::kLt) return Add(e - 1, Relation::kLe, into);
    if (relation == Relation::kNe) {
      Choice sides(2);
      Add(e, Relation::kLt, sides[0]);
      Add(-e, Relation::kLt, sides[1]);
      into.choices.push_back(std::move(sides));
      return;
    }
    if (!e.valid()) return;
    Constraint constraint = {{}, e.constant(), relation == Relation::kEq};
    for (const Term& term : TermsOf(e)) {
      const size_t variable = VariableFor(term);
      if (variable == kMostVariables) return;
      constraint.coefficients.resize(std::max(constraint.coefficients.size(), variable + 1), 0);
      constraint.coefficients[variable] = term.coefficient;
    }
    into.constraints.push_back(std::move(constraint));
  }

  void NonNegative(const Expr& e) { Add(e, Relation::kLe, all_); }

  static Expr Monomial(const Term& term) { return SumOf(0, {{1, term.factors}}); }

  // kMostVariables if there is no room for it.
  size_t VariableFor(const Term& term) {
    const Expr monomial = Monomial(term);
    if (const auto found = variables_.find(monomial); found != variables_.end())
      return found->second;
    const size_t variable = variables_.size();
    if (variable == kMostVariables) return variable;
    variables_.emplace(monomial, variable);
    const Range range = facts_.Interval(monomial);
    if (range.min != kInt64Min) NonNegative(monomial - range.min);
    if (range.max != kInt64Max) NonNegative(range.max - monomial);
    if (term.factors.size() == 1) {
      Define(term.factors[0]);
    } else {
      DefineProduct(term);
    }
    return variable;
  }

  void Define(const AtomPtr& atom) {
    const Expr self = ExprOf(atom);
    const std::vector<Expr>& args = atom->args;
    if (atom->kind == Kind::kSymbol) {
      symbols_.push_back(atom->name);
      if (const auto extent = facts_.extents_.find(atom); extent != facts_.extents_.end())
        AddFact(extent->second - 1 - self);
    } else if (atom->kind == Kind::kFloorDiv || atom->kind == Kind::kMod) {
      if (facts_.Interval(args[1]).min < 1) return;
      const Expr rest = args[0] - args[1] * FloorDiv(args[0], args[1]);
      if (atom->kind == Kind::kMod) Add(rest - self, Relation::kEq, all_);
      NonNegative(rest);
      NonNegative(args[1] - 1 - rest);
    } else {
      Choice which(args.size());
      for (size_t i = 0; i < args.size(); ++i) {
        Add(args[i] - self, Relation::kEq, which[i]);
        if (atom->kind != Kind::kBcast)
          NonNegative(atom->kind == Kind::kMin ? args[i] - self : self - args[i]);
      }
      all_.choices.push_back(std::move(which));
    }
  }

  // The distances of two factors from their bounds have a product that is not negative.
  void DefineProduct(const Term& term) {
    const auto margins = [&](const Expr& e) {
      std::vector<Expr> found;
      const Range range = facts_.Interval(e);
      if (range.min != kInt64Min) found.push_back(e - range.min);
      if (range.max != kInt64Max) found.push_back(range.max - e);
      return found;
    };
    for (size_t i = 0; i < (term.factors.size() == 2 ? 1 : term.factors.size()); ++i) {
      Term others = {1, term.factors};
      others.factors.erase(others.factors.begin() + i);
      const Expr factor = ExprOf(term.factors[i]);
      const Expr rest = Monomial(others);
      for (const Expr& a : margins(factor)) {
        for (const Expr& b : margins(rest)) NonNegative(a * b);
      }
      if (factor == rest) {
        for (const int side : {-1, 1}) NonNegative(factor * (factor + side));
      }
    }
    for (const AtomPtr& factor : term.factors) {
      VariableFor({1, {factor}});
      if (facts_.Interval(factor).min >= 0) multipliers_.insert(factor);
    }
  }

  void AddFact(const Expr& non_negative) {
    used_facts_.push_back(non_negative);
    NonNegative(non_negative);
  }

  bool IsRelevant(const Expr& e) const {
    return std::ranges::any_of(symbols_, [&](const std::string& s) { return e.Mentions(s); });
  }

  bool IsRelevant(const Formula& formula) const {
    if (formula.kind() == Formula::Kind::kCondition)
      return IsRelevant(facts_.Simplify(formula.condition().lhs)) ||
             IsRelevant(facts_.Simplify(formula.condition().rhs));
    return std::ranges::any_of(formula.parts(), [&](const Formula& f) { return IsRelevant(f); });
  }

  // The nearest come first, in case the variables run out.
  void AddFacts() {
    std::set<const void*> added;
    const auto takes = [&](const auto& fact, const auto& about) {
      return !added.contains(&fact) && IsRelevant(about) && added.insert(&fact).second;
    };
    size_t known = 0;
    for (int round = 0; round < kMostRounds && known < symbols_.size(); ++round) {
      known = symbols_.size();
      for (const Expr& e : facts_.non_negative_) {
        if (takes(e, e)) AddFact(e);
      }
      for (const Expr& e : facts_.non_zero_) {
        if (takes(e, e)) Add(e, Relation::kNe, all_);
      }
      for (const Formula& formula : facts_.alternatives_) {
        if (takes(formula, formula)) Add(formula, all_);
      }
      for (const auto& [atom, value] : facts_.rewrites_) {
        if (atom->kind != Kind::kSymbol && takes(value, ExprOf(atom)))
          Add(ExprOf(atom) - value, Relation::kEq, all_);
      }
      for (const auto& [atom, range] : facts_.ranges_) {
        if (atom->kind != Kind::kSymbol && takes(range, ExprOf(atom))) VariableFor({1, {atom}});
      }
    }
  }

  // a <= b gives a*c <= b*c. It is of use only where those products are variables already.
  void AddMultiplesOfFacts() {
    for (const Expr& fact : std::exchange(used_facts_, {})) {
      for (const AtomPtr& factor : multipliers_) {
        const Expr multiple = fact * ExprOf(factor);
        if (std::ranges::all_of(TermsOf(multiple),
                                [&](const Term& t) { return variables_.contains(Monomial(t)); }))
          NonNegative(multiple);
      }
    }
  }

  const Facts& facts_;
  Case all_;
  std::map<Expr, size_t> variables_;
  std::vector<std::string> symbols_;
  std::vector<Expr> used_facts_;
  std::set<AtomPtr, AtomLess> multipliers_;
  int budget_ = 6000;
};

bool Facts::Refutes(const Formula& formula) const { return Refuter(*this).Refutes(formula); }

}  // namespace weft
