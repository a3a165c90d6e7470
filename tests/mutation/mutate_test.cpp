#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/program.hpp"
#include "support/files.hpp"

namespace warpfuzz {
namespace {

using Json = nlohmann::json;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;
using testing::UnorderedElementsAre;

size_t line_of(const std::string& word) {
  const std::string source = read_file(KERNELS);
  return 1 + std::count(source.begin(),
                        source.begin() + static_cast<ptrdiff_t>(source.find("// " + word + "\n")), '\n');
}

class Mutate : public Program {
 protected:
  Result mutate(const std::string& arguments) { return run("mutate --seed 1 --cases 100 " + arguments); }

  /// Each is such as "barrier killed data-race".
  std::vector<std::string> mutants_at(const std::string& word) const {
    const Json json = Json::parse(read_file(folder / "result.json"));
    std::vector<std::string> mutants;
    for (const Json& result : json.at("results")) {
      const auto text = [&](const char* key) { return result.at(key).get<std::string>(); };
      if (result.at("line") == line_of(word))
        mutants.emplace_back(trim(fmt::format("{} {} {}", text("mutator"), text("status"), text("reason"))));
    }
    return mutants;
  }
};

TEST_F(Mutate, AStrongPropertyKillsEachKindOfMutant) {
  const Result result = mutate("scale.strong --fail-below 85");
  ASSERT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(mutants_at("ARITHMETIC"),
              testing::IsSupersetOf({"constant killed wrong-result", "operator killed wrong-result"}));
  EXPECT_THAT(mutants_at("BARRIER"), ElementsAre(StartsWith("barrier killed")));
  EXPECT_THAT(mutants_at("STORE"), Contains("store killed wrong-result"));
  EXPECT_THAT(mutants_at("ATOMIC"), Contains("atomicity killed data-race"));
  std::vector<std::string> guards = mutants_at("GUARD");
  std::ranges::move(mutants_at("ARITHMETIC"), std::back_inserter(guards));
  EXPECT_THAT(guards, Contains(StartsWith("boundary killed")));
  EXPECT_THAT(guards, Contains(StartsWith("condition killed")));
}

TEST_F(Mutate, WhatNoCaseReachesIsListedApartAndIsNotRun) {
  const Result result = mutate("scale.strong");
  EXPECT_THAT(mutants_at("RARE"),
              testing::IsSupersetOf({"operator unreached", "store unreached", "constant survived"}));
  EXPECT_THAT(result.out, HasSubstr(fmt::format("on these lines\n  {}: {}\n", KERNELS, line_of("RARE"))));
  EXPECT_THAT(result.out, HasSubstr("the constant 123456789 becomes 123456790"));
}

TEST_F(Mutate, APropertyThatComparesNothingScoresLower) {
  const double strong = std::stod(mutate("scale.strong").summary.at("score"));
  const Result weak = mutate("scale.weak --fail-below 85");
  EXPECT_EQ(weak.status, 1);
  EXPECT_LT(std::stod(weak.summary.at("score")), strong - 15);
  EXPECT_THAT(weak.out, HasSubstr("out[i] = tile[n - 1 - i];"));
  EXPECT_THAT(weak.out, HasSubstr("a store to global memory is dropped"));
  EXPECT_THAT(weak.out, HasSubstr("which is below 85%"));
}

TEST_F(Mutate, AnyTargetMayKillAMutantAndJobsChangeNothing) {
  const Result alone = mutate("scale.strong --jobs 1");
  const Result both = mutate("scale --jobs 2");
  EXPECT_EQ(both.count("killed"), alone.count("killed"));
  EXPECT_EQ(both.count("mutants"), alone.count("mutants"));
}

TEST_F(Mutate, TheCompilersOwnCodeIsLeftAlone) {
  ASSERT_EQ(mutate("other.library_code").status, 0);
  EXPECT_THAT(mutants_at("EXPONENTIAL"), Each(testing::AnyOf("store survived", "operator survived")));
  EXPECT_THAT(mutants_at("DIVISION"),
              UnorderedElementsAre("store survived", "operator survived", "constant survived"));
  EXPECT_THAT(mutants_at("WIDE"), UnorderedElementsAre("store survived", "operator survived"));
}

TEST_F(Mutate, AMutantThatRunsOnTimesOut) {
  ASSERT_EQ(mutate("other.loop").status, 0);
  EXPECT_THAT(mutants_at("LOOP"), Contains("operator timed-out hang"));
}

TEST_F(Mutate, AKernelThatRunsOncePerWorkerIsMutatedToo) {
  ASSERT_EQ(mutate("other.table --jobs 1").status, 0);
  const std::vector<std::string> mutants = mutants_at("SET-UP");
  EXPECT_THAT(mutants, Not(IsEmpty()));
  EXPECT_THAT(mutants, Each(EndsWith("killed wrong-result")));
}

TEST_F(Mutate, APropertyThatFailsAnywayHasNoScore) {
  const Result result = mutate("other.failing");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("it fails with no mutant, with out-of-bounds"));
  EXPECT_THAT(result.out, Not(HasSubstr("% of")));
}

TEST_F(Mutate, LinesAndDiffsLimitIt) {
  EXPECT_EQ(mutate(fmt::format("scale.strong --lines kernels.cu:{}", line_of("BARRIER"))).count("mutants"),
            1);
  const auto diff_at = [&](size_t line) {
    write_file_atomically(
        folder / "change.diff",
        fmt::format("--- a/mutation/kernels.cu\n+++ b/mutation/kernels.cu\n@@ -{0} +{0} @@\n-old\n+new\n",
                    line));
    return mutate("scale.strong --fail-below 90 --diff change.diff");
  };
  EXPECT_EQ(diff_at(line_of("BARRIER")).count("mutants"), 1);
  EXPECT_EQ(diff_at(1).status, 0);
  EXPECT_EQ(diff_at(line_of("IDLE")).status, 1);
  EXPECT_EQ(diff_at(line_of("TEMPLATE")).status, 1);
  const Result misspelt = mutate("scale.strong --lines kernels.cu --lines kernel.cu");
  EXPECT_EQ(misspelt.status, 2);
  EXPECT_THAT(misspelt.err, HasSubstr("names kernel.cu, in which"));
}

TEST_F(Mutate, ThePageAndTheElementsFileShowTheSurvivors) {
  const Result result = mutate("scale.weak");
  const Json elements = Json::parse(read_file(folder / "warpfuzz-out/mutation.json"));
  EXPECT_EQ(elements.at("schemaVersion"), "2");
  const Json& file = *elements.at("files").begin();
  EXPECT_EQ(file.at("source"), read_file(KERNELS));
  EXPECT_EQ(std::ranges::count(file.at("mutants"), "Survived",
                               [](const Json& mutant) { return mutant.at("status").get<std::string>(); }),
            result.count("survived"));

  ASSERT_EQ(finish(start_shell(shell_quote(SAMPLE_PROPERTIES) + " report -o page.html")).status, 0);
  const std::string page = read_file(folder / "page.html");
  EXPECT_THAT(page, HasSubstr("survived</span> a store to global memory is dropped"));
  EXPECT_THAT(page, HasSubstr("not reached</span>"));
}

}  // namespace
}  // namespace warpfuzz
