// What a command has found reaches the user, or else the command says that it did not.
#include <nlohmann/json.hpp>

#include "exit_status/fixture.hpp"

namespace warpfuzz {
namespace {

using LostFindings = ExitStatus;

TEST_F(LostFindings, ABugIsFixedOnlyIfItsKernelRanAgain) {
  add_regression_test();
  const std::string signature = run("replay corpus").only_finding().at("signature");
  run("replay corpus", "EDIT='no launch'");
  EXPECT_EQ(run("report").summary.at("fixed_signatures"), "");
  EXPECT_EQ(run("replay corpus", "EDIT=fixed").status, 0);
  EXPECT_EQ(run("report").summary.at("fixed_signatures"), signature);
}

TEST_F(LostFindings, AClosedPipeStillLeavesTheJson) {
  const Result result = run_script(R"(mkfifo pipe; exec 3<>pipe 4>pipe 3<&-
                                      exec "$0" check near.infinity+finite --json result.json >&4 2>&4)");
  EXPECT_EQ(result.status, 2);
  EXPECT_EQ(result.findings.size(), 1);
}

TEST_F(LostFindings, AHangUpStillLeavesTheJson) {
  const pid_t campaign = start("fuzz near.infinity+finite --jobs 1", "--default-signal=HUP");
  EXPECT_TRUE(eventually([&] { return has_printed("stdout", "replay"); }));
  kill(-campaign, SIGHUP);
  const Result result = finish(campaign);
  EXPECT_EQ(result.only_finding().at("kind"), "wrong-result");
  EXPECT_EQ(result.summary.at("interrupted"), "true");
}

TEST_F(LostFindings, AFolderThatVanishesIsWrittenAgain) {
  const Result result = fuzz_until("near.infinity+finite", [&] {
    if (!has_printed("stdout", "replay")) return false;
    if (!std::filesystem::exists(folder / "gone"))
      std::filesystem::rename(folder / "warpfuzz-out", folder / "gone");
    return true;
  });
  EXPECT_EQ(run("report").findings.size(), 1);
  EXPECT_EQ(run_shell(result.only_finding().at("replay")).status, 1);
}

TEST_F(LostFindings, OutputThatCannotBeWrittenIsNoPass) {
  write_file_atomically(folder / "file", "");
  EXPECT_EQ(run_script(R"("$0" check sound --cases 1)").status, 0);
  for (const std::string ending : {">/dev/full", "--json /dev/full", "--junit /dev/full"})
    EXPECT_THAT(complaint(run_script(R"("$0" check sound --cases 1 )" + ending)), HasSubstr("writ"))
        << ending;
  EXPECT_THAT(complaint(run("check sound --cases 1 --out file/out")), HasSubstr("cannot create the folder"));
  EXPECT_THAT(complaint(run_script(R"("$0" report >/dev/full)")), HasSubstr("cannot write"));
}

TEST_F(LostFindings, AReportWithADamagedRecordIsNoPass) {
  run("fuzz near.infinity+finite --jobs 1 --stop-at-first");
  for (const auto& record : std::filesystem::directory_iterator(folder / "warpfuzz-out/records/findings"))
    std::filesystem::resize_file(record, 100);
  for (const char* command : {"report", "status"})
    EXPECT_THAT(complaint(run(command)), HasSubstr("records/findings/"));
  EXPECT_THAT(run("report --format junit").out, HasSubstr(R"(errors="1")"));
  EXPECT_THAT(run("report --format sarif").out, HasSubstr(R"("executionSuccessful": false)"));
}

TEST_F(LostFindings, AReportTellsOfWorkThatTheLastRunLeftUnchecked) {
  EXPECT_EQ(run("check sound --cases 0").status, 2);
  for (const std::string format : {"markdown", "html", "json", "sarif", "junit"})
    EXPECT_THAT(run("report --format " + format).out, HasSubstr("no case was run")) << format;
  EXPECT_EQ(run("check sound --cases 1").status, 0);
  EXPECT_EQ(run("report").summary.at("errors"), "");
}

TEST_F(LostFindings, EverySarifResultHasAPhysicalLocation) {
  run("check after.fault+abort");
  run("run -- sh -c 'kill -SEGV $$'");
  const nlohmann::json results =
      nlohmann::json::parse(run("report --format sarif").out)["runs"][0]["results"];
  EXPECT_EQ(results.size(), 2);
  for (const nlohmann::json& result : results) {
    const nlohmann::json& place = result.at("locations").at(0).at("physicalLocation");
    EXPECT_NE(place.at("artifactLocation").at("uri"), "");
    EXPECT_GE(place.at("region").at("startLine"), 1);
  }
}

}  // namespace
}  // namespace warpfuzz
