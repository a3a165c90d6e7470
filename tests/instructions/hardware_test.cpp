#include <gmock/gmock.h>

#include <cstdlib>

#include "instructions/emulated.hpp"
#include "instructions/recording.hpp"
#include "support/errors.hpp"

namespace warpfuzz::testing {
namespace {

std::filesystem::path folder() { return WARPFUZZ_INSTRUCTION_TESTS; }

/// WARPFUZZ_RECORDINGS names a folder of other recordings, such as those of all cases.
std::filesystem::path recordings_folder() {
  const char* other = std::getenv("WARPFUZZ_RECORDINGS");
  return other != nullptr ? other : folder() / "recordings";
}

std::vector<std::string> table_names() {
  std::vector<std::string> names;
  for (const auto& table : std::filesystem::directory_iterator(folder() / "forms"))
    names.push_back(table.path().stem());
  std::ranges::sort(names);
  return names;
}

std::string complaint_about(const Form& form, const Recording& recorded) {
  try {
    const Emulated emulated = emulate(form);
    if (!emulated.findings.empty()) return form.name + ": " + emulated.findings.front().message;
    return describe_differences(form, recorded, emulated.results);
  } catch (const Refusal& refusal) {
    return form.name + ": " + refusal.what();
  }
}

class Family : public ::testing::TestWithParam<std::string> {};

TEST_P(Family, GivesWhatHardwareGave) {
  const std::vector<Form> forms = read_forms(folder() / "forms" / (GetParam() + ".txt"));
  const auto recordings = read_recordings(recordings_folder() / (GetParam() + ".txt"));
  ASSERT_FALSE(forms.empty());
  for (const Form& form : forms) {
    const auto recorded = recordings.find(form.name);
    const std::string complaint = recorded == recordings.end() || recorded->second.cases.empty()
                                      ? form.name + ": it has not been recorded"
                                      : complaint_about(form, recorded->second);
    if (!complaint.empty()) ADD_FAILURE() << complaint;
  }
}

INSTANTIATE_TEST_SUITE_P(Instructions, Family, ::testing::ValuesIn(table_names()),
                         [](const auto& table) { return table.param; });

TEST(Recordings, ADifferenceNamesTheFormItsOperandsAndBothValues) {
  const Form form = parse_form("neg.s32 =s32, $s32");
  const std::vector<uint64_t> results = emulate(form).results;
  EXPECT_EQ(describe_differences(form, {digest_of(results), {{0}, {1}}}, results), "");
  EXPECT_EQ(describe_differences(form, {digest_of(results), {{0}, {2}}}, results),
            "neg.s32 =s32, $s32: 1 of 2 cases differ\n  case 1: operands ffffffff: expected 2, actual 1");
}

TEST(Recordings, TheDigestCoversTheCasesThatAreNotShown) {
  const Form form = parse_form("neg.s64 =s64, $s64");
  std::vector<uint64_t> results = emulate(form).results;
  const Recording recorded{digest_of(results), {{0}}};
  results.back() ^= uint64_t{1} << 63;
  EXPECT_THAT(describe_differences(form, recorded, results),
              ::testing::HasSubstr("after the first 1 differs"));
}

TEST(Recordings, AToleranceAllowsNoMoreThanItSays) {
  const Form form = parse_form("mov.f32 =f32, 0f3f800000 ~ -22 -149");
  const std::vector<uint64_t> results = emulate(form).results;
  EXPECT_EQ(describe_differences(form, {0, {{0x3f800002}}}, results), "");
  for (const uint64_t far : {0x3f800003, 0x7f800000, 0x7fffffff})
    EXPECT_NE(describe_differences(form, {0, {{far}}}, results), "");
}

}  // namespace
}  // namespace warpfuzz::testing
