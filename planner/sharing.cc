#include "weft/planner/sharing.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "weft/planner/buffers.h"
#include "weft/planner/concrete.h"
#include "weft/planner/samples.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"

namespace weft::planner {
namespace {

// A buffer that is no view, together with its views.
struct Family {
  int64_t first_use = 0;
  int64_t last_use = 0;
  int last_users = 0;    // The members that are live at the last step.
  bool claimed = false;  // A buffer that starts at that step has named it.
};

class Joiner {
 public:
  Joiner(const std::vector<Buffer>& buffers, const Facts& facts)
      : buffers_(buffers), facts_(facts), always_(WithSizeFacts({}, SizesOf(buffers))) {
    for (const Buffer& buffer : buffers) {
      roots_.push_back(buffer.view_of ? roots_[*buffer.view_of] : static_cast<int>(roots_.size()));
      families_.push_back({buffer.first_use, buffer.last_use});
      Family& family = families_[roots_.back()];
      family.first_use = std::min(family.first_use, buffer.first_use);
      if (buffer.last_use > family.last_use) family = {family.first_use, buffer.last_use};
      if (buffer.last_use == family.last_use) ++family.last_users;
    }
  }

  absl::StatusOr<Sharing> Run(bool in_place) && {
    for (int i = 0; i < std::ssize(buffers_); ++i) {
      const Buffer& buffer = buffers_[i];
      std::optional<int> host = buffer.view_of;
      if (host) WEFT_RETURN_IF_ERROR(RequireFit(buffer));
      if (!host && in_place) host = Overwritten(i);
      result_.joined_of.push_back(host ? result_.joined_of[*host]
                                       : static_cast<int>(result_.joined.size()));
      result_.offsets.push_back(buffer.view_of ? result_.offsets[*host] + buffer.view_offset : 0);
      if (!host) result_.joined.push_back(buffer);
      Buffer& joined = result_.joined[result_.joined_of[i]];
      joined.may_overwrite.clear();
      joined.first_use = std::min(joined.first_use, buffer.first_use);
      joined.last_use = std::max(joined.last_use, buffer.last_use);
      joined.alignment = std::lcm(joined.alignment, buffer.alignment);
      if (joined.alignment > INT32_MAX) {
        return Invalid("buffer ", Quote(buffer.name),
                       ": no alignment below 2^31 suits both it and ", Quote(joined.name));
      }
      if (buffer.view_of) {
        WEFT_RETURN_IF_ERROR(Require(Eq(Mod(result_.offsets[i], buffer.alignment), 0),
                                     absl::StrCat("view ", Quote(buffer.name), " is not aligned")));
      }
    }
    return std::move(result_);
  }

 private:
  // What follows only from the facts is checked too, so that dims beyond them are an error.
  absl::Status Require(const Condition& condition, const std::string& message) {
    if (always_.Proves(condition)) return absl::OkStatus();
    if (facts_.Prove(condition) == Truth::kFalse) return Invalid(message);
    result_.checks.push_back({condition, message});
    return absl::OkStatus();
  }

  absl::Status RequireFit(const Buffer& view) {
    const Buffer& base = buffers_[*view.view_of];
    const std::string message =
        absl::StrCat("view ", Quote(view.name), " does not lie within ", Quote(base.name));
    WEFT_RETURN_IF_ERROR(Require(Ge(view.view_offset, 0), message));
    WEFT_RETURN_IF_ERROR(Require(Ge(view.size, 0), message));
    return Require(Le(view.view_offset + view.size, base.size), message);
  }

  std::optional<int> Overwritten(int i) {
    const Buffer& buffer = buffers_[i];
    const int64_t step = buffer.first_use;
    std::optional<int> chosen;
    for (const int other : buffer.may_overwrite) {
      Family& family = families_[roots_[other]];
      const bool ends_here = buffers_[other].last_use == step && family.last_use == step &&
                             family.first_use < step && family.last_users == 1;
      // The claim does not depend on sizes, so that knowing more of them never joins less.
      if (!ends_here || std::exchange(family.claimed, true)) continue;
      const auto is_equal = [&](int j) { return facts_.Proves(Eq(buffers_[j].size, buffer.size)); };
      if (!chosen && families_[i].first_use == step && is_equal(other) && is_equal(roots_[other]))
        chosen = other;
    }
    if (!chosen) return std::nullopt;
    for (const int j : {*chosen, roots_[*chosen]}) {
      const Condition equal = Eq(buffers_[j].size, buffer.size);
      if (always_.Proves(equal)) continue;
      result_.checks.push_back({equal, absl::StrCat(Quote(buffer.name), " is written over ",
                                                    Quote(buffers_[j].name), ", of another size")});
    }
    return chosen;
  }

  const std::vector<Buffer>& buffers_;
  const Facts& facts_;
  Facts always_;
  std::vector<int> roots_;
  std::vector<Family> families_;  // Those of the roots count.
  Sharing result_;
};

}  // namespace

absl::StatusOr<Sharing> JoinBuffers(const std::vector<Buffer>& buffers, const Facts& facts,
                                    bool in_place) {
  return Joiner(buffers, facts).Run(in_place);
}

Plan PlanForEach(Plan plan, const Sharing& sharing, const std::vector<Buffer>& buffers) {
  plan.block_of = Select(plan.block_of, sharing.joined_of);
  if (!plan.bounded.empty()) plan.bounded = buffers;
  if (std::ranges::count(sharing.offsets, Expr()) != std::ssize(buffers))
    plan.offset_in_block = sharing.offsets;
  plan.checks = sharing.checks;
  return plan;
}

}  // namespace weft::planner
