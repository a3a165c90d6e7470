#include "cli/program.hpp"

namespace warpfuzz {
namespace {

using testing::HasSubstr;

class DriverUnderRun : public Program {
 protected:
  Result check(const std::string& arguments, const std::string& options = "",
               const std::string& environment = "") {
    return run_shell(environment + " " + shell_quote(WARPFUZZ_PROGRAM) + " run --json result.json " +
                     options + " -- " + shell_quote(DRIVER_PROGRAM) + " " + arguments);
  }

  void expect_verdicts(const std::string& way) {
    const Result correct = check(way + " 8");
    EXPECT_EQ(correct.status, 0) << way << correct.err;
    EXPECT_EQ(correct.count("launches"), 1U);
    EXPECT_EQ(check(way + " 9").only_finding().at("kind"), "out-of-bounds") << way;
  }
};

TEST_F(DriverUnderRun, IsReachedInEveryWay) {
  for (const char* way : {"linked", "dlsym", "runtime"}) expect_verdicts(way);
}

TEST_F(DriverUnderRun, KnowsThePtxOfNvrtcsCubins) {
#ifndef NVRTC_FILE
  GTEST_SKIP() << "the toolkit has no NVRTC";
#endif
  for (const char* way : {"nvrtc-linked", "nvrtc-dlsym"}) expect_verdicts(way);
}

TEST_F(DriverUnderRun, AFindingBlamesTheProgramsCall) {
  EXPECT_THAT(check("linked 0").only_finding().at("file"), testing::EndsWith("driver/program.cpp"));
}

TEST_F(DriverUnderRun, NeedsToBeInitialized) { EXPECT_EQ(check("uninitialized 8").status, 0); }

TEST_F(DriverUnderRun, RefusesMachineCodeAndUndocumentedTables) {
  for (const auto& [way, words] :
       {std::pair("plain-cubin", "-lineinfo"), std::pair("table", "cuGetExportTable")}) {
    const Result result = check(way + std::string(" 8"));
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr(words));
  }
}

TEST_F(DriverUnderRun, WorksOnTheGpuBackEnd) {
  const std::string environment = "LD_LIBRARY_PATH=" + shell_quote(EMULATED_DRIVER_FOLDER);
  const Result correct = check("dlsym 8", "--backend gpu", environment);
  EXPECT_EQ(correct.status, 0) << correct.err;
  EXPECT_EQ(check("linked 8", "--backend gpu --machine-code", environment).status, 0);
  EXPECT_EQ(check("linked 9", "--backend gpu", environment).only_finding().at("kind"), "out-of-bounds");
}

}  // namespace
}  // namespace warpfuzz
