#include "weft/support/file.h"

#include <filesystem>
#include <string>

#include "weft/testing/status_matchers.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

TEST(FileTest, BytesThatWereReadOutliveAChangeInPlace) {
  const std::string path = testing::TempDir() + "replaced";
  ASSERT_OK(WriteFileAtomically(path, {"old ", "", "bytes"}));
  ASSERT_OK_AND_ASSIGN(const SharedBytes before, ReadFile(path));
  ASSERT_OK_AND_ASSIGN(const InputFile open, InputFile::Open(path));
  fs::resize_file(path, 0);
  EXPECT_EQ(before.view, "old bytes");
  EXPECT_EQ(ReadFile(path).value().view, "");
  EXPECT_THAT(open.Read(), FailsWith("changed"));
}

TEST(FileTest, ARewrittenFileKeepsItsModeAndItsLinks) {
  const std::string path = testing::TempDir() + "private";
  const std::string link = path + ".link";
  fs::create_symlink("private", link);
  ASSERT_OK(WriteFileAtomically(link, {"first"}));
  const fs::perms mode = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(path, mode);
  ASSERT_OK(WriteFileAtomically(link, {"second"}));
  EXPECT_TRUE(fs::is_symlink(link));
  EXPECT_EQ(ReadFile(path).value().view, "second");
  EXPECT_EQ(fs::status(path).permissions(), mode);
}

TEST(FileTest, AGuardKeepsWhatWasReadUnderAnyName) {
  const std::string path = testing::TempDir() + "input";
  ASSERT_OK(WriteFileAtomically(path, {"kept"}));
  fs::create_symlink(path, path + ".soft");
  fs::create_hard_link(path, path + ".hard");
  {
    const InputGuard guard;
    ASSERT_OK(ReadFile(path));
    for (const std::string& name : {path, path + ".soft", path + ".hard"})
      EXPECT_THAT(WriteFileAtomically(name, {"lost"}), FailsWith(name));
    EXPECT_OK(WriteFileAtomically(path + ".other", {"new"}));
  }
  EXPECT_EQ(ReadFile(path).value().view, "kept");
  EXPECT_OK(WriteFileAtomically(path, {"new"}));
}

TEST(FileTest, ErrorsNameThePathAndTheCause) {
  EXPECT_THAT(ReadFile("no/such.file"), FailsWith("no/such.file: cannot open: No such file"));
  EXPECT_THAT(ReadFile(testing::TempDir()), FailsWith("is a folder"));
  EXPECT_THAT(WriteFileAtomically("no/such.file", {"x"}), FailsWith("no/such.file: cannot write"));
}

TEST(FileTest, DoesNotReplaceAFolder) {
  const std::string path = testing::TempDir() + "folder";
  std::filesystem::create_directory(path);
  EXPECT_THAT(WriteFileAtomically(path, {"x"}), FailsWith("Is a directory"));
  EXPECT_TRUE(std::filesystem::is_directory(path));
}

}  // namespace
}  // namespace weft
