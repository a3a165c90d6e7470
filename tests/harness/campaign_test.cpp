#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>

#include "harness/campaign/known_hangs.hpp"
#include "harness/campaign/liveness.hpp"
#include "harness/campaign/progress.hpp"
#include "harness/campaign/time_shares.hpp"
#include "harness/corpus/cover.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

using testing::AllOf;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// Plays a campaign of one job, and returns the seconds that each search had. `rate` gives a search's gain
/// for each second at a time.
std::vector<double> play(size_t searches, double total, const std::function<double(size_t, double)>& rate) {
  TimeShares shares(std::vector<SearchWeight>(searches), 1, total);
  std::vector<double> seconds(searches);
  double now = 0;
  while (const std::optional<TimeSlice> slice = shares.next_turn(now)) {
    seconds[slice->search] += slice->seconds;
    shares.end_turn(*slice, {{rate(slice->search, now) * slice->seconds, slice->seconds}});
    now += slice->seconds;
  }
  return seconds;
}

TEST(TimeShares, FollowTheYieldAndStarveNobody) {
  const std::vector<double> seconds = play(3, 36000, [](size_t search, double) {
    return search == 2 ? 0 : search == 1 ? 1 : 2;
  });
  EXPECT_THAT(seconds, ElementsAre(DoubleNear(21000, 300), DoubleNear(12000, 300), DoubleNear(3000, 300)));
}

TEST(TimeShares, AreEqualWhenNothingIsFound) {
  EXPECT_THAT(play(4, 36000, [](size_t, double) { return 0; }), testing::Each(DoubleNear(9000, 300)));
}

TEST(TimeShares, LeaveATargetOnceItStalls) {
  const auto early_or_steady = [](size_t search, double now) { return search == 1 ? 1 : now < 60 ? 100 : 0; };
  EXPECT_GT(play(2, 36000, early_or_steady)[1], 0.8 * 36000);
}

TEST(TimeShares, MatterInAShortCampaignTooAndFillItsTime) {
  const std::vector<double> seconds = play(2, 30, [](size_t search, double) { return search; });
  EXPECT_GT(seconds[1], 3 * seconds[0]);
  EXPECT_NEAR(seconds[0] + seconds[1], 30, 0.2);
}

TEST(TimeShares, StartFromEarlierYields) {
  EXPECT_THAT(TimeShares({{.yield = {30, 10}}, {.yield = {0, 10}}}, 1, 60).shares(),
              ElementsAre(0.875, 0.125));
}

TEST(TimeShares, GiveATargetNoMoreForHavingMoreDeviceModels) {
  TimeShares shares({{{10, 10}, 1}, {{5, 5}, 0.5}, {{5, 5}, 0.5}}, 1, 600);
  EXPECT_THAT(shares.shares(), ElementsAre(0.5, 0.25, 0.25));
  EXPECT_EQ(shares.next_turn(0)->seconds, 3);
  EXPECT_EQ(shares.next_turn(3)->seconds, 1.5);
}

TEST(TimeShares, GiveEverySearchOneTurnEvenAfterTheTimeIsUp) {
  TimeShares shares(std::vector<SearchWeight>(3), 1, 10);
  shares.drop(1);
  EXPECT_EQ(shares.next_turn(99)->search, 0);
  EXPECT_EQ(shares.next_turn(99)->search, 2);
  EXPECT_FALSE(shares.next_turn(99));
}

TEST(TimeShares, KeepEveryJobBusyAndWarmingUpRare) {
  TimeShares shares(std::vector<SearchWeight>(1), 8, 1000);
  for (int job = 0; job < 8; ++job) EXPECT_EQ(shares.next_turn(0)->seconds, 300);
  TimeShares two(std::vector<SearchWeight>(2), 1, 1000);
  for (int search = 0; search < 2; ++search)
    two.end_turn(*two.next_turn(0), {.yield = {0, 3}, .warm_up_seconds = 2});
  EXPECT_EQ(two.next_turn(6)->seconds, 20);
}

TEST(Cover, PrefersCheapCandidatesAndKeepsEveryFeature) {
  EXPECT_THAT(choose_cover({{{1, 2}, 100}, {{1}, 10}, {{2}, 10}, {{3}, 1000}, {{}, 1}}),
              ElementsAre(false, true, true, true, false));
  EXPECT_THAT(choose_cover({{{1}, 5}, {{1}, 5}}), ElementsAre(true, false));
}

TEST(Cover, DropsAnEarlyChoiceThatALaterOneCovers) {
  EXPECT_THAT(choose_cover({{{1}, 1}, {{1, 2}, 100}}), ElementsAre(false, true));
}

TEST(Cover, CountsWhatIsPinned) {
  EXPECT_THAT(choose_cover({{{1}, 1}, {{1}, 100, true}, {{}, 1, true}}), ElementsAre(false, true, true));
}

TEST(KnownHangs, LowerOnlyTheLimitThatTheyExhaust) {
  KnownHangs hangs;
  hangs.note_costs({0.5, 1'000'000});
  hangs.learn({{.kind = FindingKind::Hang, .kernel = "deadlock"}});
  EXPECT_EQ(hangs.budget_limit(), UINT64_MAX);
  hangs.learn({{.kind = FindingKind::Hang, .kernel = "spin", .unproven = true}});
  EXPECT_EQ(hangs.budget_limit(), 4'000'000);
  EXPECT_EQ(hangs.timeout_seconds(20), 20);
  hangs.learn({{.kind = FindingKind::Hang, .host_side = true}});
  EXPECT_EQ(hangs.timeout_seconds(20), 2);
  EXPECT_EQ(hangs.timeout_seconds(1), 1);
}

TEST(KnownHangs, HideNoOtherKernelsOverrun) {
  KnownHangs hangs;
  const Finding known = {.kind = FindingKind::Hang, .kernel = "spin", .unproven = true};
  hangs.learn({known});
  Outcome again = {.findings = {known}};
  hangs.remove_from(again);
  EXPECT_TRUE(again.findings.empty());
  EXPECT_EQ(again.report.status, CaseStatus::Skipped);
  Outcome other = {.findings = {{.kind = FindingKind::Hang, .kernel = "other", .unproven = true}}};
  hangs.remove_from(other);
  EXPECT_EQ(other.findings.size(), 1);
}

TEST(Liveness, AsksTheSystemAboutAProcessOfThisMachine) {
  RunRecord run = {.pid = static_cast<uint64_t>(getpid()), .extra = own_identity()};
  EXPECT_EQ(state_of(run, 1e9), RunState::Running);
  // Another process has been given its id.
  run.extra[1].second = std::string("1");
  EXPECT_EQ(state_of(run, 0), RunState::Killed);
}

TEST(Liveness, GoesByTheLastRecordOnAnotherMachine) {
  RunRecord run = {.pid = static_cast<uint64_t>(getpid()),
                   .updated = 1000,
                   .extra = {{"process_space", std::string("elsewhere")}}};
  EXPECT_EQ(state_of(run, 1100), RunState::Running);
  EXPECT_EQ(state_of(run, 1121), RunState::Killed);
  run.finished = true;
  EXPECT_EQ(state_of(run, 9999), RunState::Ended);
  run.interrupted = true;
  EXPECT_EQ(state_of(run, 9999), RunState::Interrupted);
}

TEST(ProgressTable, ShowsTheBusyAndTheFailingWhenNotAllFit) {
  const std::vector<TargetProgress> targets = {{.target = "a.idle"},
                                               {.target = "b.failing", .findings = 1},
                                               {.target = "c.rich", .search = {.share = 0.9}},
                                               {.target = "d.busy", .search = {.jobs = 1}}};
  EXPECT_EQ(split_lines(progress_table(targets, 5)).size(), 5);
  const std::string table = progress_table(targets, 4);
  EXPECT_EQ(split_lines(table).size(), 4);
  EXPECT_THAT(table, AllOf(HasSubstr("b.failing"), HasSubstr("> d.busy"), HasSubstr("and 2 more targets"),
                           Not(HasSubstr("c.rich"))));
}

}  // namespace
}  // namespace warpfuzz
