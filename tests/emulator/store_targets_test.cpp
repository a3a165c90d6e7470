// No history is kept of an allocation to which no store has a pointer. However a store gets one, its races
// show.
#include "emulator/fixture.hpp"
#include "support/errors.hpp"

namespace warpfuzz::emulator {
namespace {

class StoreTargets : public Emulator {
 protected:
  /// The first of two blocks reads the first word of `in`. The second stores to `at`, which `statements` make
  /// of `in`, of `out`, or of the pointer to `in` that lies at `out`.
  void read_and_then_store(const std::string& statements) {
    findings.clear();
    const DeviceAddress in = backend->allocate(64, {});
    testing::fill(*backend, in, std::byte{0}, 64);
    backend->write(out, std::as_bytes(std::span(&in, 1)));
    const testing::PtxImage image(R"(.target sm_80 .entry k(.param .align 8 .b8 both[16], .param .u32 gap) {
      .reg .b64 in, out, at, d<2>; .reg .b32 r<2>; .reg .pred p;
      ld.param.v2.u64 {out, in}, [both]; mov.u32 r0, %ctaid.x; setp.ne.u32 p, r0, 0; @p bra second;
      ld.global.u32 r1, [in]; st.global.u32 [out+8], r1; ret;
      second: )" + statements + "st.global.u32 [at], 1; }");
    const KernelId kernel = *backend->find_kernel(backend->load_module(image.wrapper(), 0), "k");
    const std::array<uint64_t, 3> parameters = {out, in, (in - out) >> 20};
    backend->begin_case({});
    testing::launch(*backend, {kernel, {{2}, {1}}, std::as_bytes(std::span(parameters))});
  }
};

TEST_F(StoreTargets, AnEarlierReadRacesWhereverThePointerComesFrom) {
  for (const std::string statements : {
           "mov.u64 at, in;",
           "selp.u64 at, in, out, p;",
           "and.b64 at, in, -16;",
           "sub.s64 d0, in, out; shr.s64 d0, d0, 2; shl.b64 d0, d0, 2; add.s64 at, out, d0;",
           "ld.global.u64 at, [out];",
           "ld.global.v2.u32 {r0, r1}, [out]; mov.b64 at, {r0, r1};",
           "mov.b64 {r0,r1}, in; cvt.u64.u32 d0,r0; cvt.u64.u32 d1,r1; shl.b64 d1,d1,32; or.b64 at,d0,d1;",
           "mov.b64 {r0, r1}, in; shfl.sync.idx.b32 r0, r0, 0, 31, 1; mov.b64 at, {r0, r1};",
       }) {
    read_and_then_store(statements);
    EXPECT_THAT(findings, ::testing::ElementsAre(::testing::Field(&Finding::kind, FindingKind::DataRace)))
        << statements;
  }
}

TEST_F(StoreTargets, AnIndexThatLeadsIntoAnotherAllocationIsNoPass) {
  EXPECT_THAT(
      [&] { read_and_then_store("ld.param.u32 r0, [gap]; mad.wide.u32 at, r0, 1048576, out;"); },
      ::testing::ThrowsMessage<Refusal>(::testing::HasSubstr("comes from no pointer into that allocation")));
}

}  // namespace
}  // namespace warpfuzz::emulator
