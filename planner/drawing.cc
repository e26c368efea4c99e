#include "weft/planner/drawing.h"

#include <algorithm>
#include <array>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "weft/planner/page_template.h"
#include "weft/symbolic/atom.h"
#include "weft/symbolic/text.h"

namespace weft::planner {
namespace {

// The planner needs abseil alone, so the little JSON that the page reads is written as text.
using Json = std::string;

// With no `<`, no name can end the script element or open a comment in it.
Json String(absl::string_view text) {
  Json json = "\"";
  for (const char c : text) {
    const bool plain = static_cast<unsigned char>(c) >= ' ' && c != '"' && c != '\\' && c != '<';
    json += plain ? std::string(1, c) : "\\u00" + absl::BytesToHexString({&c, 1});
  }
  return json + "\"";
}

Json Number(int64_t number) { return absl::StrCat(number); }
Json Array(const std::vector<Json>& items) { return "[" + absl::StrJoin(items, ",") + "]"; }

template <typename Items, typename Convert>
Json Array(const Items& items, Convert convert) {
  std::vector<Json> converted;
  for (const auto& item : items) converted.push_back(convert(item));
  return Array(converted);
}

Json Object(std::initializer_list<std::pair<const char*, Json>> members) {
  Json json;
  for (const auto& [key, value] : members)
    absl::StrAppend(&json, json.empty() ? "{\"" : ",\"", key, "\":", value);
  return json + "}";
}

// A number, or [constant, [coefficient, atom...]...], where an atom is a name or [kind,
// argument...].
Json Formula(const Expr& e) {
  static constexpr std::array kKinds = {"", "//", "%", "min", "max", "bcast"};  // By Atom::Kind.
  if (e.is_constant()) return Number(e.constant());
  std::vector<Json> sum = {Number(e.constant())};
  for (const Term& term : TermsOf(e)) {
    std::vector<Json> product = {Number(term.coefficient)};
    for (const AtomPtr& atom : term.factors) {
      std::vector<Json> call = {String(kKinds[static_cast<int>(atom->kind)])};
      for (const Expr& arg : atom->args) call.push_back(Formula(arg));
      product.push_back(atom->args.empty() ? String(atom->name) : Array(call));
    }
    sum.push_back(Array(product));
  }
  return Array(sum);
}

Json ConditionJson(const Condition& condition) {
  return Object({{"lhs", Formula(condition.lhs)},
                 {"relation", Number(static_cast<int>(condition.relation))},
                 {"rhs", Formula(condition.rhs)},
                 {"text", String(ToString(condition))}});
}

Json BufferJson(const Buffer& buffer) {
  return Object({{"name", String(buffer.name)},
                 {"formula", String(ToString(buffer.size))},
                 {"size", Formula(buffer.size)},
                 {"first", Number(buffer.first_use)},
                 {"last", Number(buffer.last_use)},
                 {"alignment", Number(buffer.alignment)},
                 {"scope", Number(buffer.scope)}});
}

Json PlanJson(const std::pair<std::string, Plan>& named) {
  const auto& [name, plan] = named;
  const auto numbers = [](const std::vector<int>& list) { return Array(list, Number); };
  return Object({{"name", String(name)},
                 {"blocks", Array(plan.blocks, BufferJson)},
                 {"block_of", numbers(plan.block_of)},
                 {"within", Array(plan.offset_in_block, Formula)},
                 {"orders", Array(plan.orders, numbers)}});
}

Json SceneJson(const Drawing::Scene& scene) {
  std::vector<Json> checks;
  for (const Check& check : scene.checks) checks.push_back(ConditionJson(check.condition));
  for (const auto& [name, plan] : scene.plans) {
    for (const Check& check : plan.checks) checks.push_back(ConditionJson(check.condition));
  }
  const auto image = [](const auto& entry) {
    const auto& [buffer, sides] = entry;
    return Array({absl::StrCat(buffer), Array({Formula(sides.width), Formula(sides.height)})});
  };
  const auto scope = [](const auto& entry) {
    return Array({Number(entry.first), String(entry.second)});
  };
  return Object({{"caption", String(scene.caption)},
                 {"when", Array(scene.when, ConditionJson)},
                 {"checks", Array(checks)},
                 {"buffers", Array(scene.buffers, BufferJson)},
                 {"images", Array(scene.images, image)},
                 {"scopes", Array(scene.scope_names, scope)},
                 {"held", Array(scene.held, BufferJson)},
                 {"plans", Array(scene.plans, PlanJson)}});
}

Json SliderJson(const Drawing& drawing, const std::string& name) {
  const Expr value = drawing.facts.Simplify(Expr::Symbol(name));
  if (value != Expr::Symbol(name))
    return Object({{"name", String(name)}, {"equals", Formula(value)}});
  const Range range = drawing.facts.Bounds(value);
  const int64_t least = std::max<int64_t>(range.min, 0);
  const int64_t start = drawing.start.contains(name)
                            ? drawing.start.at(name)
                            : std::min(std::max<int64_t>(128, least), range.max);
  const int64_t far = std::clamp<int64_t>(start, 2, INT32_MAX) * 8;
  return Object({{"name", String(name)},
                 {"min", Number(least)},
                 {"max", Number(range.max)},
                 {"reach", Number(range.max <= 65536 ? range.max : std::min(far, range.max))},
                 {"value", Number(start)}});
}

}  // namespace

std::string ToHtml(const Drawing& drawing) {
  const auto slider = [&](const std::string& name) { return SliderJson(drawing, name); };
  const Json data = Object({{"title", String(drawing.title)},
                            {"dims", Array(drawing.dims, slider)},
                            {"scenes", Array(drawing.scenes, SceneJson)}});
  return absl::StrReplaceAll(kPageTemplate, {{"{{data}}", data}});
}

}  // namespace weft::planner
