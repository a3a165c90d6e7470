// The checkers see through the matrix instructions: each fault has a correct twin.

#include <gmock/gmock.h>

#include "instructions/emulated.hpp"

namespace warpfuzz::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<FindingKind> findings_of(const std::string& row, uint32_t threads = kThreadsPerBlock) {
  const Macros macros = {
      // Each lane sets one 16-byte row, if it is below the limit in r7.
      {"SET_ROWS", "setp.lt.u32 p0, lane, r7; @p0 st.shared.v4.b32 [own_shared], {0, 0, 0, 0}"},
      {"LDMATRIX", "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {r0, r1}"},
      {"MMA",
       "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {r2, r3, r4, r5}, {r0, r1}, {r6}, {r6, r6, r6, r6}"},
      {"STORE", "mov.b32 r0, %tid.x; wmma.store.d.sync.aligned.row.m8n8k32.s32"}};
  std::vector<FindingKind> kinds;
  for (const Finding& finding : emulate(parse_form(row, macros), {}, threads).findings)
    kinds.push_back(finding.kind);
  kinds.erase(std::ranges::unique(kinds).begin(), kinds.end());
  return kinds;
}

TEST(MatrixChecks, AStrideThatLeavesTheObjectIsOutOfBounds) {
  EXPECT_THAT(findings_of("STORE [tile_generic], {r0, r0}, 144"), IsEmpty());
  EXPECT_THAT(findings_of("STORE [tile_generic], {r0, r0}, 148"), ElementsAre(FindingKind::OutOfBounds));
}

TEST(MatrixChecks, RowsMustBeAligned) {
  EXPECT_THAT(findings_of("LDMATRIX, [own_shared+16]"), IsEmpty());
  EXPECT_THAT(findings_of("LDMATRIX, [own_shared+8]"), ElementsAre(FindingKind::Misaligned));
}

TEST(MatrixChecks, OnlyTheLanesThatGiveARowNeedAnAddress) {
  EXPECT_THAT(findings_of("setp.lt.u32 p0, lane, 16; selp.b32 r2, own_shared, 1, p0; LDMATRIX, [r2]"),
              IsEmpty());
  EXPECT_THAT(findings_of("setp.lt.u32 p0, lane, 15; selp.b32 r2, own_shared, 0, p0; LDMATRIX, [r2]"),
              ElementsAre(FindingKind::OutOfBounds));
}

TEST(MatrixChecks, AnUnsetRowSpoilsItsOwnResultsAlone) {
  const std::string product = "mov.b32 r7, 15; SET_ROWS; LDMATRIX, [own_shared]; mov.b32 r6, 0; MMA; ";
  EXPECT_THAT(findings_of(product + "mov.b32 =b32, r2"), IsEmpty());
  EXPECT_THAT(findings_of(product + "setp.lt.u32 p0, lane, 28; selp.b32 =b32, r4, 0, p0"), IsEmpty());
  EXPECT_THAT(findings_of(product + "mov.b32 =b32, r4"), ElementsAre(FindingKind::UninitializedRead));
}

TEST(MatrixChecks, WarpsThatShareATileRace) {
  const std::string store =
      "mov.b32 r1, %tid.x; and.b32 r1, r1, 32; cvt.u64.u32 d0, r1; add.u64 d0, d0, tile_generic; ";
  EXPECT_THAT(findings_of(store + "STORE [d0], {r0, r0}, 16", 64), IsEmpty());
  EXPECT_THAT(findings_of(store + "STORE [d0], {r0, r0}, 8", 64), ElementsAre(FindingKind::DataRace));
}

TEST(MatrixChecks, ItNeedsAWholeWarp) {
  const std::string product = "mov.b32 r0, 0; mov.b32 r1, 0; mov.b32 r6, 0; MMA";
  EXPECT_THAT(findings_of(product, 32), IsEmpty());
  EXPECT_THAT(findings_of(product, 16), ElementsAre(FindingKind::SyncMisuse));
}

TEST(MatrixChecks, LanesThatDivergedMeetFirst) {
  const auto diverge_and_store = [](const std::string& stride) {
    return findings_of("setp.lt.u32 p0, lane, 5; @p0 bra aside; back: STORE [tile_generic], {r0, r0}, " +
                       stride + "; ret; aside: nanosleep.u32 1; bra back");
  };
  EXPECT_THAT(diverge_and_store("144"), IsEmpty());
  EXPECT_THAT(diverge_and_store("148"), ElementsAre(FindingKind::OutOfBounds));
}

}  // namespace
}  // namespace warpfuzz::testing
