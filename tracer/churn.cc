#include "weft/tracer/churn.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace weft::tracer {
namespace {

const char* Remedy(Cause::Kind kind) {
  switch (kind) {
    case Cause::Kind::kPlainInteger:
      return "A plain integer is a constant of the trace: declare the parameter as weft::SymInt";
    case Cause::Kind::kFloat:
      return "Pass it as a scalar weft::Tensor";
    case Cause::Kind::kMarkedStatic:
      return "Remove its Mark::Static(), or make that Mark::Dynamic()";
    case Cause::Kind::kValue:
      return "The body fixes its value, by value(), a cast, == or use as a stride: compute with "
             "the weft::SymInt itself";
    case Cause::Kind::kRelation:
      return "The body branches or loops on it in C++: use weft::While, weft::If, Least or "
             "Greatest";
    case Cause::Kind::kForm:
      return "Keep dtypes, ranks and the lengths of lists the same, or join a list into one tensor";
    case Cause::Kind::kPiece:
      return "What the body records depends on what it reads: keep that a weft::SymInt or a "
             "tensor, and use weft::If or weft::While";
  }
  return "";
}

}  // namespace

void Churn::Count(const std::vector<Cause>& causes) {
  for (const Cause& cause : causes) {
    Tally& tally = tallies_[{cause.kind, cause.subject}];
    tally = {tally.count + 1, cause.failure};
  }
}

std::string Churn::Notice(int64_t traces, size_t capacity) const {
  const std::string full = absl::StrCat("a traced function has outgrown its capacity of ", capacity,
                                        " traces, and will compile again those that it evicts. ");
  const auto worst =
      std::ranges::max_element(tallies_, {}, [](const auto& entry) { return entry.second.count; });
  if (worst == tallies_.end()) return full + "Raise JitOptions::capacity.";
  const auto& [kind, subject] = worst->first;
  return absl::StrCat(full, worst->second.count, " of its ", traces, " traces are due to ", subject,
                      " (", worst->second.failure, "). ", Remedy(kind),
                      ". Or raise JitOptions::capacity.");
}

}  // namespace weft::tracer
