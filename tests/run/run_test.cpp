#include <csignal>

#include "run/run_command.hpp"
#include "support/files.hpp"

namespace warpfuzz {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;

TEST_F(RunCommand, PassesACorrectProgramThatLinksAClosedLibraryAndHasAnRpath) {
  const Result result = check_mode("correct");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.out, "");
  EXPECT_THAT(result.err, HasSubstr("no findings: 1 launch in 1 process"));
}

TEST_F(RunCommand, LeavesRecordsForAReportUntilTheSameCommandPasses) {
  const std::string script = R"sh(exec "$0" "$(cat mode)")sh";
  write_file_atomically(folder / "mode", "overrun");
  const Fields found = check_script(script).only_finding();
  const Result reported = run("report --format lcov");
  EXPECT_THAT(reported.out, testing::ContainsRegex("DA:" + found.at("line") + ",1\n"));
  EXPECT_EQ(reported.findings.at(0).at("replay"), found.at("replay"));
  write_file_atomically(folder / "mode", "correct");
  EXPECT_EQ(check_script(script).status, 0);
  EXPECT_EQ(run("report").summary.at("fixed_signatures"), found.at("signature"));
}

#if defined(__x86_64__)
TEST_F(RunCommand, ProvesThatAHostLaunchesForEver) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "AddressSanitizer holds freed memory back, so the host's state never comes round";
#endif
  const Fields found = check_mode("livelock", "--time 60s").only_finding();
  EXPECT_EQ(found.at("kind"), "hang");
  EXPECT_THAT(found.at("message"), HasSubstr("the host launches kernels::fill_values for ever"));
}

TEST_F(RunCommand, ACallThroughNullHasAStack) {
  EXPECT_THAT(check_mode("null-call").err, HasSubstr("modes.cpp:"));
}
#endif

TEST_F(RunCommand, AHostThatCountsOrWatchesTheClockMayRepeatALaunch) {
  EXPECT_EQ(check_mode("countdown").status, 0);
  EXPECT_EQ(check_mode("deadline").status, 0);
}

TEST_F(RunCommand, UnsetOutputIsAFindingIfTheProgramFailsOrWithStrict) {
  EXPECT_THAT(check_mode("unset-and-pass").err,
              HasSubstr("no findings, 1 let through as unset-bytes-copied-out"));
  EXPECT_EQ(check_mode("unset-and-fail").only_finding().at("kind"), "uninitialized-read");
  EXPECT_EQ(check_mode("unset-and-pass", "--strict").only_finding().at("kind"), "uninitialized-read");
}

TEST_F(RunCommand, ShowsTheArgumentsOfTheLaunch) {
  EXPECT_THAT(check_mode("overrun").err,
              HasSubstr("arguments 1: the 32-byte allocation from cudaMalloc\n            2: 9\n"));
}

TEST_F(RunCommand, PassesOnTheProgramsStatus) { EXPECT_EQ(check_mode("fail").status, 7); }

TEST_F(RunCommand, DeviceOutputComesWhereAGpuPutsIt) {
  EXPECT_EQ(check_mode("print").out, "launched\nvalue 1\nsynchronised\n");
}

TEST_F(RunCommand, AFindingNamesTheKernelsLineAndTheAllocation) {
  const Result result = check_mode("overrun", "--seed 5");
  EXPECT_EQ(result.only_finding()["kind"], "out-of-bounds");
  EXPECT_THAT(result.only_finding()["file"], EndsWith("kernels.cu"));
  EXPECT_THAT(result.err, AllOf(HasSubstr("modes.cpp"), HasSubstr("run --seed 5 -- ")));
  EXPECT_EQ(result.out, "");
}

TEST_F(RunCommand, FindingsCanBeDisabledOrSuppressed) {
  EXPECT_EQ(check_mode("refill").only_finding()["kind"], "stream-race");
  EXPECT_EQ(check_mode("refill", "--disable stream-race").status, 0);
  write_file_atomically(folder / "known", "kind=stream-race file=modes.cpp\n");
  const Result result = check_mode("refill", "--suppressions known");
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.count("suppressed"), 1U);
}

TEST_F(RunCommand, FilesMayUsePinnedBytesBesideAPendingDownloadButNotItsOwn) {
  const Result beside = check_mode("files-beside");
  EXPECT_EQ(beside.status, 0) << beside.err;
  const Result within = check_mode("files-within");
  ASSERT_FALSE(within.findings.empty()) << within.err;
  EXPECT_EQ(within.findings[0].at("kind"), "stream-race");
  EXPECT_THAT(within.findings[0].at("file"), EndsWith("modes.cpp"));
}

TEST_F(RunCommand, TheDeviceModelDecides) {
  EXPECT_EQ(check_mode("managed").status, 0);
  EXPECT_EQ(check_mode("managed", "--device maxwell").only_finding()["kind"], "managed-access");
  EXPECT_EQ(check_mode("driver", "--device t4").out, "Tesla T4, 40\n");
}

TEST_F(RunCommand, LeaksAreOptInAndExitHandlersMayStillFree) {
  EXPECT_EQ(check_mode("leak").status, 0);
  EXPECT_EQ(check_mode("leak", "--enable leak").only_finding()["kind"], "leak");
  EXPECT_EQ(check_mode("free-late", "--enable leak").status, 0);
}

TEST_F(RunCommand, ACrashIsAFindingUnlessTheDeviceCausedIt) {
  Fields crash = check_mode("segfault").only_finding();
  EXPECT_EQ(crash["kind"], "crash");
  EXPECT_THAT(crash["signature"], HasSubstr("read_device_memory_on_the_host"));
  EXPECT_EQ(check_mode("abort-on-error").only_finding()["kind"], "out-of-bounds");
}

TEST_F(RunCommand, ACrashHasItsLineThoughTheProgramsSignalStackIsSmall) {
  EXPECT_THAT(check_mode("small-signal-stack").only_finding()["signature"],
              HasSubstr("read_device_memory_on_the_host"));
}

TEST_F(RunCommand, AChildsCrashCountsWhateverTheProgramsStatus) {
  EXPECT_EQ(check_script(R"("$0" segfault; exit 3)").only_finding()["kind"], "crash");
  EXPECT_EQ(check_script(R"("$0" segfault; exit 0)").only_finding()["kind"], "crash");
}

TEST_F(RunCommand, MergesTheFindingsOfChildProcesses) {
  const Result result = check_script(R"("$0" overrun & "$0" overrun & "$0" refill; "$0" correct; wait)");
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.findings.size(), 2U) << result.err;
  EXPECT_EQ(result.count("processes"), 4U);
  EXPECT_EQ(result.count("launches"), 4U);
}

TEST_F(RunCommand, WaitsForAChildThatOutlivesTheProgram) {
  EXPECT_EQ(check_mode("outlive").only_finding()["kind"], "out-of-bounds");
}

TEST_F(RunCommand, FollowsALibraryThatIsLoadedTwice) {
  const std::string host = built("run_plugin_host") + " " + built("librun_plugin.so");
  const Result result = check(host + " correct");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.count("launches"), 2U);
  EXPECT_EQ(check(host + " overrun").only_finding()["kind"], "out-of-bounds");
}

TEST_F(RunCommand, EachRuntimeHasItsOwnAbiThoughNeitherIsInstalled) {
  EXPECT_EQ(check_mode("abi").out, "132 232448 0 -1\n132 232448 0 -1\n");
}

TEST_F(RunCommand, SaysWhatItCannotRun) {
  EXPECT_THAT(
      refusal(check(built("run_without_ptx") + " correct")),
      AllOf(HasSubstr("no PTX"),
            HasSubstr(
                "export NVCC_APPEND_FLAGS=\"$NVCC_APPEND_FLAGS -gencode arch=compute_80,code=compute_80")));
  EXPECT_THAT(refusal(check_mode("cublas")), HasSubstr("cublasCreate_v2 in libcublas"));
  EXPECT_THAT(refusal(check_mode("texture")),
              AllOf(HasSubstr("cudaFreeMipmappedArray"), HasSubstr("modes.cpp:")));
  EXPECT_THAT(refusal(check_mode("driver-launch")), HasSubstr("cuLaunchGrid"));
  EXPECT_THAT(refusal(check_mode("long", "--instruction-budget 1000")),
              HasSubstr("raise --instruction-budget"));
  EXPECT_THAT(refusal(check_mode("large", "--memory-cap 32M")), HasSubstr("raise --memory-cap"));
  EXPECT_THAT(refusal(check("true")), HasSubstr("no call of the CUDA runtime"));
  EXPECT_THAT(refusal(check("./missing")), HasSubstr("cannot run ./missing: No such file"));
}

TEST_F(RunCommand, AScriptCannotHideARefusal) {
  EXPECT_THAT(refusal(check_script(R"("$0" cublas; "$0" correct)")), HasSubstr("not fully checked"));
}

TEST_F(RunCommand, StoppingItKeepsTheFindingsSoFar) {
  const pid_t process = start("run --json result.json -- " + built("run_shared") + " wait");
  EXPECT_TRUE(eventually([&] {
    return std::filesystem::exists(folder / "stderr") &&
           read_file(folder / "stderr").find("out-of-bounds") != std::string::npos;
  }));
  kill(process, SIGTERM);
  const Result result = finish(process);
  EXPECT_EQ(result.status, 2);
  EXPECT_EQ(result.findings.size(), 1U);
  EXPECT_THAT(result.err, HasSubstr("interrupted"));
}

}  // namespace
}  // namespace warpfuzz
