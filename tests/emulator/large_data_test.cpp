// Launches over more data than the race checker keeps unpacked.
#include <fmt/core.h>

#include "emulator/fixture.hpp"
#include "support/operations.hpp"

namespace warpfuzz::emulator {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::FieldsAre;
using ::testing::IsEmpty;

class LargeData : public Emulator {
 protected:
  static constexpr uint32_t kThreads = 1 << 18;
  static constexpr uint64_t kBytes = 4 * uint64_t{kThreads};

  /// Each thread has four bytes at `mine`. Unpacked, their history would take 8 to 24 times as much.
  OperationResult run_within_six_times_the_data(const std::string& statements) {
    findings.clear();
    restart({.memory_cap = 6 * kBytes});
    out = backend->allocate(kBytes, {});
    testing::fill(*backend, out, std::byte{0}, kBytes);
    return run(compile(statements), {{kThreads / 256}, {256}});
  }

  /// The last thread alone runs `statement`, with the first thread's bytes at `out`.
  static std::string then_last_thread(const std::string& statement) {
    return "setp.eq.u32 p, id, " + std::to_string(kThreads - 1) + "; @p " + statement;
  }
};

constexpr const char* kUpdateOneByte =
    "ld.global.u8 r3, [mine]; add.u32 r3, r3, 1; st.global.u8 [mine+1], r3;";

TEST_F(LargeData, TheFirstAccessesAreStillKnownAtTheEnd) {
  run_within_six_times_the_data(kUpdateOneByte + then_last_thread("st.global.u8 [out+2], 9;"));
  EXPECT_THAT(findings, IsEmpty());
  for (const std::string byte : {"0", "1", "70000", "70001"}) {
    run_within_six_times_the_data(kUpdateOneByte +
                                  then_last_thread(fmt::format("st.global.u8 [out+{}], 9;", byte)));
    ASSERT_THAT(findings, ElementsAre(Field(&Finding::kind, FindingKind::DataRace))) << byte;
    const auto thread_of = [](const Site& site) {
      return site.thread->block.x * 256 + site.thread->thread.x;
    };
    EXPECT_EQ(thread_of(findings[0].sites[0]) + thread_of(findings[0].sites[1]),
              kThreads - 1 + std::stoi(byte) / 4);
  }
}

TEST_F(LargeData, ALoadIsConfirmedAfterItsPageWasPacked) {
  const auto statements = [](const std::string& is_used) {
    return "setp.ne.u32 p, id, 0; @p bra others; ld.global.u8 r3, [out+3]; mov.u32 r4, 4;"
           "sweep: mad.wide.u32 mine, r4, 1, out; st.global.u8 [mine], 1; add.u32 r4, r4, 64;"
           "setp.lt.u32 p, r4, 1000000; @p bra sweep;"
           "setp.ne.u32 p, r2, " +
           is_used +
           "; @p bra done; st.global.u8 [out], r3; bra done;"
           "others: " +
           then_last_thread("st.global.u8 [out+3], 9;") + "done: ret;";
  };
  run_within_six_times_the_data(statements("1"));
  EXPECT_THAT(findings, IsEmpty());
  run_within_six_times_the_data(statements("0"));
  EXPECT_THAT(findings, ElementsAre(Field(&Finding::kind, FindingKind::DataRace)));
}

TEST_F(LargeData, OneFieldOfAnArrayIsOneRangeOfTheFootprint) {
  const OperationResult result = run_within_six_times_the_data(kUpdateOneByte);
  EXPECT_THAT(result.footprint,
              ElementsAre(FieldsAre(out, out + kBytes - 3, AccessKind::Read, 0, 1, 3, 0),
                          FieldsAre(out + 1, out + kBytes - 2, AccessKind::Write, 1, 1, 3, 0)));
}

TEST_F(LargeData, ScatteredElementsShareTheRangesOfTheFootprint) {
  const OperationResult result = run_within_six_times_the_data(
      "mul.lo.u32 r3, id, id; mul.lo.u32 r3, r3, 0x9e3779b1; setp.lt.s32 p, r3, 0; @p red.global.add.u32 "
      "[mine], "
      "1;");
  // Half of the words are added to, in some 65,000 runs.
  EXPECT_LT(result.footprint.size(), kThreads / 32);
  EXPECT_THAT(result.footprint.front(), Field(&TouchedRange::mask, ::testing::Ne(0)));
}

}  // namespace
}  // namespace warpfuzz::emulator
