#include "weft/runtime/wait_chooser.h"

#include <gtest/gtest.h>

namespace weft {
namespace {

using std::chrono::microseconds;

// How many of 200 batches are watched, if those take `watched` and the others `slept`.
int Watched(WaitChooser& chooser, int launches, int watched, int slept) {
  WaitChooser::Clock::time_point now;
  int count = 0;
  for (int batch = 0; batch < 200; ++batch) {
    for (int i = 0; i < launches; ++i) chooser.Add(1000 + batch, now);
    const bool watches = chooser.WatchTime().count() > 0;
    count += watches ? 1 : 0;
    chooser.EndBatch(now += microseconds(watches ? watched : slept));
  }
  return count;
}

TEST(WaitChooserTest, EachKindOfBatchMostlyWaitsTheFasterWay) {
  WaitChooser chooser;
  EXPECT_GE(Watched(chooser, 10, 70, 100), 190);
  EXPECT_LE(Watched(chooser, 11, 100, 70), 10);
  EXPECT_GE(Watched(chooser, 10, 70, 100), 190);
}

TEST(WaitChooserTest, FollowsAMachineThatChanges) {
  WaitChooser chooser;
  Watched(chooser, 10, 70, 100);
  EXPECT_LE(Watched(chooser, 10, 100, 70), 75);
}

TEST(WaitChooserTest, SleepsThroughLongBatchesAndWhereNothingIsGained) {
  WaitChooser chooser;
  EXPECT_EQ(Watched(chooser, 10, 2000, 4000), 0);
  EXPECT_LE(Watched(chooser, 11, 99, 100), 10);
}

}  // namespace
}  // namespace weft
