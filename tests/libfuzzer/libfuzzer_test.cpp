#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "cases/artefact.hpp"
#include "cases/case_file.hpp"
#include "cli/program.hpp"
#include "support/files.hpp"
#include "support/random.hpp"
#include "support/sanitizers.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr int kCrashStatus = 77;

std::string line_after(const std::string& text, const std::string& mark) {
  const size_t begin = text.find(mark);
  if (begin == std::string::npos) throw std::runtime_error("no '" + mark + "' in:\n" + text);
  return text.substr(begin + mark.size(), text.find('\n', begin) - begin - mark.size());
}

class StockBinary : public Program {
 protected:
  /// `flags` are shell words. The last one hides the fixture's `--json` from libFuzzer.
  Result fuzz(const std::string& targets, const std::string& flags, const std::string& environment = "") {
    return run_shell(environment + " WARPFUZZ_TARGETS=" + shell_quote(targets) + " TMPDIR=. " +
                     shell_quote(binary) + " -seed=1 " + flags + " -ignore_remaining_args=1");
  }

  std::vector<std::string> files_in(const std::string& name, std::string_view prefix = "") const {
    std::vector<std::string> paths;
    for (const auto& entry : std::filesystem::directory_iterator(folder / name)) {
      if (entry.path().filename().string().starts_with(prefix)) paths.push_back(entry.path());
    }
    return paths;
  }

  void write_case(const std::string& name, const std::string& target, const std::string& device,
                  const std::string& choices = "") const {
    write_file_atomically(folder / name, "warpfuzz case 1\ntarget " + target + "\ndevice " + device +
                                             "\nchoices {\n" + choices + "\n}\n");
  }

  std::string binary = STOCK_BINARY;
};

TEST_F(StockBinary, SearchesEveryCorrectTargetAndKeepsTheirState) {
  make_folder(folder / "corpus");
  const Result result = fuzz("", "-runs=2000 corpus");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, HasSubstr("Done 2000 runs"));
  std::set<std::string> targets;
  for (const std::string& path : files_in("corpus")) targets.insert(read_artefact(read_file(path)).target);
  EXPECT_THAT(targets,
              testing::IsSupersetOf({"vector.twice", "vector.column", "device.count", "device.halve"}));
  EXPECT_THAT(targets, testing::Each(Not(HasSubstr("+"))));
}

TEST_F(StockBinary, FollowsTheKernelsComparisons) {
  const Result result = fuzz("device.lock+magic", "-runs=20000");
  EXPECT_EQ(result.status, kCrashStatus) << result.err;
}

TEST_F(StockBinary, ReportsAsTheSanitizersDo) {
  const Result result = fuzz("vector.twice+overrun", "-runs=2000");
  EXPECT_EQ(result.status, kCrashStatus);
  EXPECT_THAT(
      result.err,
      ContainsRegex("\n==[0-9]+==ERROR: WarpfuzzSanitizer: out-of-bounds on unknown address 0x0+\n"
                    "    #0 0x[0-9a-f]+ in sample::twice:5 [^\n]*/kernels.cu:5\n\n"
                    "DEDUP_TOKEN: out-of-bounds.sample::twice.[^\n]*\n"
                    "SUMMARY: WarpfuzzSanitizer: out-of-bounds [^\n]*/kernels.cu:5 in sample::twice:5\n"));
  EXPECT_THAT(result.err, Not(HasSubstr("deadly signal")));
}

TEST_F(StockBinary, TellsTwoLinesOfOneKernelApart) {
  write_case("first.case", "launcher.lines+two", "h100", "first = true");
  write_case("second.case", "launcher.lines+two", "h100", "first = false");
  const std::string first = fuzz("", "first.case").err;
  const std::string second = fuzz("", "second.case").err;
  EXPECT_THAT(line_after(first, "#0 "), HasSubstr(" in sample::two_faults:15 "));
  EXPECT_THAT(line_after(second, "#0 "), HasSubstr(" in sample::two_faults:17 "));
  EXPECT_NE(line_after(first, "DEDUP_TOKEN: "), line_after(second, "DEDUP_TOKEN: "));
}

TEST_F(StockBinary, NamesAWrongResultByItsLabel) {
  const Result result = fuzz("vector.twice+short", "-runs=2000 -error_exitcode=9");
  EXPECT_EQ(result.status, 9);
  EXPECT_THAT(line_after(result.err, "#0 "), HasSubstr(" in vector.twice_short::2x (property)"));
}

TEST_F(StockBinary, LeavesAnArtefactForItselfAndTheCommands) {
  const std::string token = line_after(fuzz("vector.twice+overrun", "-runs=2000").err, "DEDUP_TOKEN: ");
  const std::string artefact = shell_quote(files_in(".", "crash-").at(0));
  const Result again = fuzz("", artefact);
  EXPECT_EQ(again.status, kCrashStatus);
  EXPECT_EQ(line_after(again.err, "DEDUP_TOKEN: "), token);
  EXPECT_EQ(run("replay " + artefact).only_finding().at("signature"), token);
  const Fields smallest = run("minimize " + artefact).only_finding();
  EXPECT_THAT(read_file(folder / smallest.at("case")), HasSubstr("n = 33"));
}

TEST_F(StockBinary, MinimizesACrashWithoutSlidingToAnother) {
  write_case("big", "launcher.lines+two", "h100", "schedule = 123456\nfirst = true\nunused = 999");
  const Result result = fuzz("", "-minimize_crash=1 -runs=200 -exact_artifact_path=small big");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_LT(read_file(folder / "small").size(), read_file(folder / "big").size());
  EXPECT_EQ(read_artefact(read_file(folder / "small")).target, "launcher.lines+two");
  EXPECT_EQ(line_after(fuzz("", "small").err, "DEDUP_TOKEN: "),
            line_after(fuzz("", "big").err, "DEDUP_TOKEN: "));
}

TEST_F(StockBinary, MergesByTheKernelsCoverage) {
  write_case("all/one.case", "device.halve", "h100", "x = 2");
  write_case("all/same.case", "device.halve", "h100", "x = 4");
  write_case("all/other.case", "device.count", "h100");
  make_folder(folder / "merged");
  const Result result = fuzz("device.halve,device.count", "-merge=1 merged all");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(files_in("merged").size(), 2);
}

TEST_F(StockBinary, FindsABugInForkMode) {
  const Result result = fuzz("vector.twice+overrun", "-fork=1 -max_total_time=300");
  EXPECT_EQ(result.status, kCrashStatus) << result.err;
  EXPECT_THAT(result.err, HasSubstr("ERROR: WarpfuzzSanitizer: out-of-bounds"));
  EXPECT_EQ(run("replay " + shell_quote(files_in(".", "crash-").at(0))).status, 1);
}

TEST_F(StockBinary, TakesAnyBytes) {
  const std::array<std::string, 4> starts = {"", "warpfuzz artefact 1 vector.twice h100\n",
                                             "warpfuzz artefact x ", "warpfuzz case 1\n"};
  uint64_t state = 0;
  for (size_t i = 0; i < 200; ++i) {
    std::string bytes = starts.at(i % starts.size());
    for (size_t size = 0; size < i / 4; ++size)
      bytes += static_cast<char>(scramble(++state) % (i % 3 == 0 ? 8 : 256));
    write_file_atomically(folder / ("noise/" + std::to_string(i)), bytes);
  }
  for (const char* flags : {"noise/*", "-runs=300 noise", "-runs=100 -max_len=9"}) {
    const Result result = fuzz("", flags);
    EXPECT_EQ(result.status, 0) << flags << "\n" << result.err;
  }
}

TEST_F(StockBinary, ReplaysEachFileOnItsOwnModel) {
  write_case("new.case", "library.state", "h100");
  write_case("old.case", "library.state", "v100");
  write_case("bad.case", "launcher.lines+two", "v100");
  EXPECT_EQ(fuzz("", "new.case old.case").status, 0);
  const Result result = fuzz("", "new.case old.case bad.case");
  EXPECT_EQ(result.status, kCrashStatus);
  EXPECT_THAT(result.err, ContainsRegex("device +v100"));
}

TEST_F(StockBinary, SearchesOnAPinnedModel) {
  const Result result = fuzz("library", "-runs=50", "WARPFUZZ_DEVICE=v100");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, HasSubstr("library.set_up is left out"));
  EXPECT_THAT(result.err, HasSubstr("1 target on v100"));
}

TEST_F(StockBinary, SearchesOnAnyModelIfAskedButMergesOnTheUsualOne) {
  write_case("all/one.case", "library.state", "h100");
  make_folder(folder / "merged");
  std::set<std::string> searched;
  std::set<std::string> merged;
  for (int seed = 1; seed <= 8; ++seed) {
    const auto model_with = [&](const std::string& flags) {
      return line_after(
          fuzz("library.state", flags + " -seed=" + std::to_string(seed), "WARPFUZZ_DEVICE=any").err,
          "1 target on ");
    };
    searched.insert(model_with("-runs=5"));
    merged.insert(model_with("-merge=1 merged all"));
  }
  EXPECT_THAT(searched, testing::ElementsAre("h100", "v100"));
  EXPECT_THAT(merged, testing::ElementsAre("h100"));
}

TEST_F(StockBinary, RefusesToReplayAnInputOfALaterVersion) {
  for (const char* bytes : {"warpfuzz artefact 2 vector.twice h100\n12345678", "warpfuzz case 2\n"}) {
    write_file_atomically(folder / "later", bytes);
    const Result result = fuzz("", "later");
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, ContainsRegex("later.* has format version 2"));
  }
}

TEST_F(StockBinary, GoesOnPastASuppressedFinding) {
  write_file_atomically(folder / "known", "kernel=two_faults\n");
  EXPECT_EQ(fuzz("launcher.lines+two", "-runs=50", "WARPFUZZ_SUPPRESSIONS=known").status, 0);
}

TEST_F(StockBinary, NeitherCrashesNorPassesWhatItCannotDo) {
  const std::map<std::string, std::string> messages = {{"launcher.texture+unsupported", "tex.2dms"},
                                                       {"nothing", "no target matches 'nothing'"}};
  for (const auto& [targets, message] : messages) {
    const Result result = fuzz(targets, "-runs=100");
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, testing::AllOf(HasSubstr(message), Not(HasSubstr("ERROR:"))));
    EXPECT_THAT(files_in(".", "crash-"), testing::IsEmpty());
  }
}

TEST_F(StockBinary, PassesAHostFaultOnToLibFuzzer) {
  if (has_address_sanitizer())
    GTEST_SKIP() << "AddressSanitizer takes the fault first, as the next test shows";
  write_case("null.case", "launcher.pinned+null", "h100");
  const Result result = fuzz("", "null.case");
  EXPECT_EQ(result.status, kCrashStatus);
  EXPECT_THAT(line_after(result.err, "#0 "), HasSubstr("properties.cpp:"));
  EXPECT_THAT(result.err, HasSubstr("libFuzzer: deadly signal"));
}

TEST_F(StockBinary, PassesAHostFaultOnToAddressSanitizerButKeepsItsOwn) {
  binary = SANITIZED_BINARY;
  write_case("null.case", "launcher.pinned+null", "h100");
  write_case("early.case", "launcher.pinned+null", "h100", "early read = true");
  EXPECT_THAT(fuzz("", "null.case").err, HasSubstr("ERROR: AddressSanitizer: SEGV"));
  EXPECT_THAT(fuzz("", "early.case").err, HasSubstr("ERROR: WarpfuzzSanitizer: stream-race"));
}

TEST_F(StockBinary, LetsTheSanitizersJudgeTheLaunchers) {
  binary = SANITIZED_BINARY;
  EXPECT_THAT(fuzz("launcher.row+index32", "-runs=5000").err,
              ContainsRegex("launchers.cu:21[:0-9]*: runtime error: signed integer overflow"));
  EXPECT_THAT(fuzz("launcher.parts+overrun", "-runs=5000 -exact_artifact_path=overrun").err,
              HasSubstr("ERROR: AddressSanitizer: heap-buffer-overflow"));
  EXPECT_EQ(read_artefact(read_file(folder / "overrun")).target, "launcher.parts+overrun");
}

TEST_F(StockBinary, EachFamilyHasOneThatTakesItsCorpus) {
  for (const std::string family : {"dense", "bignum", "tfhe", "sparse", "plot"}) {
    binary = FAMILY_FUZZERS "/" + family + "_fuzzer";
    const std::vector<std::string> cases = case_files_in(CORPUS);
    const auto own = std::ranges::find_if(
        cases, [&](const std::string& path) { return path.starts_with(CORPUS "/" + family + "."); });
    ASSERT_NE(own, cases.end()) << family;
    const Result result = fuzz(family, shell_quote(*own));
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_THAT(result.err, Not(HasSubstr("which this program lacks")));
    EXPECT_EQ(fuzz(family == "dense" ? "plot" : "dense", "-runs=0").status, 2) << family;
  }
}

}  // namespace
}  // namespace warpfuzz
