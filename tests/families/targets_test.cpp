#include <gmock/gmock.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <sstream>

#include "device/control.hpp"
#include "properties/shared.hpp"
#include "reports/scratch_folder.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

// The built-in targets, through the command line.
namespace families {
namespace {

using Json = nlohmann::json;
using Strings = std::vector<std::string>;
using warpfuzz::read_file;
using warpfuzz::shell_quote;

struct Outcome {
  int status;
  std::string printed;
  Json findings;
  Json summary;
};

class Targets : public testing::Test {
 protected:
  Outcome execute(const Strings& arguments) const {
    const std::string command = shell_quote(WARPFUZZ_BINARY) + " " + warpfuzz::shell_command(arguments) +
                                " >" + shell_quote(scratch_ / "printed") + " 2>&1";
    // NOLINTNEXTLINE(bugprone-command-processor): every word is quoted.
    const int status = std::system(command.c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(scratch_ / "printed")};
  }

  Outcome search(Strings arguments) const {
    std::filesystem::remove(scratch_ / "json");
    arguments.insert(arguments.end(), {"--out", scratch_ / "out", "--json", scratch_ / "json"});
    Outcome outcome = execute(arguments);
    EXPECT_NE(outcome.status, 2) << outcome.printed;
    outcome.summary = Json::parse(read_file(scratch_ / "json"));
    outcome.findings = outcome.summary.at("findings");
    return outcome;
  }

  Strings list(const Strings& arguments) const {
    std::istringstream printed(execute(arguments).printed);
    Strings names;
    for (std::string name; std::getline(printed, name);) names.push_back(name);
    return names;
  }

 private:
  warpfuzz::ScratchFolder scratch_;
};

struct Defect {
  std::string target;
  Strings kinds;
  bool needs_fuzzing = false;  ///< It lies behind a size that few random cases have.
};

std::ostream& operator<<(std::ostream& out, const Defect& defect) { return out << defect.target; }

std::vector<Defect> planted_defects() {
  return {
      {"dense.add_row_sum+index32", {"out-of-bounds", "index-overflow"}},
      {"dense.add_row_sum+tail-read", {"out-of-bounds"}},
      {"dense.product+early-release", {"data-race"}},
      {"dense.product+staging-reuse", {"data-race"}},
      {"bignum.add+dropped-carry", {"wrong-result"}},
      {"bignum.mod_exp_sliding+full-warp-mask", {"hang", "sync-misuse"}},
      {"bignum.paillier_decrypt+digit-zero-test", {"wrong-result", "sync-misuse", "hang"}},
      {"sparse.spgemm+constant-index", {"wrong-result", "out-of-bounds"}},
      {"sparse.spgemm+restrict-slot", {"out-of-bounds"}},
      {"sparse.spgemm+unpublished-pointer", {"data-race", "uninitialized-read"}},
      {"sparse.spgemm+empty-row", {"out-of-bounds"}},
      {"sparse.spgemm_at_scale+dirty-table", {"uninitialized-read"}, true},
      {"sparse.spmv_at_scale+early-total", {"data-race"}, true},
      {"tfhe.circuit+managed-touch", {"managed-access"}},
      {"tfhe.gates+ntt-barrier", {"data-race"}},
      {"plot.line_points+early-refill", {"stream-race"}},
  };
}

class Planted : public Targets, public testing::WithParamInterface<Defect> {
 protected:
  /// The first finding is the cause; what follows from it may be of any kind.
  void expect_found_and_replayed(const Outcome& outcome) const {
    ASSERT_EQ(outcome.status, 1) << outcome.printed;
    const Json& finding = outcome.findings.at(0);
    EXPECT_THAT(GetParam().kinds, testing::Contains(finding.at("kind").get<std::string>()))
        << outcome.printed;
    EXPECT_EQ(finding.at("target"), GetParam().target);

    for (int repeat = 0; repeat < 2; ++repeat) {
      const Outcome replay = search({"replay", finding.at("case")});
      ASSERT_EQ(replay.status, 1) << replay.printed;
      for (const char* field : {"signature", "message", "sites", "expected", "actual"}) {
        EXPECT_EQ(replay.findings.at(0).value(field, Json()), finding.value(field, Json())) << field;
      }
    }
  }
};

class Shallow : public Planted {};

TEST_P(Shallow, CheckFindsIt) {
  expect_found_and_replayed(search({"check", GetParam().target, "--no-corpus", "--seed", "1"}));
}

TEST_P(Planted, FuzzFindsIt) {
  expect_found_and_replayed(
      search({"fuzz", GetParam().target, "--no-corpus", "--seed", "1", "--jobs", "1", "--time", "300s",
              "--stop-at-first", "--shrink-time", GetParam().needs_fuzzing ? "1s" : "30s"}));
}

std::string name_of(const testing::TestParamInfo<Defect>& test) {
  std::string name = test.param.target.substr(test.param.target.find('+') + 1);
  std::replace(name.begin(), name.end(), '-', '_');
  return name;
}

std::vector<Defect> shallow_defects() {
  std::vector<Defect> defects = planted_defects();
  std::erase_if(defects, [](const Defect& defect) { return defect.needs_fuzzing; });
  return defects;
}

INSTANTIATE_TEST_SUITE_P(Defects, Planted, testing::ValuesIn(planted_defects()), name_of);
INSTANTIATE_TEST_SUITE_P(Defects, Shallow, testing::ValuesIn(shallow_defects()), name_of);

TEST_F(Targets, EveryPlantedDefectIsTested) {
  Strings tested;
  for (const Defect& defect : planted_defects()) tested.push_back(defect.target);
  Strings listed = list({"list", "--planted"});
  std::erase_if(listed, [](const std::string& name) { return name.find('+') == std::string::npos; });
  EXPECT_THAT(listed, testing::UnorderedElementsAreArray(tested));
}

TEST_F(Targets, CheckPassesOnTheCorrectOnesAndTheirCorpus) {
  const Outcome outcome = search({"check", "--seed", "1", "--cases", "100"});
  EXPECT_EQ(outcome.status, 0) << outcome.printed;
  EXPECT_EQ(outcome.findings, Json::array());
}

TEST_F(Targets, TheCorpusIsSmallAndReachesNearlyEveryKernelLine) {
  const std::filesystem::path corpus = WARPFUZZ_SOURCE_DIR "/corpus";
  const Strings names = list({"list"});
  ASSERT_FALSE(names.empty());
  uint64_t bytes = 0;
  for (const std::string& name : names) {
    ASSERT_TRUE(std::filesystem::is_directory(corpus / name) && !std::filesystem::is_empty(corpus / name))
        << name;
    for (const auto& file : std::filesystem::directory_iterator(corpus / name)) bytes += file.file_size();
  }
  EXPECT_LT(bytes, 2'000'000);
  const Outcome outcome = search({"replay", corpus});
  EXPECT_EQ(outcome.status, 0) << outcome.printed;
  EXPECT_GT(outcome.summary.at("lines_reached").get<double>(),
            0.95 * outcome.summary.at("lines").get<double>())
      << outcome.summary.at("unreached_lines");
}

TEST(TargetModels, ThoseThatClaimEveryModelHaveThemAll) {
  Strings models;
  for (const warpfuzz::DeviceModel& model : warpfuzz::device::device_models())
    models.emplace_back(model.name);
  EXPECT_EQ(properties::every_device_model(), models);
}

TEST_F(Targets, OnePageListsThemAll) {
  const std::string page = read_file(WARPFUZZ_SOURCE_DIR "/docs/targets.md");
  for (const std::string& name : list({"list"})) {
    const size_t dot = name.find('.');
    const size_t family = page.find("\n| [" + name.substr(0, dot) + "]");
    ASSERT_NE(family, std::string::npos) << name;
    EXPECT_THAT(page.substr(family, page.find("\n| [", family + 1) - family),
                testing::HasSubstr("`" + name.substr(dot + 1) + "`"));
  }
  for (const Defect& defect : planted_defects())
    EXPECT_THAT(page, testing::HasSubstr("| `" + defect.target + "`"));
}

}  // namespace
}  // namespace families
