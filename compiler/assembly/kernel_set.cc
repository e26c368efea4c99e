#include "weft/compiler/assembly/kernel_set.h"

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace weft::compiler {
namespace {

// The lines that branches may add to the longest of the kernels. On a CPU they cost a launch
// nothing, but a compiler's time grows faster than a function's length. On a GPU every launch takes
// the registers of the worst branch.
constexpr int kMostAddedLines = 600;
constexpr int kMostAddedLinesInLockstep = 100;

// The latest shared kernels that another is offered to.
constexpr ptrdiff_t kMostTries = 3;

std::string SignatureOf(const KernelText& kernel) {
  return absl::StrCat(kernel.stem, " ", kernel.group_size, " ", kernel.written, " ",
                      static_cast<int>(kernel.tensors[0].kind), Name(kernel.tensors[0].stored), " ",
                      absl::StrJoin(kernel.last, ","));
}

void Redirect(StepList::Step& step, int kernel, const SharedKernel::Call& call) {
  step.kernel = kernel;
  const std::vector<int> tensors = std::exchange(step.tensors, {});
  for (const int position : call.tensors) step.tensors.push_back(tensors[position]);
  const std::vector<Expr> scalars = std::exchange(step.scalars, {});
  for (const auto& [kind, value] : call.scalars)
    step.scalars.push_back(kind == Blank::Kind::kScalar ? scalars[value] : Expr(value));
}

}  // namespace

int KernelSet::Add(KernelText kernel) {
  std::string whole = absl::StrCat(SignatureOf(kernel), absl::StrJoin(kernel.scalars, ","));
  for (const auto& [kind, stored] : kernel.tensors)
    absl::StrAppend(&whole, " ", static_cast<int>(kind), Name(stored));
  const auto [entry, added] = numbers_.emplace(whole + kernel.body, kernels_.size());
  if (added) {
    Outline outline = Outline::Of(kernel, lockstep_, numbering_);
    kernels_.push_back({std::move(kernel), std::move(outline)});
  } else {
    kernels_[entry->second].text.needs_fp64 |= kernel.needs_fp64;
  }
  return entry->second;
}

std::vector<KernelSet::Family> KernelSet::Divide(const Family& family) const {
  // Sorted, kernels lie beside those that start most like them.
  std::map<std::vector<int>, Family> by_outline;
  for (const OutlinedKernel* kernel : family) by_outline[kernel->outline.lines].push_back(kernel);
  const auto suits = [&](const Family& part) {
    const std::optional<SharedKernel> shared = ShareKernel(part);
    ptrdiff_t longest = 0;
    for (const OutlinedKernel* kernel : part)
      longest = std::max(longest, std::ssize(kernel->outline.lines));
    return shared &&
           shared->lines <= longest + (lockstep_ ? kMostAddedLinesInLockstep : kMostAddedLines);
  };
  std::vector<Family> parts;
  for (auto& [lines, alike] : by_outline) {
    for (std::vector<Family> waiting = {std::move(alike)}; !waiting.empty();) {
      Family next = std::move(waiting.back());
      waiting.pop_back();
      const auto with_next = [&](Family part) {
        part.insert(part.end(), next.begin(), next.end());
        return part;
      };
      const auto tried = parts.rbegin() + std::min(std::ssize(parts), kMostTries);
      if (const auto part = std::find_if(parts.rbegin(), tried,
                                         [&](const Family& p) { return suits(with_next(p)); });
          part != tried) {
        *part = with_next(*part);
      } else if (next.size() == 1 || suits(next)) {
        parts.push_back(std::move(next));
      } else {
        const auto middle = next.begin() + std::ssize(next) / 2;
        waiting.emplace_back(middle, next.end());
        waiting.emplace_back(next.begin(), middle);
      }
    }
  }
  return parts;
}

KernelTable KernelSet::Finish(std::vector<Region>& regions) && {
  std::set<int> in_main;
  for (const Region& region : regions) {
    for (const StepList::Step& step : region.main.steps) in_main.insert(step.kernel);
  }
  std::map<std::tuple<bool, std::string, int>, Family> families;
  for (int i = 0; i < std::ssize(kernels_); ++i) {
    families[{in_main.contains(i), SignatureOf(kernels_[i].text), kernels_[i].outline.frame}]
        .push_back(&kernels_[i]);
  }
  std::vector<Family> parts;
  for (const auto& [key, family] : families) {
    for (Family& part : Divide(family)) parts.push_back(std::move(part));
  }
  // In the order of their first launches.
  std::ranges::sort(parts, {}, [](const Family& part) { return std::ranges::min(part); });

  KernelTableBuilder table;
  std::vector<std::pair<int, SharedKernel::Call>> calls(kernels_.size());
  for (const Family& part : parts) {
    SharedKernel shared = ShareKernel(part).value_or(SharedKernel());
    const int number = table.Add(std::move(shared.draft));
    for (size_t i = 0; i < part.size(); ++i)
      calls[part[i] - kernels_.data()] = {number, std::move(shared.calls[i])};
  }
  const auto redirect = [&](StepList& list) {
    for (StepList::Step& step : list.steps)
      Redirect(step, calls[step.kernel].first, calls[step.kernel].second);
  };
  for (auto& [main, fallback] : regions) {
    redirect(main);
    if (fallback) redirect(*fallback);
  }
  return std::move(table).Finish();
}

}  // namespace weft::compiler
