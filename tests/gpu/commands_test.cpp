#include <set>

#include "cli/program.hpp"
#include "gpu/cards.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

constexpr const char* kSlowKernel = "EMULATED_GPU_STALLS=store_later";

std::string built(const std::string& path) { return shell_quote((build_folder() / path).string()); }

class Commands : public Program {
 protected:
  Result on_emulator(const std::string& arguments) {
    return run_shell(built("tests/gpu/gpu_samples") + " " + arguments);
  }

  /// `environment` is such as "NAME=value". `run` is the main program's, since that has its libraries beside
  /// it.
  Result with(Driver driver, const std::string& arguments, std::string environment = "") {
    if (driver == Driver::StandIn)
      environment += " LD_LIBRARY_PATH=" + shell_quote(stand_in_folder().string()) + ":\"$LD_LIBRARY_PATH\"";
    const std::string program = built(arguments.starts_with("run ") ? "warpfuzz" : "tests/gpu/gpu_samples");
    return run_shell(environment + " " + program + " " + arguments);
  }
  Result on_stand_in(const std::string& arguments, const std::string& environment = "") {
    return with(Driver::StandIn, arguments + " --backend gpu", environment);
  }
  std::vector<std::string> cards_opened() const {
    const std::string log = read_file(folder / "opened");
    const std::vector<std::string_view> lines = split_lines(trim(log));
    return {lines.begin(), lines.end()};
  }
};

class OnGpu : public Commands, public ::testing::WithParamInterface<Driver> {
 protected:
  void SetUp() override {
    if (const std::string reason = why_unavailable(GetParam()); !reason.empty()) GTEST_SKIP() << reason;
  }

  Result gpu(const std::string& arguments) {
    return with(GetParam(), arguments + " --backend gpu --no-managed-memory", variables);
  }
  /// Each fault costs a worker, so nothing is shrunk.
  Fields finding_of(const std::string& target, const std::string& options = "") {
    return gpu("check --seed 1 --cases 20 --shrink-time 0 " + target + " " + options).only_finding();
  }

  std::string variables;
};

#define EXPECT_CLEAN(result) EXPECT_EQ((result).status, 0) << (result).out << (result).err

TEST_P(OnGpu, CorrectTargetsPass) {
  const Result result = gpu("check good special.poison --cases 8 --seed 1");
  EXPECT_CLEAN(result);
  EXPECT_EQ(result.count("skipped"), 0U);
  EXPECT_NE(result.summary.at("gpu"), "");
}

TEST_P(OnGpu, CorrectTargetsPassWithCounters) {
  // Each target's worker makes a context, which takes over a second on a card that other tests share.
  const std::string time = GetParam() == Driver::Hardware ? "12s" : "2s";
  const Result result =
      gpu("fuzz good.linked good.reset good.streams good.variables --seed 1 --time " + time);
  EXPECT_CLEAN(result);
}

TEST_P(OnGpu, CorrectTargetsPassAsShipped) {
  // What nvcc has linked holds no PTX, which the stand-in needs.
  const std::string linked = GetParam() == Driver::Hardware ? " good.linked" : "";
  const Result result = gpu("check good.add_one good.variables --machine-code --cases 3" + linked);
  EXPECT_CLEAN(result);
}

TEST_P(OnGpu, ReplayShowsPrintfAndTheDeviceTime) {
  write_file_atomically(folder / "print.case", "warpfuzz case 1\ntarget good.print\nchoices {\n}\n");
  const Result result = gpu("replay print.case");
  EXPECT_CLEAN(result);
  EXPECT_THAT(result.err, HasSubstr("the kernel says 42"));
  EXPECT_THAT(result.out, HasSubstr("passed print.case: kernels "));
  EXPECT_GT(std::stod(result.summary.at("kernel_seconds")), 0);
}

TEST_P(OnGpu, AFaultGetsItsSourceLineFromTheEmulator) {
  const Fields finding = finding_of("bad.read_past_end");
  EXPECT_EQ(finding.at("signature"), "illegal-address|samples::add_one_kernel");
  EXPECT_THAT(finding.at("on_emulator"), StartsWith("out-of-bounds: 4-byte read at offset 16"));
  EXPECT_THAT(finding.at("file"), HasSubstr("sample_kernels.cu"));
  EXPECT_NE(finding.at("line"), "0");
  EXPECT_THAT(finding.at("replay"), HasSubstr("--backend gpu"));
  EXPECT_FALSE(finding.contains("flaky"));
  EXPECT_THAT(read_file(folder / finding.at("case")),
              HasSubstr("signature " + finding.at("signature") + "\n"));
  EXPECT_EQ(gpu("replay " + finding.at("case")).only_finding().at("signature"), finding.at("signature"));
}

TEST_P(OnGpu, CudasOwnAlignmentLeavesSlackThatReadsPass) {
  write_file_atomically(folder / "read.case", "warpfuzz case 1\ntarget bad.read_past_end\nchoices {\n}\n");
  EXPECT_EQ(gpu("replay read.case").status, 1);
  EXPECT_EQ(gpu("replay read.case --alignment 256").status, 0);
}

TEST_P(OnGpu, CasesGuardEitherEndByTurns) {
  const Fields finding = finding_of("bad.read_before_start");
  EXPECT_EQ(finding.at("kind"), "illegal-address");
  EXPECT_EQ(std::stoull(finding.at("schedule")) % 2, 1U);
}

TEST_P(OnGpu, AWrappedIndexLandsInNoOtherAllocation) {
  EXPECT_EQ(finding_of("bad.wrapped_index").at("kind"), "illegal-address");
}

TEST_P(OnGpu, CanariesCatchAWriteInTheSlack) {
  const Fields finding = finding_of("bad.write_in_slack");
  EXPECT_EQ(finding.at("signature"), "out-of-bounds|samples::store_kernel|out");
  EXPECT_THAT(finding.at("message"), HasSubstr("offset 12 of the 12-byte allocation 'out'"));
}

TEST_P(OnGpu, AllocationsBeyondTheMappingsStillHaveCanaries) {
  const Result result = gpu("check special.many_allocations --cases 1 --shrink-time 0");
  EXPECT_THAT(result.only_finding().at("message"), HasSubstr("offset 4 of the 4-byte allocation"));
}

TEST_P(OnGpu, FreedMemoryStaysInQuarantine) {
  EXPECT_EQ(finding_of("bad.write_after_free").at("kind"), "use-after-free");
  const Fields read = finding_of("bad.read_after_free");
  EXPECT_EQ(read.at("kind"), "illegal-address");
  EXPECT_THAT(read.at("on_emulator"), StartsWith("use-after-free"));
}

TEST_P(OnGpu, PoisonSpoilsAResultThatReadsFreshMemory) {
  const Fields finding = finding_of("bad.unwritten_input");
  EXPECT_EQ(finding.at("kind"), "wrong-result");
  EXPECT_THAT(finding.at("on_emulator"), StartsWith("uninitialized-read"));
}

TEST_P(OnGpu, AFaultIsBlamedOnTheKernelThatWasRunning) {
  EXPECT_EQ(finding_of("bad.second_of_three").at("signature"), "device-assert|samples::assert_kernel");
  EXPECT_EQ(finding_of("bad.misaligned").at("signature"), "misaligned|samples::store_kernel");
}

TEST_P(OnGpu, AMissingWaitShowsAsAWrongResult) {
  const Fields finding = finding_of("bad.unordered_streams");
  EXPECT_EQ(finding.at("kind"), "wrong-result");
  EXPECT_THAT(finding.at("on_emulator"), StartsWith("stream-race"));
}

TEST_P(OnGpu, TheWatchdogRecordsTheCaseAndTheKernel) {
  variables = kSlowKernel;
  const Fields finding = finding_of("bad.slow", "--kernel-timeout 200ms");
  EXPECT_EQ(finding.at("signature"), "hang|samples::store_later_kernel");
  const Result withheld = gpu("replay " + finding.at("case"));
  EXPECT_EQ(withheld.status, 2);
  EXPECT_EQ(withheld.summary.at("withheld_cases"), finding.at("case"));
  EXPECT_EQ(withheld.count("launches"), 0U);
  const Result allowed = gpu("replay --allow-hangs --kernel-timeout 200ms " + finding.at("case"));
  EXPECT_EQ(allowed.only_finding().at("kind"), "hang");
}

TEST_P(OnGpu, AnEmulatorFindingIsConfirmedOrNotReproduced) {
  const std::string before = on_emulator("check bad.read_before_start").only_finding().at("case");
  const std::string past = on_emulator("check bad.read_past_end").only_finding().at("case");
  const Result result = gpu("replay --alignment 256 " + before + " " + past);
  EXPECT_EQ(result.summary.at("confirmed_cases"), before);
  EXPECT_EQ(result.summary.at("not_reproduced_cases"), past);
  EXPECT_THAT(result.out, HasSubstr("not reproduced " + past));
  std::map<std::string, std::string> marks;
  for (Fields& finding : run_shell("sh -c " + shell_quote(built("tests/gpu/gpu_samples") +
                                                          " report --format json -o result.json"))
                             .findings)
    if (!finding.contains("gpu")) marks[finding.at("target")] = finding["on_gpu"];
  EXPECT_THAT(marks["bad.read_before_start"], StartsWith("confirmed on " + result.summary.at("gpu")));
  EXPECT_EQ(marks["bad.read_past_end"], "not reproduced on " + result.summary.at("gpu"));
}

TEST_P(OnGpu, CountersGuideTheFuzzerThroughSixBranches) {
  const Result result = gpu("fuzz special.lock --seed 1 --time 60s --stop-at-first");
  EXPECT_EQ(result.only_finding().at("on_emulator"), "the same finding");
  // Blind draws would need millions.
  EXPECT_LT(result.count("cases"), 100'000U);
}

TEST_P(OnGpu, ManagedMemoryCanBeRefused) {
  const Result result = gpu("check special.managed");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("cudaMallocManaged, which --no-managed-memory rules out"));
}

TEST_P(OnGpu, LargeCasesAreScaledToTheCard) {
  EXPECT_EQ(gpu("check special.large --cases 3").status, 0);
  const Fields finding = finding_of("special.large", "--size large");
  EXPECT_THAT(read_file(folder / finding.at("case")), HasSubstr("large MiB = "));
  EXPECT_EQ(finding.at("on_emulator"), "the case is too large for it");
  EXPECT_EQ(gpu("replay " + finding.at("case")).status, 1);
}

TEST_P(OnGpu, DoctorRunsAKernel) {
  const Result result = with(GetParam(), "doctor --backend gpu");
  EXPECT_CLEAN(result);
  EXPECT_EQ(result.summary.at("gpu_ready"), "true");
  EXPECT_THAT(result.summary.at("gpus"), HasSubstr("\"free_bytes\""));
}

TEST_P(OnGpu, RunChecksAnyProgram) {
  const std::string program =
      " --backend gpu --no-managed-memory --json result.json -- " + built("tests/gpu/gpu_program");
  const Result clean = with(GetParam(), "run" + program + " 0");
  EXPECT_CLEAN(clean);
  EXPECT_THAT(clean.out, HasSubstr(clean.summary.at("gpu") + " computed 2"));
  EXPECT_EQ(with(GetParam(), "run" + program + " 1").only_finding().at("kind"), "out-of-bounds");
  EXPECT_EQ(with(GetParam(), "run" + program + " 64").only_finding().at("kind"), "illegal-address");
}

WARPFUZZ_ON_BOTH_DRIVERS(OnGpu);

class OnHardware : public OnGpu {};

TEST_P(OnHardware, StreamsOverlap) {
  const Result result = gpu("check special.overlap --cases 5");
  EXPECT_CLEAN(result);
}

INSTANTIATE_TEST_SUITE_P(Hardware, OnHardware, ::testing::Values(Driver::Hardware));

TEST_F(Commands, WithoutAGpuEveryCommandSaysWhy) {
  write_file_atomically(folder / "a.case", "warpfuzz case 1\ntarget good.print\nchoices {\n}\n");
  for (const char* command : {"check", "fuzz", "replay a.case", "minimize a.case", "run true"}) {
    const Result result = on_stand_in(command, "EMULATED_GPUS=0");
    EXPECT_EQ(result.status, 2) << command;
    EXPECT_THAT(result.err, HasSubstr("sees no GPU")) << command;
    EXPECT_EQ(result.out, "") << command;
  }
  const Result doctor = with(Driver::StandIn, "doctor", "EMULATED_GPUS=0");
  EXPECT_EQ(doctor.status, 0);
  EXPECT_THAT(doctor.summary.at("gpu_problem"), HasSubstr("sees no GPU"));
  EXPECT_EQ(on_stand_in("doctor", "EMULATED_GPUS=0").status, 2);
}

TEST_F(Commands, OptionsThatDoNotGoTogetherAreRefused) {
  EXPECT_THAT(on_emulator("check --machine-code").err, HasSubstr("--machine-code needs --backend gpu"));
  EXPECT_THAT(on_stand_in("check --device v100").err, HasSubstr("--device chooses a model for the emulator"));
  EXPECT_THAT(on_stand_in("check --alignment 24").err, HasSubstr("a power of two"));
}

TEST_F(Commands, TheSampleTargetsThatAreCorrectPassOnTheEmulatorToo) {
  const Result result = on_emulator("check good --cases 2");
  EXPECT_CLEAN(result);
}

TEST_F(Commands, ManagedMemoryWorksUnlessRefused) {
  const Result result = on_stand_in("check special.managed --cases 3");
  EXPECT_CLEAN(result);
}

TEST_F(Commands, OutOfMemoryIsNoFinding) {
  const Result result = on_stand_in("check special.out_of_memory --cases 10 --seed 1");
  EXPECT_CLEAN(result);
  EXPECT_GT(result.count("skipped"), 0U);
}

TEST_F(Commands, JobsSpreadOverTheGpus) {
  const Result result = on_stand_in("fuzz good.add_one --time 1s", "EMULATED_GPUS=3 EMULATED_GPU_LOG=opened");
  EXPECT_THAT(result.out, HasSubstr("in 3 jobs"));
  const std::vector<std::string> opened = cards_opened();
  EXPECT_EQ(std::set(opened.begin(), opened.end()), (std::set<std::string>{"0", "1", "2"}));
}

TEST_F(Commands, AHangIsNotSentToTheGpuAgain) {
  on_stand_in("check bad.slow --kernel-timeout 100ms", std::string(kSlowKernel) + " EMULATED_GPU_LOG=opened")
      .only_finding();
  EXPECT_EQ(cards_opened().size(), 1U);
  const Result resumed = on_stand_in("fuzz bad.slow --time 1ms --corpus warpfuzz-out/findings");
  EXPECT_THAT(resumed.summary.at("withheld_cases"), HasSubstr("findings/bad.slow/hang-"));
  EXPECT_THAT(resumed.err, HasSubstr("skipping warpfuzz-out/findings/bad.slow/hang-"));
}

TEST_F(Commands, ATargetThatMayHangIsLeftOutUnlessAskedFor) {
  const Result result = on_stand_in("check special.said_to_hang good.print --cases 1");
  EXPECT_THAT(result.err, HasSubstr("leaving out special.said_to_hang"));
  EXPECT_THAT(result.out, Not(HasSubstr("said_to_hang")));
  write_file_atomically(folder / "a.case", "warpfuzz case 1\ntarget special.said_to_hang\nchoices {\n}\n");
  EXPECT_EQ(on_stand_in("replay a.case").status, 2);
  EXPECT_EQ(on_stand_in("replay a.case --allow-hangs").status, 0);
}

TEST_F(Commands, FuzzingGoesOnAfterAFaultAndMinimizeShrinksIt) {
  uint64_t occurrences = 0;
  // A slow machine needs more time to get as far.
  for (int seconds = 1; seconds <= 64 && occurrences < 2; seconds *= 4) {
    const Result fuzzed = on_stand_in(
        "fuzz bad.read_before_start --seed 1 --no-corpus --shrink-time 0 --time " + std::to_string(seconds));
    occurrences = std::stoull(fuzzed.only_finding().at("occurrences"));
  }
  EXPECT_GT(occurrences, 1U);
  write_file_atomically(folder / "big.case",
                        "warpfuzz case 1\ntarget bad.read_past_end\nchoices {\nfours = 77\n}\n");
  EXPECT_EQ(on_stand_in("minimize big.case --attempts 2").only_finding().at("input"), "fours = 1");
}

}  // namespace
}  // namespace warpfuzz::testing
