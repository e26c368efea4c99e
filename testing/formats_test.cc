// Runs files that earlier releases wrote. They are named VERSION-CASE.weft, and never change.
#include <filesystem>
#include <set>

#include "weft/api/cases.h"
#include "weft/program/preamble.h"
#include "weft/testing/device.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(FormatsTest, AFileOfEachVersionGivesItsResults) {
  std::set<std::string> versions;
  for (const auto& entry : std::filesystem::directory_iterator("testing/formats")) {
    const std::string name = entry.path().stem();
    versions.insert(name.substr(0, name.find('-')));
    ASSERT_OK_AND_ASSIGN(const auto model, Model::LoadFile(TestDevice(), entry.path()));
    ASSERT_OK_AND_ASSIGN(Session session, Session::Create(model));
    ASSERT_OK_AND_ASSIGN(const auto sets,
                         ReadDataSets("testing/cases/edge/" + name.substr(name.find('-') + 1)));
    for (const DataSet& set : sets) {
      ASSERT_OK_AND_ASSIGN(const auto outputs, session.RunToHost(std::vector<AnyTensor>(
                                                   set.inputs.begin(), set.inputs.end())));
      ASSERT_EQ(outputs.size(), set.outputs.size());
      for (size_t i = 0; i < outputs.size(); ++i)
        EXPECT_OK(CompareTensors(outputs[i], set.outputs[i])) << name;
    }
  }
  EXPECT_EQ(versions.size(), format::kVersion);
}

}  // namespace
}  // namespace weft
