#include "weft/opencl/binary_cache.h"

#include <filesystem>
#include <thread>

#include "weft/support/file.h"
#include "weft/testing/status_matchers.h"

namespace weft::opencl {
namespace {

namespace fs = std::filesystem;

TEST(BinaryCacheTest, DropsWhatWasUsedLongestAgoAndNothingOfOthers) {
  const std::string folder = testing::TempDir() + "limited";
  const BinaryCache cache({folder, 2500});
  const std::string binary(1000, 'x');
  const auto key = [](const char* name) { return BinaryCache::Key({name}); };
  cache.Store(key("used"), binary);
  cache.Store(key("idle"), binary);
  ASSERT_OK(WriteFileAtomically(folder + "/notes.bin", {binary}));
  for (const auto& entry : fs::directory_iterator(folder))
    fs::last_write_time(entry, fs::file_time_type::clock::now() - std::chrono::hours(1));
  ASSERT_EQ(cache.Find(key("used")), binary);
  cache.Store(key("new"), binary);
  cache.Store(key("huge"), std::string(3000, 'x'));

  EXPECT_TRUE(cache.Find(key("used")) && cache.Find(key("new")));
  EXPECT_FALSE(cache.Find(key("idle")) || cache.Find(key("huge")));
  EXPECT_TRUE(fs::exists(folder + "/notes.bin"));
}

TEST(BinaryCacheTest, AFolderThatCannotBeWrittenIsAMiss) {
  const BinaryCache cache({"/dev/null/cache"});
  cache.Store(BinaryCache::Key({"a"}), "binary");
  EXPECT_EQ(cache.Find(BinaryCache::Key({"a"})), std::nullopt);
}

TEST(BinaryCacheTest, WritersThatShareOnlyTheFolderNeverMixTheirEntries) {
  const std::string folder = testing::TempDir() + "shared";
  const auto fill = [&](char letter) {
    const BinaryCache cache({folder, 250000});
    for (int i = 0; i < 60; ++i) {
      const std::string key = BinaryCache::Key({std::to_string(i % 3)});
      cache.Store(key, std::string(100000, letter));
      if (const std::optional<std::string> found = cache.Find(key)) {
        EXPECT_EQ(*found, std::string(100000, found->front()));
      }
    }
  };
  std::thread other(fill, 'a');
  fill('b');
  other.join();
  EXPECT_THAT(std::distance(fs::directory_iterator(folder), {}),
              testing::AllOf(testing::Ge(1), testing::Le(2)));
}

TEST(BinaryCacheTest, EvictsOnlyItsOwnFiles) {
  const std::string folder = testing::TempDir() + "shared";
  std::filesystem::create_directories(folder);
  const std::string mine = folder + "/" + BinaryCache::Key({"mine"}) + ".bin";
  ASSERT_OK(WriteFileAtomically(mine, {std::string(5000, 'x')}));
  const BinaryCache cache({folder, 3000});
  for (const char* key : {"a", "b", "c"})
    cache.Store(BinaryCache::Key({key}), std::string(2000, 'y'));
  EXPECT_TRUE(std::filesystem::exists(mine));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 2);
}

}  // namespace
}  // namespace weft::opencl
