#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <random>

#include "cli/campaign_fixture.hpp"
#include "reports/records/reader.hpp"
#include "support/atomic_write.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Key;
using testing::Not;

class Survival : public CampaignProgram {
 protected:
  /// Every case and record ends with a brace at the start of a line, or has just one line.
  void expect_no_half_written_file(const std::string& out) {
    for (const auto& [path, text] : files_in(out, "")) {
      if (path.starts_with("records/sources/")) continue;
      EXPECT_TRUE(trim(text).ends_with("\n}") || (path.starts_with("records/") && trim(text).ends_with('}')))
          << path;
    }
    EXPECT_THAT(read_records(folder / out, "").damaged, IsEmpty());
  }

  /// The paths in the replay commands that a campaign has printed.
  static std::vector<std::string> announced_cases(const std::string& output) {
    std::vector<std::string> paths;
    for (const std::string_view line : split_lines(output)) {
      const size_t start = line.find("warpfuzz-out/findings/");
      if (start != std::string_view::npos && line.ends_with(".case")) paths.emplace_back(line.substr(start));
    }
    return paths;
  }
};

/// A campaign that starts afresh saves and shrinks all through its first moments, so that is when it is
/// killed. Every other one resumes.
TEST_F(Survival, TwentyKillsAtRandomMomentsLoseNoAcknowledgedCase) {
  const unsigned seed = std::random_device()();
  SCOPED_TRACE(seed);
  std::mt19937 random(seed);
  Files acknowledged;
  size_t announced = 0;
  for (int round = 0; round < 20; ++round) {
    std::filesystem::remove(folder / "stdout");
    const pid_t campaign = start("fuzz 'maze.walk+*' vector.twice+overrun --jobs 3 --shrink-time 50ms" +
                                 std::string(round % 2 == 0 ? " --no-corpus" : ""));
    ASSERT_TRUE(eventually([&] { return has_printed("stdout", round % 4 == 0 ? ".case" : "fuzzing"); }));
    usleep(random() % 100'000);
    // What another campaign can see, it may rely on.
    acknowledged.merge(files_in("warpfuzz-out"));
    usleep(random() % 5'000);
    kill(random() % 2 == 0 ? campaign : -campaign, SIGKILL);
    const Result killed = finish(campaign);
    ASSERT_EQ(killed.status, 128 + SIGKILL) << killed.err;
    EXPECT_THAT(killed.err, Not(HasSubstr("skipping")));

    const Files now = files_in("warpfuzz-out");
    ASSERT_TRUE(std::ranges::includes(now, acknowledged)) << "round " << round;
    for (const std::string& path : announced_cases(killed.out))
      announced += read_file(folder / path).empty() ? 0 : 1;
    for (const Bug& bug : read_records(folder / "warpfuzz-out", "").bugs)
      EXPECT_TRUE(now.contains(bug.record.saved_case.kept)) << bug.record.saved_case.kept;
    expect_no_half_written_file("warpfuzz-out");
  }
  EXPECT_GE(announced, 5);
  EXPECT_GE(acknowledged.size(), 20);
  const Result corpus = run("replay warpfuzz-out/corpus");
  EXPECT_EQ(corpus.status, 0) << corpus.err;
  EXPECT_EQ(corpus.count("cases"), files_in("warpfuzz-out/corpus").size());
  for (const auto& file : files_in("warpfuzz-out/findings"))
    EXPECT_EQ(run("replay " + shell_quote("warpfuzz-out/findings/" + file.first)).status, 1) << file.first;
}

TEST_F(Survival, AFullDiskLosesNoSavedCaseAndTheSearchGoesOn) {
  const std::string alone = "unshare --map-root-user --mount";
  std::filesystem::create_directory(folder / "small");
  if (run_shell(alone + " sh -c 'mount -t tmpfs none small'").status != 0)
    GTEST_SKIP() << "this machine lets no user mount a tmpfs of their own";
  grow_corpus(2);
  std::filesystem::remove_all(folder / "warpfuzz-out/records");
  const Files before = files_in("warpfuzz-out");
  // The disk has room for the cases so far, and is then filled up.
  write_file_atomically(folder / "on-small-disk", R"(mount -t tmpfs -o size=1m none small || exit
cp -R warpfuzz-out/. small
head -c 1M /dev/zero >small/ballast 2>/dev/null
truncate -s -16K small/ballast
"$@" --out small
status=$?
rm small/ballast
cp -R small after
exit $status)");
  const Result result = run("fuzz maze.walk+tiring --jobs 1 --seed 2 --time 1s --shrink-time 50ms",
                            alone + " sh on-small-disk");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("No space left on device"));
  EXPECT_THAT(result.out, HasSubstr("wrong-result in maze.walk+tiring"));
  EXPECT_THAT(files_in("after"), IsSupersetOf(before));
  expect_no_half_written_file("after");
  EXPECT_THAT(files_in("after", ""), Not(testing::Contains(Key(HasSubstr(".draft")))));
  EXPECT_EQ(run("fuzz maze.walk+sound --jobs 1 --time 0.1 --out after").status, 0);
}

TEST_F(Survival, AWriteThatFailsHalfWayLeavesTheOldFileAndNothingElse) {
  write_file_atomically(folder / "files/old", "whole");
  const auto write_over_a_limit = [&] {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit limit = {100, 100};
    setrlimit(RLIMIT_FSIZE, &limit);
    const std::string text(1000, 'x');
    _exit(write_atomically(folder / "files/old", text) == EFBIG &&
                  write_atomically(folder / "files/new", text) == EFBIG
              ? 0
              : 1);
  };
  EXPECT_EXIT(write_over_a_limit(), testing::ExitedWithCode(0), "");
  EXPECT_EQ(files_in("files", ""), (Files{{"old", "whole"}}));
}

TEST_F(Survival, ACampaignSweepsAwayOldTemporaryFilesButNotThoseOfOthersAtWork) {
  for (const char* name : {".draft-old", ".draft-new"})
    write_file_atomically(folder / "warpfuzz-out/corpus/x/" + name, "half");
  std::filesystem::last_write_time(folder / "warpfuzz-out/corpus/x/.draft-old",
                                   std::filesystem::file_time_type::clock::now() - std::chrono::hours(2));
  EXPECT_EQ(run("fuzz vector.twice --jobs 1 --time 0.1").status, 0);
  EXPECT_THAT(files_in("warpfuzz-out/corpus/x", ""), ElementsAre(Key(".draft-new")));
}

}  // namespace
}  // namespace warpfuzz
