#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include <fstream>
#include <numeric>

#include <set>
#include "device/control.hpp"
#include "scenario.hpp"

namespace warpfuzz::testing {

std::ostream& operator<<(std::ostream& out, const Scenario& scenario) { return out << scenario.name; }

namespace {

using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;
using ::testing::UnorderedElementsAreArray;

constexpr uint64_t kSchedules = 8;
constexpr size_t kHugeBytes = size_t{6} << 30;

std::vector<Finding> findings;
std::set<std::string> tolerances;

void configure(bool strict) {
  device::Options options = {
      .backend = {.report_same_value_stores = strict,
                  .on_finding = [](Finding finding) { findings.push_back(std::move(finding)); },
                  .on_tolerated = [](const Finding& finding) { tolerances.insert(finding.label); }},
      .on_refusal = [](const std::string& message) { ADD_FAILURE() << message; }};
  options.backend.checks.strict = strict;
  device::configure(options);
  tolerances.clear();
}

template <class T>
T* allocate(size_t bytes) {
  void* memory = nullptr;
  EXPECT_EQ(cudaMalloc(&memory, bytes), cudaSuccess);
  return static_cast<T*>(memory);
}

std::vector<Finding> run(const Scenario& scenario, Kernel kernel, uint64_t schedule) {
  findings.clear();
  device::begin_case({.schedule_seed = schedule});
  constexpr size_t kBytes = kElements * sizeof(int);
  std::vector<int> counting(kElements);
  std::iota(counting.begin(), counting.end(), 0);
  int* in = allocate<int>(kBytes);
  Data data{in, allocate<int>(kBytes), allocate<int>(kBytes), allocate<char>(kHugeBytes)};
  cudaMemcpy(in, counting.data(), kBytes, cudaMemcpyHostToDevice);
  cudaMemset(data.out, 0, kBytes);
  cudaMemset(data.huge, 0, kHugeBytes);
  void* argument = &data;
  cudaLaunchKernel(reinterpret_cast<void*>(kernel), scenario.blocks, scenario.threads, &argument,
                   kDynamicSharedBytes, nullptr);
  for (const int* result : {data.out, data.fresh})
    cudaMemcpy(counting.data(), result, kBytes, cudaMemcpyDeviceToHost);
  EXPECT_EQ(device::end_case().launches, 1U);
  device::begin_case({});
  for (void* memory : std::initializer_list<void*>{in, data.out, data.fresh, data.huge}) cudaFree(memory);
  return findings;
}

std::string blamed_line(const Finding& finding) {
  const SourceFrame& frame = *blamed_frame(finding.sites.front());
  std::ifstream source(frame.file);
  std::string text;
  for (uint32_t line = 0; line < frame.line; ++line) std::getline(source, text);
  return text;
}

std::vector<std::string> summaries(const std::vector<Finding>& found) {
  std::vector<std::string> lines;
  lines.reserve(found.size());
  for (const Finding& finding : found) {
    lines.push_back(std::string(name_of(finding.kind)) + ": " + finding.message + " @" +
                    blamed_line(finding));
  }
  return lines;
}

std::vector<Scenario> all_scenarios(bool with_faulty_twin) {
  std::vector<Scenario> all;
  for (const auto& more : {address_scenarios(), data_race_scenarios(), hang_scenarios(), hopper_scenarios(),
                           index_overflow_scenarios(), library_scenarios(), sync_misuse_scenarios(),
                           uninitialized_scenarios()}) {
    all.insert(all.end(), more.begin(), more.end());
  }
  std::erase_if(all,
                [&](const Scenario& scenario) { return with_faulty_twin && scenario.faulty == nullptr; });
  return all;
}

std::vector<Scenario> tolerated_scenarios() {
  std::vector<Scenario> all = all_scenarios(false);
  std::erase_if(all, [](const Scenario& scenario) { return scenario.tolerance == nullptr; });
  return all;
}

class Correct : public ::testing::TestWithParam<Scenario> {
 protected:
  Correct() { configure(false); }
};
class Faulty : public Correct {};
class Tolerated : public Correct {};

TEST_P(Tolerated, IsCountedAndStrictReportsIt) {
  const Scenario& scenario = GetParam();
  run(scenario, scenario.correct, 0);
  if (*scenario.tolerance != '\0') {
    EXPECT_THAT(tolerances, ::testing::Contains(scenario.tolerance));
  }
  configure(true);
  EXPECT_THAT(summaries(run(scenario, scenario.correct, 0)), ::testing::Contains(StartsWith(scenario.kind)));
  EXPECT_THAT(tolerances, IsEmpty());
}

TEST_P(Correct, IsQuietOnEverySchedule) {
  for (uint64_t schedule = 0; schedule < kSchedules; ++schedule) {
    EXPECT_THAT(summaries(run(GetParam(), GetParam().correct, schedule)), IsEmpty())
        << "schedule " << schedule;
  }
}

TEST_P(Faulty, IsReportedOnceOnEverySchedule) {
  const Scenario& scenario = GetParam();
  std::vector<::testing::Matcher<std::string>> expected = {
      AllOf(StartsWith(scenario.kind), HasSubstr(scenario.message), EndsWith(scenario.blamed_line_end))};
  if (scenario.second_kind != nullptr) expected.emplace_back(StartsWith(scenario.second_kind));
  for (uint64_t schedule = 0; schedule < kSchedules; ++schedule) {
    SCOPED_TRACE(schedule);
    const std::vector<std::string> all = summaries(run(scenario, scenario.faulty, schedule));
    EXPECT_EQ(summaries(run(scenario, scenario.faulty, schedule)), all) << "a replay differs";
    EXPECT_THAT(all, UnorderedElementsAreArray(expected));
  }
}

INSTANTIATE_TEST_SUITE_P(Checks, Correct, ::testing::ValuesIn(all_scenarios(false)),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Checks, Tolerated, ::testing::ValuesIn(tolerated_scenarios()),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Checks, Faulty, ::testing::ValuesIn(all_scenarios(true)),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace warpfuzz::testing
