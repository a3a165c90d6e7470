#include "cli/campaign_fixture.hpp"

namespace warpfuzz {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Key;
using testing::Not;
using testing::StartsWith;

class Corpus : public CampaignProgram {
 protected:
  void put(const std::string& name, const std::string& text) {
    write_file_atomically(folder / ("kept/" + name), text);
  }
  void put_walk(const std::string& name, const std::string& choices) {
    put("maze.walk+sound/" + name, walk_case("sound", choices));
  }
};

TEST_F(Corpus, MergeTakesWhatAddsCoverageAndLeavesItsSource) {
  grow_corpus(25);
  const Files found = files_in("warpfuzz-out/corpus");
  const Result merged = run("corpus merge warpfuzz-out --corpus kept");
  EXPECT_EQ(merged.status, 0) << merged.err;
  const Files kept = files_in("kept");
  EXPECT_THAT(found, IsSupersetOf(kept));
  EXPECT_LT(kept.size(), found.size());
  EXPECT_EQ(files_in("warpfuzz-out/corpus"), found);
  EXPECT_EQ(merged.count("lines_reached"), run("replay warpfuzz-out/corpus").count("lines_reached"));
  EXPECT_THAT(merged.out, HasSubstr(" kernel lines ("));

  EXPECT_THAT(run("corpus merge warpfuzz-out --corpus kept").out, HasSubstr("\nadded 0, "));
  EXPECT_THAT(run("corpus prune --corpus kept").out, HasSubstr("\nremoved 0, "));
  // Each of the kept cases has something of its own.
  std::filesystem::remove(folder / ("kept/" + kept.begin()->first));
  EXPECT_THAT(run("corpus merge warpfuzz-out --corpus kept").out, Not(HasSubstr("\nadded 0, ")));
}

TEST_F(Corpus, PruneKeepsTheCheapestOfEqualsAndCanIgnoreHitCounts) {
  put_walk("a-dear.case", "steps = 15");
  put_walk("b-cheap.case", "steps = 10");
  put_walk("c-few.case", "steps = 5");
  put_walk("d-secret.case", "steps = 77\nsteps = 3");
  put_walk("e-second.case", "steps = 0\nsteps = 5");
  EXPECT_EQ(run("corpus prune --corpus kept").status, 0);
  EXPECT_THAT(files_in("kept/maze.walk+sound"), ElementsAre(Key("b-cheap.case"), Key("c-few.case"),
                                                            Key("d-secret.case"), Key("e-second.case")));
  const Result pruned = run("corpus prune --corpus kept --edges-only");
  EXPECT_THAT(files_in("kept/maze.walk+sound"),
              ElementsAre(Key("c-few.case"), Key("d-secret.case"), Key("e-second.case")));
  EXPECT_EQ(pruned.count("lines_reached"), pruned.count("lines"));
}

TEST_F(Corpus, PruneLosesNoCaseThatItCannotJudge) {
  put_walk("good.case", "steps = 5");
  put("maze.walk+sound/damaged.case", "warpfuzz case 1\ntarg");
  put("maze.walk+sound/newer.case", "warpfuzz case 99\n");
  put("maze.walk+sound/notes.txt", "mine");
  put("elsewhere/misfiled.case", walk_case("sound", "steps = 4"));
  put("gone.target/old.case", "warpfuzz case 1\ntarget gone.target\nchoices {\n}\n");
  put("host.memory+device/greedy.case",
      "warpfuzz case 1\ntarget host.memory+device\nchoices {\ngreedy = true\n}\n");
  put("host.crash+throw/fails.case", "warpfuzz case 1\ntarget host.crash+throw\nchoices {\nn = 20\n}\n");
  put("host.input+empty-range/refused.case",
      "warpfuzz case 1\ntarget host.input+empty-range\nchoices {\n}\n");
  const Files before = files_in("kept", "");
  const Result result = run("corpus prune --corpus kept --memory-cap 32M");
  EXPECT_EQ(result.status, 2);
  EXPECT_EQ(files_in("kept", ""), before);
  EXPECT_EQ(result.findings.size(), 1);
  for (const char* part :
       {"damaged.case:2", "newer.case:1: the case has format version 99", "misfiled.case: it belongs",
        "old.case is stale", "greedy.case was skipped", "empty range"}) {
    EXPECT_THAT(result.err, HasSubstr(part));
  }
}

TEST_F(Corpus, StaleCasesAreNamedAndGoOnlyWhenAsked) {
  grow_corpus(3);
  run("corpus merge warpfuzz-out --corpus kept");
  put_walk("by-hand.case", "steps = 5");
  put_walk("twin.case", "steps = 5");
  put("gone.target/old.case", "warpfuzz case 1\ntarget gone.target\nchoices {\n}\n");
  put("host.models+old/a100.case", "warpfuzz case 1\ntarget host.models+old\ndevice a100\nchoices {\n}\n");
  const Files before = files_in("kept");

  const Result fuzzed = fuzz_until(
      "maze.walk+sound --corpus kept --out other",
      [&] { return has_printed("stderr", "is stale: the property"); }, "SAMPLE_CHANGED=1");
  EXPECT_THAT(fuzzed.err, HasSubstr("kept/gone.target is stale, with 1 case"));
  EXPECT_EQ(files_in("kept"), before);

  const Result pruned = run("corpus prune --stale --corpus kept", "SAMPLE_CHANGED=1");
  EXPECT_EQ(pruned.status, 0) << pruned.err;
  EXPECT_THAT(pruned.err, AllOf(HasSubstr("has no target 'gone.target'"),
                                HasSubstr("does not list the device model a100")));
  EXPECT_THAT(files_in("kept"),
              ElementsAre(Key("maze.walk+sound/by-hand.case"), Key("maze.walk+sound/twin.case")));
  EXPECT_FALSE(std::filesystem::exists(folder / "kept/gone.target"));
}

TEST_F(Corpus, AddGuardsTheCorrectTargetAgainstAPlantedDefectForGood) {
  run("check vector.twice+overrun --seed 1");
  put("vector.twice/tiny.case", "warpfuzz case 1\ntarget vector.twice\nchoices {\n}\n");
  for (int again = 0; again < 2; ++again) {
    const Result added = run("corpus add warpfuzz-out/findings --corpus kept");
    EXPECT_EQ(added.status, 0);
    EXPECT_THAT(added.out + added.err, testing::Not(HasSubstr("no findings")));
  }
  EXPECT_EQ(run("corpus prune --corpus kept --edges-only").status, 0);
  const Files kept = files_in("kept");
  EXPECT_THAT(kept, ElementsAre(Key(StartsWith("vector.twice+overrun/regression-")),
                                Key(StartsWith("vector.twice/regression-"))));
  EXPECT_THAT(kept.rbegin()->second,
              AllOf(HasSubstr("# Guards against out-of-bounds|"), HasSubstr("n = 33")));

  const Result correct = run("check vector.twice --cases 0 --corpus kept");
  EXPECT_EQ(correct.status, 0);
  EXPECT_EQ(correct.count("cases") - correct.count("stale"), 1);
  EXPECT_EQ(run("check vector.twice+overrun --cases 0 --corpus kept").only_finding().at("kind"),
            "out-of-bounds");

  EXPECT_EQ(run("corpus merge kept --corpus copy").status, 0);
  EXPECT_EQ(files_in("copy"), kept);
  run("corpus add warpfuzz-out/findings --corpus one --target vector.twice");
  EXPECT_EQ(files_in("one").size(), 1);
}

TEST_F(Corpus, AddRefusesACaseThatWouldTestSomethingElse) {
  run("check host.input+changing --seed 1");
  const Result result = run("corpus add warpfuzz-out/findings --corpus kept", "SAMPLE_CHANGED=1");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("it is stale"));
  EXPECT_THAT(files_in("kept"), IsEmpty());
}

TEST_F(Corpus, MergeReportsAFailingCaseAndOverwritesNothing) {
  put_walk("same.case", "steps = 5");
  write_file_atomically(folder / "new/same.case", walk_case("sound", "steps = 77"));
  write_file_atomically(folder / "new/fails.case",
                        "warpfuzz case 1\ntarget host.crash+throw\nchoices {\nn = 20\n}\n");
  EXPECT_EQ(run("corpus merge new --corpus kept").only_finding().at("case"), "new/fails.case");
  EXPECT_EQ(files_in("kept"), (Files{{"maze.walk+sound/same.case", walk_case("sound", "steps = 5")},
                                     {"maze.walk+sound/same+.case", walk_case("sound", "steps = 77")}}));
}

TEST_F(Corpus, BadUsageIsExit2WithTheCause) {
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"corpus trim", "expected add, merge or prune"},
      {"corpus merge --corpus kept", "needs case files"},
      {"corpus prune", "no corpus of its own"},
      {"corpus prune --corpus nowhere", "no folder nowhere"},
      {"corpus merge nowhere --corpus kept", "no file or folder nowhere"},
      {"corpus merge . --corpus kept --stale", "--stale is for"},
      {"corpus prune --corpus . --device v100", "takes no --device"}};
  for (const auto& [arguments, message] : mistakes) {
    const Result result = run(arguments);
    EXPECT_EQ(result.status, 2) << arguments;
    EXPECT_THAT(result.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace warpfuzz
