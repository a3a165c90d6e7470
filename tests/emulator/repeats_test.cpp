// A launch is not run again while it would provably do the same.
#include "emulator/fixture.hpp"

namespace warpfuzz::emulator {
namespace {

using ::testing::ElementsAre;

class RepeatedLaunches : public Emulator {
 protected:
  RepeatedLaunches() {
    backend =
        make_emulator({.on_finding = [this](Finding finding) { findings.push_back(std::move(finding)); }});
    out = backend->allocate(kWords * 4, {});
    testing::fill(*backend, out, std::byte{0}, kWords * 4);
  }

  OperationResult launch(KernelId kernel, uint32_t threads = 1) {
    return testing::launch(*backend,
                           {kernel, {{1}, {threads}}, std::as_bytes(std::span(&out, 1)), 100, false, true});
  }

  /// Gives for each of four launches whether it was left out.
  std::vector<bool> repeats_of(KernelId kernel) {
    return {launch(kernel).is_repeat, launch(kernel).is_repeat, launch(kernel).is_repeat,
            launch(kernel).is_repeat};
  }

  KernelId increment_into_second_word() {
    return compile("ld.global.u32 r3, [out]; add.u32 r3, r3, 1; st.global.u32 [out+4], r3;");
  }
};

TEST_F(RepeatedLaunches, AreLeftOutOnceTheyChangeNothing) {
  const KernelId kernel = increment_into_second_word();
  const OperationResult first = launch(kernel);
  EXPECT_THAT(repeats_of(kernel), ElementsAre(false, true, true, true));
  const OperationResult last = launch(kernel);
  EXPECT_EQ(last.warp_instructions, first.warp_instructions);
  EXPECT_EQ(last.footprint.size(), 2U);
  EXPECT_FALSE(launch(kernel, 2).is_repeat);
}

TEST_F(RepeatedLaunches, RunAgainAfterAnythingHasWrittenTheirMemory) {
  const KernelId kernel = increment_into_second_word();
  const KernelId other = compile("st.global.u32 [out], 30;");
  const DeviceAddress twenty = backend->allocate(1, {});
  testing::fill(*backend, twenty, std::byte{20}, 1);
  const std::vector<std::function<void()>> writers = {[&] { backend->write(out, std::array{std::byte{1}}); },
                                                      [&] { testing::fill(*backend, out, std::byte{10}, 1); },
                                                      [&] { testing::copy(*backend, out, twenty, 1); },
                                                      [&] { launch(other); }};
  std::vector<uint32_t> results;
  for (const std::function<void()>& write : writers) {
    ASSERT_TRUE(repeats_of(kernel).back());
    write();
    launch(kernel);
    results.push_back(words(2)[1]);
  }
  EXPECT_THAT(results, ElementsAre(2, 11, 21, 31));
}

TEST_F(RepeatedLaunches, RunAgainAfterTheirMemoryIsFreed) {
  const KernelId kernel = increment_into_second_word();
  ASSERT_TRUE(repeats_of(kernel).back());
  backend->release(out, {});
  EXPECT_EQ(launch(kernel).status, LaunchStatus::IllegalAddress);
}

TEST_F(RepeatedLaunches, AllRunIfTheyHaveAnEffectOrAnotherSchedule) {
  for (const std::string statements :
       {"red.global.add.u32 [out], 1;", "mov.u32 r3, %clock;", "mov.u64 mine, %gridid;"})
    EXPECT_THAT(repeats_of(compile(statements)), ::testing::Each(false)) << statements;
  backend->begin_case({.schedule_seed = 1});
  EXPECT_THAT(repeats_of(increment_into_second_word()), ::testing::Each(false));
}

TEST_F(RepeatedLaunches, AllRunOnMemoryOfTheHost) {
  std::array<uint32_t, 2> host{};
  out = reinterpret_cast<DeviceAddress>(host.data());
  backend->map_host(out, reinterpret_cast<std::byte*>(host.data()), sizeof host, {});
  EXPECT_THAT(repeats_of(increment_into_second_word()), ::testing::Each(false));
}

}  // namespace
}  // namespace warpfuzz::emulator
