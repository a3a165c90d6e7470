#include "limits/bench.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "backend/emulator/emulator.hpp"
#include "support/operations.hpp"
#include "support/ptx_image.hpp"

namespace warpfuzz::testing {
namespace {

constexpr const char* kKernelStart = R"(
  .func nothing() { ret; }
  .entry k(.param .align 32 .b8 pointers[64]) {
    .reg .b64 out, pinned, tile, stack, freed, unmapped, host, parameter, function, a, d<4>;
    .reg .b32 id, r<8>; .reg .pred p; .param .b64 x, y;
    .shared .align 32 .b8 shared_tile[4096]; .local .align 32 .b8 local_stack[4096];
    ld.param.v4.u64 {out, pinned, freed, unmapped}, [pointers]; ld.param.u64 host, [pointers+32];
    cvta.shared.u64 tile, shared_tile; cvta.local.u64 stack, local_stack; cvta.param.u64 parameter, pointers;
    mov.u64 function, nothing; mov.u32 id, %tid.x;
)";

size_t page_bytes() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }
DeviceAddress address_of(const std::byte* bytes) { return reinterpret_cast<DeviceAddress>(bytes); }

}  // namespace

Bench::Bench(uint64_t memory_cap)
    : pages_(static_cast<std::byte*>(
          mmap(nullptr, 3 * page_bytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))),
      backend_(emulator::make_emulator(
          {.memory_cap = memory_cap,
           .on_finding = [this](Finding finding) { findings.push_back(std::move(finding)); },
           .on_printf = [this](std::string_view text) { printed += text; }})),
      out_(backend_->allocate(kBytes, {.api = "cudaMalloc"})) {
  std::byte* const open = pinned_page().data();
  mprotect(open, page_bytes(), PROT_READ | PROT_WRITE);
  backend_->map_host(address_of(open), open, kBytes, {.kind = MemoryKind::Pinned});
}

std::span<std::byte> Bench::pinned_page() const { return {pages_ + page_bytes(), page_bytes()}; }

/// The middle page stays, since a test may have unmapped it and something else may lie there now.
Bench::~Bench() {
  munmap(pages_, page_bytes());
  munmap(pages_ + 2 * page_bytes(), page_bytes());
}

LaunchStatus Bench::run(const std::string& statements, LaunchShape shape, const std::string& declarations) {
  findings.clear();
  backend_->begin_case({.instruction_budget = instruction_budget});
  fill(*backend_, out_, std::byte{0}, kBytes);
  const DeviceAddress freed = backend_->allocate(kBytes, {.api = "cudaMalloc"});
  backend_->map_host(address_of(pages_), pages_, kBytes / 2, {.kind = MemoryKind::Pinned});
  backend_->release(freed, {});
  backend_->release(address_of(pages_), {});
  const std::array<DeviceAddress, 8> pointers = {out_, address_of(pages_) + page_bytes(), freed,
                                                 address_of(pages_), address_of(host_.data())};
  const PtxImage image(".target sm_90\n" + declarations + kKernelStart + statements + "}");
  const KernelId kernel = backend_->find_kernel(backend_->load_module(image.wrapper(), 0), "k").value();
  return launch(*backend_, {kernel, shape, std::as_bytes(std::span(pointers)), 2112, false, true}).status;
}

bool Bench::is_whole() {
  const LaunchStatus status = run("red.global.add.u32 [out], id;");
  uint32_t sum = 0;
  backend_->read(std::as_writable_bytes(std::span(&sum, 1)), out_);
  return status == LaunchStatus::Completed && findings.empty() && sum == 31 * 32 / 2 &&
         std::ranges::count(host_, std::byte{0}) == kBytes;
}

}  // namespace warpfuzz::testing
