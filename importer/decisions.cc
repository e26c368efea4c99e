#include "weft/importer/decisions.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "weft/symbolic/text.h"

namespace weft::onnx {
namespace {

// Each takes a whole import.
constexpr int kMostRevisions = 16;

}  // namespace

void Decisions::Start(std::set<std::string> dims, Bindings example) {
  dims_ = std::move(dims);
  example_ = std::move(example);
  taken_.clear();
}

bool Decisions::Decide(ir::Builder& builder, const Condition& condition, bool usually,
                       absl::string_view why) {
  absl::StatusOr<bool> holds = Holds(condition, example_);
  if (!holds.ok()) {
    const auto known = std::ranges::find(guesses_, condition, &Guess::condition);
    holds = known != guesses_.end() ? known->holds
                                    : guesses_.emplace_back(Guess{condition, usually}).holds;
  }
  const Condition chosen = *holds ? condition : Not(condition);
  if (std::ranges::count(taken_, chosen) == 0) taken_.push_back(chosen);
  std::set<std::string> names;
  chosen.lhs.CollectSymbols(names);
  chosen.rhs.CollectSymbols(names);
  const std::string remedy =
      std::ranges::includes(dims_, names)
          ? absl::StrCat("for the other, compile with --assume '", ToString(Not(chosen)), "'")
          : "a rank that depends on data is not supported";
  builder.Require(chosen, absl::StrCat(why, ", so the graph is for one case; ", remedy));
  return *holds;
}

bool Decisions::Revise() {
  while (!guesses_.empty() && guesses_.back().is_revised) guesses_.pop_back();
  if (guesses_.empty() || ++revisions_ > kMostRevisions) return false;
  guesses_.back().holds = !guesses_.back().holds;
  guesses_.back().is_revised = true;
  return true;
}

}  // namespace weft::onnx
