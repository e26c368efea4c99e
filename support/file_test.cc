#include "weft/support/file.h"

#include <filesystem>
#include <string>

#include "weft/support/checksum.h"
#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

TEST(FileTest, ReplacesAFileWhileItsOldBytesStayMapped) {
  const std::string path = testing::TempDir() + "replaced";
  ASSERT_OK(WriteFileAtomically(path, {"old ", "", "bytes"}));
  ASSERT_OK_AND_ASSIGN(const SharedBytes before, MapFile(path));
  ASSERT_OK(WriteFileAtomically(path, {}));
  ASSERT_OK_AND_ASSIGN(const SharedBytes after, MapFile(path));
  EXPECT_EQ(before.view, "old bytes");
  EXPECT_EQ(after.view, "");
}

TEST(FileTest, ErrorsNameThePathAndTheCause) {
  EXPECT_THAT(MapFile("no/such.file"), FailsWith("no/such.file: cannot open: No such file"));
  EXPECT_THAT(MapFile(testing::TempDir()), FailsWith("is a folder"));
  EXPECT_THAT(WriteFileAtomically("no/such.file", {"x"}), FailsWith("no/such.file: cannot write"));
}

TEST(FileTest, DoesNotReplaceAFolder) {
  const std::string path = testing::TempDir() + "folder";
  std::filesystem::create_directory(path);
  EXPECT_THAT(WriteFileAtomically(path, {"x"}), FailsWith("Is a directory"));
  EXPECT_TRUE(std::filesystem::is_directory(path));
}

TEST(ChecksumTest, IsXxh3OfTheConcatenation) {
  EXPECT_EQ(Checksum({}), 0x2D06800538D394C2U);
  EXPECT_EQ(Checksum({"ab", "", "c"}), Checksum({"abc"}));
  EXPECT_NE(Checksum({"abd"}), Checksum({"abc"}));
}

}  // namespace
}  // namespace weft
