#include "weft/support/file.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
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

TEST(FileTest, ReadsPartOfADescriptorAndLeavesItAsItWas) {
  const std::string path = testing::TempDir() + "package";
  ASSERT_OK(WriteFileAtomically(path, {"0123456789"}));
  const sys::File own(open(path.c_str(), O_RDONLY));
  const int descriptor = own.handle();
  {
    ASSERT_OK_AND_ASSIGN(const InputFile part, InputFile::OpenPart(descriptor, 3, 4));
    EXPECT_EQ(part.Read().value().view, "3456");
    EXPECT_EQ(part.Read(2, 100).value().view, "56");
  }
  EXPECT_EQ(lseek(descriptor, 0, SEEK_CUR), 0);
  EXPECT_THAT(InputFile::OpenPart(descriptor, 3, 8), FailsWith("has 10 bytes, too few for 8"));
  EXPECT_THAT(InputFile::OpenPart(descriptor, UINT64_MAX, 2), FailsWith("too few"));
  EXPECT_THAT(InputFile::OpenPart(descriptor, 2, UINT64_MAX), FailsWith("too few"));
  EXPECT_THAT(InputFile::OpenPart(-1, 0, 0), FailsWith("descriptor -1: is not open"));
  std::array<int, 2> ends;
  ASSERT_EQ(pipe(ends.data()), 0);
  const sys::File reader(ends[0]);
  const sys::File writer(ends[1]);
  EXPECT_THAT(InputFile::OpenPart(ends[0], 0, 0), FailsWith("is not a regular file"));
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
