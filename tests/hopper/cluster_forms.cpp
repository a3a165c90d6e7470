#include <fmt/core.h>

#include <array>

#include "hopper/forms.hpp"

namespace forms {
namespace {

constexpr size_t kBlocks = 24;

/// Each block has its rank in %r8, and its own part of %out. Its next peer has its shared memory at %r10, and
/// its mbarrier at %r11.
constexpr std::string_view kMeet = R"(
  mov.u32 %r0, %ctaid.z;
  mov.u32 %r1, %ctaid.y;
  mad.lo.u32 %r0, %r0, 4, %r1;
  mov.u32 %r1, %ctaid.x;
  mad.lo.u32 %r12, %r0, 6, %r1;
  mad.wide.u32 %out, %r12, 4608, %out;
  mov.u32 %r8, %cluster_ctarank;
  add.u32 %r9, %r8, 1;
  rem.u32 %r9, %r9, 6;
  mapa.shared::cluster.u32 %r10, %s, %r9;
  mapa.shared::cluster.u32 %r11, %bar, %r9;
  mad.lo.u32 %r13, %r12, 1024, %s;
  barrier.cluster.arrive;
  barrier.cluster.wait;
)";
constexpr std::string_view kPart = "barrier.cluster.arrive.aligned;\nbarrier.cluster.wait.aligned;\n";

/// With `bytes`, each block waits until its mbarrier has had so many.
void run(const std::string& name, const std::string& body, int bytes = 0) {
  const Buffer in(random_elements("", kSharedBytes));
  const Buffer out(Bytes(kBlocks * kDumpBytes, 0));
  const std::string wait =
      bytes == 0
          ? ""
          : fmt::format("@%first mbarrier.arrive.expect_tx.shared.b64 _, [%bar], {};\n{}", bytes, kWait);
  Kernel{.body = fmt::format("{}{}\n{}{}{}", kMeet, body, wait, kPart, kDump),
         .directives = ".reqnctapercluster 3, 2, 1",
         .grid_x = 6,
         .grid_y = 4}
      .run(in, out);
  record(name, out.download());
}

void run_special_registers() {
  std::string body =
      "mov.pred %p, %is_explicit_cluster;\nselp.u32 %r0, 1, 0, %p;\n@%first st.shared.u32 [%s], %r0;\n";
  int offset = 0;
  const auto keep = [&](const std::string& statement) {
    body += fmt::format("{};\n@%first st.shared.u32 [%s + {}], %r0;\n", statement, offset += 4);
  };
  for (const char* name : {"clusterid", "nclusterid", "cluster_ctaid", "cluster_nctaid"}) {
    for (const char axis : {'x', 'y', 'z'}) keep(fmt::format("mov.u32 %r0, %{}.{}", name, axis));
  }
  for (const char* statement :
       {"mov.u32 %r0, %cluster_ctarank", "mov.u32 %r0, %cluster_nctarank",
        "getctarank.shared::cluster.u32 %r0, %r10", "getctarank.shared::cluster.u32 %r0, %s"})
    keep(statement);
  body +=
      "cvt.u64.u32 %d0, %s;\ncvta.shared.u64 %d0, %d0;\nmapa.u64 %d1, %d0, %r9;\nmapa.u64 %d2, %d0, %r8;\n";
  keep("getctarank.u64 %r0, %d1");
  for (const char* test :
       {"shared::cta %p, %d1", "shared::cluster %p, %d1", "shared::cta %p, %d2", "global %p, %d1"})
    keep(fmt::format("isspacep.{};\nselp.u32 %r0, 1, 0, %p", test));
  run("special-registers", body);
}

}  // namespace

void run_clusters() {
  run_special_registers();
  run("peer-accesses", R"(
  mad.lo.u32 %r0, %t, 8, %r10;
  ld.shared::cluster.u32 %r1, [%r0 + 8192];
  add.u32 %r1, %r1, %r12;
  st.shared::cluster.u32 [%r0], %r1;
  red.shared::cluster.add.u32 [%r10 + 2048], %r1;)");
  run("st.async", R"(
  mad.lo.u32 %r0, %t, 32, %r10;
  st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [%r0], {%t, %r8, %r9, %r12}, [%r11];
  st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u64 [%r0 + 16], 77, [%r11];)",
      24 * kThreads);
  for (const char* form : {"add.u32", "min.s32", "max.u32", "inc.u32", "xor.b32"}) {
    run(fmt::format("red.async.{}", form),
        fmt::format(R"(
  mad.lo.u32 %r0, %t, 4, %r10;
  red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.{} [%r0], %r12, [%r11];)",
                    form),
        4 * kThreads);
    run(fmt::format("bulk.{}", form),
        fmt::format(
            "@%first cp.reduce.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes.{} [%r10 "
            "+ 16], [%r13 + 8192], 1024, [%r11];",
            form),
        1024);
  }
  run("bulk",
      "@%first cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%r10 + 16], [%r13 + "
      "8192], 1024, [%r11];",
      1024);
  run("multicast", R"(
  mad.lo.u32 %r0, %r8, 512, %s;
  mad.wide.u32 %d0, %r12, 1024, %in;
  @%first cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%r0], [%d0], 512, [%bar], 63;)",
      6 * 512);
}

}  // namespace forms
