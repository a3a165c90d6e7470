#include <fmt/core.h>

#include "driver/fixture.hpp"

namespace {

constexpr std::string_view kTrigger = "griddepcontrol.launch_dependents;";
constexpr std::string_view kWait = "griddepcontrol.wait;";

/// Each kernel copies one word, and is launched programmatically unless it is the first.
class DependentLaunch : public DriverTest, public testing::WithParamInterface<bool> {
 protected:
  struct Step {
    std::string_view before;
    int from;
    int to;
    std::string_view load = "ld.global";
  };

  Kinds kinds_of(const std::vector<Step>& steps) {
    warpfuzz::device::begin_case({});
    std::vector<CUfunction> functions;
    functions.reserve(steps.size());
    for (const Step& step : steps) functions.push_back(compile(step));
    const auto enqueue = [&] {
      for (size_t i = 0; i < functions.size(); ++i) launch(functions[i], i != 0);
    };
    if (GetParam()) {
      launch_captured(stream_, 1, enqueue);
    } else {
      enqueue();
    }
    EXPECT_OK(cuStreamSynchronize(stream_));
    EXPECT_THAT(refusals, testing::IsEmpty());
    return new_kinds();
  }

 private:
  static CUfunction compile(const Step& step) {
    return kernel(load(fmt::format(R"(.version 8.0
.target sm_90
.address_size 64
.visible .entry step(.param .u64 data) {{
  .reg .u64 p;
  .reg .u32 v;
  ld.param.u64 p, [data];
  {}
  {}.u32 v, [p + {}];
  st.global.u32 [p + {}], v;
  ret;
}})",
                                   step.before, step.load, 4 * step.from, 4 * step.to)),
                  "step");
  }

  void launch(CUfunction function, bool is_programmatic) {
    CUlaunchAttribute attribute{.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
    attribute.value.programmaticStreamSerializationAllowed = is_programmatic ? 1 : 0;
    const CUlaunchConfig config{1, 1, 1, 1, 1, 1, 0, stream_, &attribute, 1};
    void* argument = &data_;
    EXPECT_OK(cuLaunchKernelEx(&config, function, &argument, nullptr));
  }

  CUdeviceptr data_ = reinterpret_cast<CUdeviceptr>(device_ints());
  cudaStream_t stream_ = new_stream();
};

TEST_P(DependentLaunch, MustWaitBeforeItReadsWhatTheKernelBeforeWrites) {
  EXPECT_EQ(kinds_of({{kTrigger, 0, 1}, {kWait, 1, 2}}), Kinds{});
  ASSERT_EQ(kinds_of({{kTrigger, 0, 1}, {"", 1, 2}}), Kinds{"stream-race"});
  EXPECT_THAT(findings[0].message, testing::HasSubstr("cudaGridDependencySynchronize"));
}

TEST_P(DependentLaunch, MustWaitEvenIfNothingTriggersIt) {
  EXPECT_EQ(kinds_of({{"", 0, 1}, {"", 1, 2}}), Kinds{"stream-race"});
}

TEST_P(DependentLaunch, MustWaitBeforeItOverwritesWhatTheKernelBeforeReads) {
  EXPECT_EQ(kinds_of({{kTrigger, 0, 1}, {kWait, 2, 0}}), Kinds{});
  EXPECT_EQ(kinds_of({{kTrigger, 0, 1}, {"", 2, 0}}), Kinds{"stream-race"});
}

TEST_P(DependentLaunch, NeedsNoWaitForOtherData) {
  EXPECT_EQ(kinds_of({{kTrigger, 0, 1}, {"", 0, 2}}), Kinds{});
}

TEST_P(DependentLaunch, MayNotReadThatThroughTheNonCoherentCache) {
  EXPECT_EQ(kinds_of({{kTrigger, 0, 1}, {kWait, 1, 2, "ld.global.nc"}}), Kinds{"stream-race"});
  EXPECT_EQ(kinds_of({{kTrigger, 0, 1}, {kWait, 0, 2, "ld.global.nc"}}), Kinds{});
}

TEST_P(DependentLaunch, MayOverlapTheKernelBeforeTheLast) {
  const std::string waits_first = fmt::format("{} {}", kWait, kTrigger);
  const std::string triggers_first = fmt::format("{} {}", kTrigger, kWait);
  EXPECT_EQ(kinds_of({{kTrigger, 0, 1}, {waits_first, 1, 2}, {"", 1, 3}}), Kinds{});
  EXPECT_EQ(kinds_of({{kTrigger, 0, 1}, {triggers_first, 1, 2}, {"", 1, 3}}), Kinds{"stream-race"});
}

INSTANTIATE_TEST_SUITE_P(Work, DependentLaunch, testing::Bool(),
                         [](const auto& test) { return test.param ? "InAGraph" : "InAStream"; });

}  // namespace
