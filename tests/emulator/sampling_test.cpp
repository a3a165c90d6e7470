// Launches that are too large to run whole.
#include <ranges>
#include <set>

#include "backend/emulator/execution/block_order.hpp"
#include "emulator/fixture.hpp"
#include "support/errors.hpp"

namespace warpfuzz::emulator {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::FieldsAre;
using ::testing::IsEmpty;

std::vector<uint64_t> rest_of(BlockOrder& order) {
  std::vector<uint64_t> ordinals;
  while (order.has_next()) ordinals.push_back(order.next());
  return ordinals;
}

TEST(OrderOfBlocks, ASampleStartsWithTheCorners) {
  BlockOrder order({10, 10, 10});
  order.take_sample(12);
  order.leave_out_the_rest(false);
  std::vector<uint64_t> ordinals = rest_of(order);
  EXPECT_EQ(std::set(ordinals.begin(), ordinals.end()).size(), 12U);
  ordinals.resize(9);
  EXPECT_THAT(ordinals, ElementsAre(999, 0, 998, 990, 909, 900, 99, 90, 9));
}

TEST(OrderOfBlocks, EveryBlockStartsOnceWheneverTheSampleIsTaken) {
  for (uint32_t before = 0; before <= 21; ++before) {
    BlockOrder order({7, 3});
    std::vector<uint64_t> ordinals;
    while (ordinals.size() < before) ordinals.push_back(order.next());
    order.take_sample(8);
    std::ranges::copy(rest_of(order), std::back_inserter(ordinals));
    std::ranges::sort(ordinals);
    EXPECT_TRUE(std::ranges::equal(ordinals, std::views::iota(0U, 21U))) << before;
  }
}

class HugeLaunch : public Emulator {
 protected:
  static constexpr uint32_t kBlocks = 1 << 22;
  static constexpr uint64_t kBytes = uint64_t{kBlocks} * 256 * 4;

  HugeLaunch() {
    restart({.memory_cap = 32 << 20});
    out = backend->allocate(kBytes, {});
    backend->begin_case({.sample_blocks = 8});
  }

  OperationResult launch(const std::string& statements, uint32_t blocks = kBlocks) {
    return testing::launch(*backend,
                           {compile(statements), {{blocks}, {256}}, std::as_bytes(std::span(&out, 1)), 1000});
  }

  uint64_t known_bytes() {
    uint64_t bytes = 0;
    for (const AddressRange& range : backend->set_ranges(out, kBytes)) bytes += range.end - range.begin;
    return bytes;
  }
};

TEST_F(HugeLaunch, TriesItsLastBlockBeforeItRunsIntoALimit) {
  backend->begin_case({});
  EXPECT_EQ(launch("st.global.u32 [mine+4], 1;").status, LaunchStatus::IllegalAddress);
  ASSERT_THAT(findings, ElementsAre(Field(&Finding::kind, FindingKind::OutOfBounds)));
  EXPECT_EQ(findings[0].sites[0].thread->block.x, kBlocks - 1);
}

TEST_F(HugeLaunch, IsNoPassUnlessItWasMeantToBeSampled) {
  backend->begin_case({});
  EXPECT_THROW(launch("st.global.u32 [mine], 1;"), MemoryCapExceeded);
}

TEST_F(HugeLaunch, WhatTheOtherBlocksWouldHaveWrittenIsUnknown) {
  const DeviceAddress other = backend->allocate(4, {});
  testing::fill(*backend, other, std::byte{1}, 4);
  testing::fill(*backend, out, std::byte{1}, kBytes);
  const OperationResult result =
      launch("ld.global.u32 r3, [mine]; add.u32 r3, r3, id; st.global.u32 [mine], r3;");
  EXPECT_THAT(result.sampling, FieldsAre(1, 8, kBlocks - 8));
  EXPECT_EQ(known_bytes(), 8U * 256 * 4);
  EXPECT_THAT(words(2), ElementsAre(0x01010101, 0x01010102));
  EXPECT_EQ(backend->first_unset(other, 4), std::nullopt);
  EXPECT_THAT(findings, IsEmpty());
}

TEST_F(HugeLaunch, APartialSumIsUnknown) {
  testing::fill(*backend, out, std::byte{0}, 4);
  launch("red.global.add.u32 [out], 1;");
  EXPECT_EQ(known_bytes(), 0U);
}

TEST_F(HugeLaunch, UnknownDataIsNeverUnsetAndSteersNothing) {
  launch("st.global.u32 [mine], 1;");
  const OperationResult computed =
      launch("ld.global.u32 r3, [mine+4096]; add.u32 r3, r3, 1; st.global.u32 [mine], r3;", 1);
  EXPECT_EQ(computed.sampling.launches, 0U);
  words(1);
  const OperationResult steered = launch("ld.global.u32 r3, [mine+4096]; setp.ne.u32 p, r3, 1; @p trap;", 1);
  EXPECT_EQ(steered.status, LaunchStatus::Completed);
  EXPECT_THAT(steered.sampling, FieldsAre(1, 0, 1));
  EXPECT_THAT(findings, IsEmpty());
}

TEST_F(HugeLaunch, WaitingForABlockThatWasLeftOutIsNoHang) {
  testing::fill(*backend, out, std::byte{0}, kBytes);
  const OperationResult result = launch(
      "setp.eq.u32 p, r0, 0; @p bra publish; wait: ld.volatile.global.u32 r3, [mine+-1024]; setp.eq.u32 p, "
      "r3, 0;"
      "@p bra wait; publish: st.volatile.global.u32 [mine], 1;");
  EXPECT_EQ(result.status, LaunchStatus::Completed);
  EXPECT_EQ(result.sampling.launches, 1U);
  EXPECT_THAT(findings, IsEmpty());
}

TEST_F(HugeLaunch, APatternCostsNoMemoryAndKeepsItsPhase) {
  const std::array<uint32_t, 3> period = {5, 6, 7};
  backend->write_repeating(out + 4, kBytes - 4, std::as_bytes(std::span(period)));
  launch(
      "setp.eq.u32 p, id, 0; @p ret; ld.global.u32 r3, [mine]; add.u32 r4, id, 2; rem.u32 r4, r4, 3;"
      "sub.u32 r3, r3, r4; setp.ne.u32 p, r3, 5; @p trap;");
  EXPECT_THAT(findings, IsEmpty());
  EXPECT_LT(backend->touched_bytes(), 1U << 20);
}

}  // namespace
}  // namespace warpfuzz::emulator
