#include "weft/program/kernel_table.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace weft {

std::string SourceOf(const KernelTable& table, const std::set<int>& kernels) {
  std::string source;
  std::set<int> functions;
  for (const int number : kernels) {
    const KernelTable::Kernel& kernel = table.kernels[number];
    if (kernel.needs_fp64) source = kEnableFp64;
    functions.insert(kernel.functions.begin(), kernel.functions.end());
  }
  for (const int number : functions) absl::StrAppend(&source, "\n", table.functions[number]);
  for (const int number : kernels) absl::StrAppend(&source, "\n", table.kernels[number].source);
  return source;
}

std::string KernelHeading(const std::string& name, int work_group_size) {
  return absl::StrCat("__kernel __attribute__((reqd_work_group_size(", work_group_size,
                      ", 1, 1)))\nvoid ", name);
}

std::string BodyName(const std::string& kernel) { return kernel + "_body"; }

std::string BodyOf(const KernelTable::Kernel& kernel) {
  const std::string before = kernel.source.substr(0, kernel.source.find("__kernel"));
  return absl::StrContains(before, BodyName(kernel.name) + "(") ? before : "";
}

int KernelTableBuilder::Add(Draft kernel) {
  const int size = kernel.work_group_size;
  const auto [entry, added] =
      numbers_.emplace(std::pair(size, kernel.preface + kernel.definition), kernels_.size());
  const int number = entry->second;
  if (added) {
    const std::string name = absl::StrCat(kernel.stem, "_", number);
    const std::string text = kernel.preface + KernelHeading(name, size) + kernel.definition;
    kernels_.push_back({name, absl::StrReplaceAll(text, {{"$", name}}), size});
    for (auto& [function, source] : kernel.functions) {
      functions_[function].first = std::move(source);
      functions_[function].second.push_back(number);
    }
  }
  kernels_[number].needs_fp64 |= kernel.needs_fp64;
  return number;
}

KernelTable KernelTableBuilder::Finish() && {
  KernelTable table = {.kernels = std::move(kernels_)};
  for (auto& [name, function] : functions_) {
    for (const int kernel : function.second)
      table.kernels[kernel].functions.push_back(static_cast<int>(table.functions.size()));
    table.functions.push_back(std::move(function.first));
  }
  return table;
}

}  // namespace weft
