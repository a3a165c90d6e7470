#include "backend/gpu/sweeper.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "backend/gpu/settings.hpp"

namespace warpfuzz::gpu {
namespace {

constexpr size_t kTasksPerLaunch = 16;
constexpr unsigned kThreads = 512;
constexpr uint64_t kBytesPerBlock = uint64_t{kThreads} * 32;
constexpr uint64_t kMaxBlocks = 2048;

/// A row of blocks does one task. A thread takes aligned pieces of 16 bytes, and goes byte by byte through
/// one that the range covers only in part.
constexpr std::string_view kPtx = R"(
.version 7.0
.target sm_50
.address_size 64

.visible .entry sweep(.param .u64 damaged, .param .u64 poison, .param .align 8 .b8 tasks[512])
{
  .reg .pred %p, %poisons, %collects;
  .reg .b32 %index, %threads, %thread, %found, %wanted;
  .reg .b64 %task, %begin, %end, %action, %shift, %flag, %poison, %zero;
  .reg .b64 %at, %after, %step, %byte, %low, %high, %copy;

  mov.u32 %index, %ctaid.y;
  mov.u64 %task, tasks;
  mad.wide.u32 %task, %index, 32, %task;
  ld.param.u64 %begin, [%task];
  ld.param.u64 %end, [%task+8];
  ld.param.u64 %action, [%task+16];
  ld.param.u64 %shift, [%task+24];
  ld.param.u64 %flag, [damaged];
  ld.param.u64 %poison, [poison];
  setp.eq.u64 %poisons, %action, 1;
  setp.eq.u64 %collects, %action, 2;

  mov.u32 %threads, %ntid.x;
  mov.u32 %index, %ctaid.x;
  mov.u32 %thread, %tid.x;
  mad.lo.u32 %thread, %index, %threads, %thread;
  and.b64 %at, %begin, -16;
  mad.wide.u32 %at, %thread, 16, %at;
  mov.u32 %index, %nctaid.x;
  mul.wide.u32 %step, %index, %threads;
  shl.b64 %step, %step, 4;

PIECE:
  setp.ge.u64 %p, %at, %end;
  @%p ret;
  add.u64 %after, %at, 16;
  setp.lt.u64 %p, %at, %begin;
  setp.gt.or.u64 %p, %after, %end, %p;
  @%p bra PART;
  @%poisons st.global.v2.u64 [%at], {%poison, %poison};
  @%poisons bra NEXT;
  ld.global.v2.u64 {%low, %high}, [%at];
  @%collects bra COLLECT;
  setp.ne.u64 %p, %low, %poison;
  setp.ne.or.u64 %p, %high, %poison, %p;
  @%p st.global.u32 [%flag], 1;
  bra NEXT;

COLLECT:
  mov.u64 %zero, 0;
  setp.ne.u64 %p, %low, 0;
  setp.ne.or.u64 %p, %high, 0, %p;
  add.u64 %copy, %at, %shift;
  @%p st.global.v2.u64 [%copy], {%low, %high};
  @%p st.global.v2.u64 [%at], {%zero, %zero};
  bra NEXT;

PART:
  max.u64 %byte, %at, %begin;
  min.u64 %after, %after, %end;
  cvt.u32.u64 %wanted, %poison;
  and.b32 %wanted, %wanted, 255;
BYTE:
  mov.u32 %found, %wanted;
  @%poisons st.global.u8 [%byte], %wanted;
  @!%poisons ld.global.u8 %found, [%byte];
  setp.ne.u32 %p, %found, %wanted;
  @%p st.global.u32 [%flag], 1;
  add.u64 %byte, %byte, 1;
  setp.lt.u64 %p, %byte, %after;
  @%p bra BYTE;

NEXT:
  add.u64 %at, %at, %step;
  bra PIECE;
}
)";

}  // namespace

std::string_view Sweeper::ptx() { return kPtx; }

Sweeper::Sweeper() : damaged_(static_cast<uint32_t*>(allocate_pinned(sizeof(uint32_t)))) {
  CUmodule module = nullptr;
  driver().cuModuleLoadDataEx(&module, kPtx.data(), 0, nullptr, nullptr);
  driver().cuModuleGetFunction(&kernel_, module, "sweep");
  driver().cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING);
}

void Sweeper::add(const Task& task) {
  if (task.begin < task.end) tasks_.push_back(task);
}

bool Sweeper::run() {
  if (tasks_.empty()) return true;
  const std::vector<Task> tasks = std::exchange(tasks_, {});
  *damaged_ = 0;
  for (size_t first = 0; first < tasks.size(); first += kTasksPerLaunch)
    launch(std::span(tasks).subspan(first, std::min(kTasksPerLaunch, tasks.size() - first)));
  driver().cuStreamSynchronize(stream_);
  return *damaged_ == 0;
}

void Sweeper::launch(std::span<const Task> tasks) {
  std::array<Task, kTasksPerLaunch> table{};
  static_assert(sizeof table == 512);
  std::ranges::copy(tasks, table.begin());
  uint64_t longest = 0;
  for (const Task& task : tasks) longest = std::max(longest, task.end - task.begin);
  const auto blocks = static_cast<unsigned>(std::min(longest / kBytesPerBlock + 1, kMaxBlocks));
  CUdeviceptr flag = device_pointer(damaged_);
  uint64_t pattern = kPoison * uint64_t{0x0101010101010101};
  std::array<void*, 3> arguments = {&flag, &pattern, table.data()};
  driver().cuLaunchKernel(kernel_, blocks, tasks.size(), 1, kThreads, 1, 1, 0, stream_, arguments.data(),
                          nullptr);
}

std::optional<DeviceAddress> Sweeper::first_damage(DeviceAddress begin, DeviceAddress end) const {
  constexpr uint64_t kStep = uint64_t{4} << 20;
  std::vector<uint8_t> bytes;
  for (DeviceAddress at = begin; at < end; at += kStep) {
    bytes.resize(std::min(kStep, end - at));
    driver().cuMemcpyAsync(device_pointer(bytes.data()), at, bytes.size(), stream_);
    driver().cuStreamSynchronize(stream_);
    const auto found = std::ranges::find_if(bytes, [](uint8_t byte) { return byte != kPoison; });
    if (found != bytes.end()) return at + static_cast<uint64_t>(found - bytes.begin());
  }
  return std::nullopt;
}

}  // namespace warpfuzz::gpu
