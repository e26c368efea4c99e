// Holds the build graph to the table of packages in docs/architecture.md.
#include <map>
#include <set>

#include "absl/strings/str_split.h"
#include "weft/support/file.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

using Names = std::set<std::string>;

const std::map<std::string, Names> kMayDependOn = {
    {"support", {"@com_google_absl"}},
    {"symbolic", {"support"}},
    {"tensor", {"support"}},
    {"planner", {"symbolic"}},
    {"ir", {"symbolic", "tensor"}},
    {"importer", {"ir", "@protobuf"}},
    {"tracer", {"ir"}},
    {"texture", {"ir"}},
    {"opencl", {"support", "@opencl_headers", "@xxhash"}},
    {"program", {"tensor", "planner", "@protobuf", "@xxhash"}},
    {"compiler", {"ir", "texture", "program"}},
    {"runtime", {"program", "opencl"}},
    {"api", {"importer", "tracer", "compiler", "runtime"}},
};

Names Reach(const std::string& package) {
  Names all = {package};
  if (!kMayDependOn.contains(package)) return all;
  for (const std::string& next : kMayDependOn.at(package)) all.merge(Reach(next));
  return all;
}

Names BuiltFrom(const std::string& label) {
  const SharedBytes graph = ReadFile("testing/package_graph.txt").value();
  for (const absl::string_view line : absl::StrSplit(graph.view, '\n')) {
    const std::vector<std::string> words = absl::StrSplit(line, ' ');
    if (words[0] == label) return {words.begin() + 1, words.end()};
  }
  return {};
}

TEST(DependenciesTest, EachPackageIsBuiltFromWhatTheTableGivesIt) {
  for (const auto& [package, direct] : kMayDependOn) {
    if (package == "support") continue;  // It has no one target.
    EXPECT_EQ(BuiltFrom(package + ":" + package), Reach(package)) << package;
  }
}

TEST(DependenciesTest, TheCApiHasNoImporterOrCompiler) {
  Names allowed = Reach("runtime");
  allowed.insert("api");
  EXPECT_EQ(BuiltFrom("api/c:c"), allowed);
}

}  // namespace
}  // namespace weft
