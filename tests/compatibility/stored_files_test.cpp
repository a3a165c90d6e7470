// Files that version 1 of each format wrote must open whole for ever. Add samples; never change one.
#include <filesystem>
#include <nlohmann/json.hpp>

#include "cases/artefact.hpp"
#include "cases/case_file.hpp"
#include "cli/program.hpp"
#include "reports/output/json.hpp"
#include "support/files.hpp"

namespace warpfuzz {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using namespace std::string_literals;

constexpr std::string_view kOverrun =
    "out-of-bounds|pinned::double_all|if (threadIdx.x <= n) x[threadIdx.x] *= 2;";

/// Commands write under `--out`, so they work on a copy.
class StoredFiles : public Program {
 protected:
  StoredFiles() {
    std::filesystem::copy(SAMPLES "/version-1", folder.path(), std::filesystem::copy_options::recursive);
  }

  /// The description that the file holds as comments.
  std::string input_in(const std::string& name) const {
    std::vector<std::string> comments;
    const std::string text = read_file(folder / name);
    for (const std::string_view line : split_lines(text)) {
      if (line.starts_with("# ")) comments.emplace_back(line.substr(2));
    }
    return join(comments, "\n");
  }

  void raise_version(const std::string& name, const std::string& before_number) const {
    std::string text = read_file(folder / name);
    text.at(text.find(before_number + "1") + before_number.size()) = '2';
    write_file_atomically(folder / name, text);
  }
};

TEST_F(StoredFiles, CasesReplayToTheirInputsAndSignatures) {
  for (const std::string name : {"choices.case", "literals.case"}) {
    const Fields finding = run("replay " + name).only_finding();
    EXPECT_EQ(finding.at("input"), input_in(name));
    EXPECT_EQ(finding.at("signature"), load_case(folder / name).signature);
  }
}

TEST_F(StoredFiles, ArtefactsReplayToTheInputsOfTheirCases) {
  for (const std::string name : {"choices", "literals"})
    EXPECT_EQ(run("replay " + name + ".artefact").only_finding().at("input"), input_in(name + ".case"));
}

TEST(StoredScripts, DecodeByteForByte) {
  // The seed; then for each choice its type, depth, label, value, least and greatest value, and text.
  const std::string bytes =
      "\x07\x01\0\0\0\0\0\0"
      "\x00\x00\x01s\x00\x00\x00\x00"
      "\x02\x01\x01n\xd8\x04\xd0\x0f\x00\x00"
      "\x01\x01\x01y\x01\x00\x01\x00"
      "\x03\x00\x01m\x03\x00\x05\x03two"
      "\x04\x00\x01r\x09\x00\x00\x00"
      "\x05\x00\x01x\xff\xff\xff\xff\xff\xff\xff\xf7\x7f\x00\x00\x00"
      "\x06\x00\x01z\x00\x00\x00\x02\x00\xff"s;
  const Script script = decode_script(bytes);
  EXPECT_EQ(script.seed, 0x107);
  EXPECT_THAT(case_to_text({.choices = script.choices}),
              testing::EndsWith("choices {\n  s {\n    n = -300\n    y = true\n  }\n  m = 2  # two\n  r = "
                                "5\n  x = real 1.5\n  z = bytes 00 ff\n}\n"));
  EXPECT_TRUE(script.choices.at(1).min == -1000);
  EXPECT_EQ(encode_script(script), bytes);
  // Decoding stops at a choice that is cut short, of no type, or deeper than any open span.
  for (const std::string& rest : {"\x02\x00\x05n"s, "\x7f\0\0\0\0\0\0"s, "\x02\x01\0\0\0\0\0"s})
    EXPECT_EQ(encode_script(decode_script(bytes + rest)), bytes);
}

TEST(StoredScripts, WithoutAHeadingChooseTheSameTargetAndModel) {
  const std::vector<FamilyMember> family = {{"a", {"h100"}}, {"b", {"h100", "v100"}}, {"c", {"t4"}}};
  std::string chosen;
  for (uint64_t seed = 1; seed <= 6; ++seed) {
    const Artefact artefact = decode_artefact(encode_script({.seed = seed}), family);
    chosen += artefact.target + ":" + artefact.device + " ";
  }
  EXPECT_EQ(chosen, "b:h100 b:v100 c:t4 c:t4 a:h100 b:v100 ");
}

TEST_F(StoredFiles, ACampaignIsReportedWhole) {
  const Result report = run("report campaign");
  ASSERT_EQ(report.findings.size(), 1) << report.err;
  EXPECT_EQ(report.findings[0].at("signature"), kOverrun);
  EXPECT_EQ(report.summary.at("fixed_signatures"), "wrong-result|grid");
  EXPECT_EQ(report.summary.at("damaged_records"), "");
  EXPECT_EQ(report.count("runs"), 4);
  EXPECT_EQ(report.count("cases"), 66);
  EXPECT_EQ(report.count("lines_reached"), 6);
  EXPECT_THAT(report.out,
              AllOf(HasSubstr("x[threadIdx.x] *= 2;"), HasSubstr("n = 33"), HasSubstr("warpfuzz case 1")));
  EXPECT_THAT(run("status campaign").summary.at("campaigns"), HasSubstr(R"("state":"ended")"));
}

TEST_F(StoredFiles, ACampaignReplaysAndResumes) {
  const Result corpus = run("replay campaign/corpus");
  EXPECT_EQ(corpus.status, 0) << corpus.err;
  EXPECT_EQ(corpus.count("cases"), case_files_in(folder / "campaign/corpus").size());
  EXPECT_EQ(run("replay campaign/originals").only_finding().at("signature"), kOverrun);
  const Result resumed = run("fuzz pinned.kernel --out campaign --jobs 1 --stop-at-first");
  EXPECT_THAT(case_files_in(folder / "campaign/findings/pinned.kernel"),
              ElementsAre(folder / resumed.only_finding().at("case")));
  EXPECT_THAT(resumed.err, testing::Not(HasSubstr("warpfuzz: ")));
}

TEST_F(StoredFiles, BaselinesAndSuppressionsStillHideTheBug) {
  const std::string check = "check pinned.kernel --corpus campaign/findings --cases 0 ";
  EXPECT_EQ(run(check).status, 1);
  for (const char* option :
       {"--baseline results.json", "--baseline baseline.txt", "--suppressions suppressions.txt"})
    EXPECT_EQ(run(check + option).status, 0) << option;
}

TEST_F(StoredFiles, AFindingKeepsEveryField) {
  const std::string text = read_file(folder / "finding.json");
  EXPECT_EQ(nlohmann::json::parse(reported_finding_to_json(reported_finding_from_json(text))),
            nlohmann::json::parse(text));
}

TEST_F(StoredFiles, OfALaterVersionAreRefusedByName) {
  struct Later {
    std::string name;
    std::string before_number;
    std::string command;
  };
  const auto record_in = [&](const std::string& kind) {
    const std::string records = "campaign/records/" + kind + "/";
    return records + std::filesystem::directory_iterator(folder / records)->path().filename().string();
  };
  const std::vector<Later> files = {
      {"choices.case", "warpfuzz case ", "replay choices.case"},
      {"choices.artefact", "warpfuzz artefact ", "replay choices.artefact"},
      {"literals.artefact", "warpfuzz artefact ", "minimize --target pinned literals.artefact"},
      {"results.json", R"("version": )", "check --baseline results.json"},
      {"baseline.txt", "warpfuzz baseline ", "check --baseline baseline.txt"},
      {"suppressions.txt", "warpfuzz suppressions ", "check --suppressions suppressions.txt"},
      {record_in("findings"), R"("version":)", "report campaign"},
      {record_in("retrials"), R"("version":)", "status campaign"},
      {record_in("runs"), R"("version":)", "report campaign"}};
  for (const Later& file : files) {
    raise_version(file.name, file.before_number);
    const Result result = run(file.command);
    EXPECT_EQ(result.status, 2) << file.name;
    EXPECT_THAT(result.err, AllOf(HasSubstr(file.name), HasSubstr("has format version 2")));
  }
}

}  // namespace
}  // namespace warpfuzz
