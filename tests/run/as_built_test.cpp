#include "run/run_command.hpp"
#include "support/files.hpp"

namespace warpfuzz {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class AsBuilt : public RunCommand {
 protected:
  Result check_built(const std::string& mode, const std::string& options = "") {
    return check(built("run_as_built") + " " + mode, options);
  }

  static void expect_clean(const Result& result, uint64_t launches) {
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(result.count("launches"), launches);
  }
};

TEST_F(AsBuilt, AStaticRuntimeIsCheckedAsASharedOneIs) {
  expect_clean(check(built("run_static") + " correct"), 1);
  for (const std::string mode : {"overrun", "refill", "segfault"}) {
    EXPECT_EQ(check(built("run_static") + " " + mode).only_finding().at("signature"),
              check_mode(mode).only_finding().at("signature"));
  }
  EXPECT_EQ(check(built("run_static") + " free-late", "--enable leak").status, 0);
  EXPECT_EQ(check(built("run_static") + " files-within").findings.at(0).at("kind"), "stream-race");
}

TEST_F(AsBuilt, EachCopyOfAStaticRuntimeIsRebound) {
  const std::string plugin = built("librun_static_plugin.so");
  expect_clean(check(built("run_plugin_host") + " " + plugin + " correct"), 2);
  expect_clean(check(built("run_static") + " correct " + plugin + " correct"), 2);
  expect_clean(check(built("run_shared") + " correct " + plugin + " correct"), 2);
  EXPECT_EQ(check(built("run_static") + " correct " + plugin + " overrun").only_finding().at("kind"),
            "out-of-bounds");
}

TEST_F(AsBuilt, ALibraryThatIsLoadedAtTheStartIsRebound) {
  const std::string plugin = built("librun_static_plugin.so");
  expect_clean(check("env ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=" + plugin + " " +
                     built("run_plugin_host") + " " + plugin + " correct"),
               2);
}

TEST_F(AsBuilt, AStrippedRuntimeIsRefusedOnlyIfItIsUsed) {
  const auto names = [](const std::string& file) {
    return AllOf(HasSubstr(file + " is stripped"),
                 HasSubstr("export NVCC_APPEND_FLAGS=\"$NVCC_APPEND_FLAGS -cudart shared -lineinfo\"\n"));
  };
  EXPECT_THAT(refusal(check(built("run_stripped") + " correct")), names("run_stripped"));
  EXPECT_THAT(refusal(check_script(built("run_stripped") + R"( overrun; "$0" correct)")),
              names("run_stripped"));
  const std::string host = built("run_static") + " correct " + built("librun_stripped_plugin.so");
  EXPECT_THAT(refusal(check(host + " overrun")), names("librun_stripped_plugin.so"));
  expect_clean(check(host + " no-cuda"), 1);
}

TEST_F(AsBuilt, TheRuntimesSymbolsTellItsVersion) {
  EXPECT_EQ(check(built("run_cuda12")).out, "12 0 5\n");
  EXPECT_THAT(refusal(check(built("run_cuda11"))), HasSubstr("neither version 12 nor 13"));
}

TEST_F(AsBuilt, AFunctionThatTheStandInLacksIsRefusedByName) {
  EXPECT_THAT(refusal(check(built("run_cuda12") + " later")),
              HasSubstr("calls cudaFromALaterRelease in main"));
}

TEST_F(AsBuilt, TheAuditorBringsNoCppLibraryIntoEveryProcess) {
  EXPECT_EQ(read_file(AUDITOR).find("libstdc++.so"), std::string::npos);
}

TEST_F(AsBuilt, NvrtcIsNotTakenForARuntime) {
  expect_clean(check_mode("correct " + built("libnvrtc_mock.so")), 1);
}

TEST_F(AsBuilt, TheDefaultStreamMayBeTheThreadsOwn) {
  EXPECT_EQ(check_built("streams").only_finding().at("kind"), "stream-race");
}

TEST_F(AsBuilt, FindingsAreToldApartWithoutLineInformation) {
  const Result races = check_built("races");
  ASSERT_EQ(races.findings.size(), 2U) << races.err;
  EXPECT_THAT(races.findings[0].at("signature"), HasSubstr("race_twice|PTX line"));
  EXPECT_THAT(check_built("here").only_finding().at("signature"), HasSubstr("overrun_here"));
  const Result there = check_built("there");
  EXPECT_THAT(there.only_finding().at("signature"), HasSubstr("overrun_there"));
  EXPECT_THAT(there.err, HasSubstr("launch\n    at overrun_there\n"));
}

TEST_F(AsBuilt, TheToolkitsTolerancesNeedNoLineInformation) {
  EXPECT_THAT(check_built("dummy").err, HasSubstr("no findings, 1 let through as toolkit-shared-race"));
  EXPECT_EQ(check_built("functor").only_finding().at("kind"), "data-race");
}

TEST_F(AsBuilt, SpecificCodeRunsOnItsOwnCardAlone) {
  const Result hopper = check_built("branch");
  EXPECT_EQ(hopper.out, "specific\n");
  EXPECT_THAT(hopper.err, HasSubstr("device h100, code for sm_90a, seed 0"));
  EXPECT_EQ(hopper.summary.at("architectures"), "sm_90a");
  const Result blackwell = check_built("branch", "--device b200");
  EXPECT_EQ(blackwell.out, "generic\n");
  EXPECT_EQ(blackwell.summary.at("architectures"), "sm_90");
}

TEST_F(AsBuilt, TheSummarySaysWhenTheCardWouldRunOtherCode) {
  const Result ampere = check_built("branch", "--device a100");
  EXPECT_THAT(ampere.err, HasSubstr("code for sm_75 (the card would run machine code for sm_80"));
  EXPECT_EQ(ampere.summary.at("other_machine_code"), "sm_80");
  const Result volta = check_built("branch", "--device v100");
  EXPECT_THAT(volta.err, HasSubstr("code for sm_75 (the card could not run sm_75)"));
  EXPECT_EQ(volta.summary.at("too_new_architectures"), "sm_75");
}

}  // namespace
}  // namespace warpfuzz
