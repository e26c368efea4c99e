#include "weft/cli/plan_page.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_replace.h"
#include "weft/cli/json.h"
#include "weft/planner/planner.h"
#include "weft/planner/strategy_names.h"
#include "weft/support/status.h"
#include "weft/symbolic/atom.h"
#include "weft/symbolic/text.h"

namespace weft::cli {
namespace {

constexpr const char* kTemplate =
#include "cli/plan_page.html.inc"
    ;

// A number, or [constant, [coefficient, atom...]...], where an atom is a name or [kind,
// argument...].
Json ToJson(const Expr& e) {
  static constexpr std::array kKinds = {"", "//", "%", "min", "max", "bcast"};  // By Atom::Kind.
  if (e.is_constant()) return e.constant();
  Json sum = Json::array({e.constant()});
  for (const Term& term : TermsOf(e)) {
    Json product = Json::array({term.coefficient});
    for (const AtomPtr& atom : term.factors) {
      Json call = Json::array({kKinds[static_cast<int>(atom->kind)]});
      for (const Expr& arg : atom->args) call.push_back(ToJson(arg));
      product.push_back(atom->args.empty() ? Json(atom->name) : call);
    }
    sum.push_back(product);
  }
  return sum;
}

Json ToJson(const std::vector<planner::Buffer>& buffers) {
  Json list = Json::array();
  for (const planner::Buffer& buffer : buffers) {
    list.push_back({{"name", buffer.name},
                    {"formula", ToString(buffer.size)},
                    {"size", ToJson(buffer.size)},
                    {"first", buffer.first_use},
                    {"last", buffer.last_use},
                    {"alignment", buffer.alignment}});
  }
  return list;
}

Json SlidersJson(const Program& program, const Facts& facts, const Bindings& dims) {
  Json sliders = Json::array();
  const std::vector<std::string> names = DimNames(program);
  for (const std::string& name : names) {
    const Expr value = facts.Simplify(Expr::Symbol(name));
    if (value != Expr::Symbol(name)) {  // It follows from the others.
      sliders.push_back({{"name", name}, {"equals", ToJson(value)}});
      continue;
    }
    const bool is_batch = names.size() > 1 && name == names[0];
    const Range range = facts.Bounds(value);
    const int64_t start =
        dims.contains(name) ? dims.at(name)
                            : std::min(std::max<int64_t>(is_batch ? 1 : 128, range.min), range.max);
    const int64_t most =
        range.max <= 65536
            ? range.max
            : std::max<int64_t>(is_batch ? 16 : 1024, std::min<int64_t>(start, INT32_MAX) * 2);
    sliders.push_back({{"name", name}, {"min", range.min}, {"max", most}, {"value", start}});
  }
  return sliders;
}

}  // namespace

absl::StatusOr<std::string> PlanPage(const Program& program, const std::string& title,
                                     const Bindings& dims) {
  const auto& [main, fallback] = program.regions[0];
  const StepList& list = fallback ? *fallback : main;
  planner::Problem problem = {ArenaBuffers(list)};
  for (const std::string& name : DimNames(program)) problem.facts.Assume(Ge(Expr::Symbol(name), 0));
  Json data = {{"title", title},
               {"steps", list.steps.size()},
               {"tensors", ToJson(problem.buffers)},
               {"checks", Json::array()}};
  for (const auto& [condition, message] : list.checks) {
    problem.facts.Assume(condition);
    data["checks"].push_back({{"lhs", ToJson(condition.lhs)},
                              {"relation", static_cast<int>(condition.relation)},
                              {"rhs", ToJson(condition.rhs)},
                              {"text", ToString(condition)}});
  }
  data["dims"] = SlidersJson(program, problem.facts, dims);
  for (const auto& [name, strategy] : planner::kStrategies) {
    WEFT_ASSIGN_OR_RETURN(const planner::Plan plan, MakePlan(problem, strategy));
    data["plans"].push_back({{"name", name},
                             {"blocks", ToJson(plan.blocks)},
                             {"block_of", plan.block_of},
                             {"orders", plan.orders}});
  }
  // With no `<`, no name can end the script element or open a comment in it.
  const std::string text = absl::StrReplaceAll(
      data.dump(-1, ' ', true, Json::error_handler_t::replace), {{"<", "\\u003c"}});
  return absl::StrReplaceAll(kTemplate, {{"{{data}}", text}});
}

}  // namespace weft::cli
