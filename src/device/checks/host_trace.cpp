#include "device/checks/host_trace.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <map>
#include <sstream>
#include <utility>
#include <vector>

#include <algorithm>
#include <cstring>
#include "device/checks/faults.hpp"
#include "device/checks/syscall_trap.hpp"
#include "device/host_threads.hpp"
#include "support/files.hpp"
#include "support/random.hpp"
#include "support/strings.hpp"

namespace warpfuzz::device {
namespace {

#if defined(__x86_64__)
constexpr uint64_t kMaxSteps = 20'000;
constexpr uint64_t kMaxHashedBytes = uint64_t{512} << 20;
constexpr uint64_t kTrapFlag = 0x100;

struct AddressRange {
  uintptr_t begin = 0;
  uintptr_t end = 0;

  bool contains(uintptr_t address) const { return address >= begin && address < end; }
  uint64_t hash() const { return hash_with(begin, reinterpret_cast<const void*>(begin), end - begin); }
};

struct AddressSpace {
  AddressRange stack;
  AddressRange clock_code;
  std::vector<AddressRange> data;
} address_space;

/// It is all zeros whenever memory is hashed, so that it takes no part.
struct Tracer {
  bool is_on = false;
  bool has_failed = false;
  uint64_t steps = 0;
  std::optional<uint64_t> memory_before;
  HostFrameState outermost;
} tracer;

/// Signal frames go to the signal stack, so it is left out.
void add_data(AddressRange range) {
  stack_t signal_stack = {};
  sigaltstack(nullptr, &signal_stack);
  const auto gap = reinterpret_cast<uintptr_t>(signal_stack.ss_sp);
  if (range.contains(gap)) {
    address_space.data.push_back({range.begin, gap});
    range.begin = std::min(gap + signal_stack.ss_size, range.end);
  }
  address_space.data.push_back(range);
}

/// Gives false if the program may share memory with another process. Pinned and managed memory is mapped
/// twice, and the harness names its own.
bool read_address_space() {
  address_space = {};
  std::map<std::string, int> shared;
  const std::string maps = read_if_present("/proc/self/maps");
  for (const std::string_view line : split_lines(maps)) {
    AddressRange range;
    char dash = 0;
    std::string rights;
    std::string inode;
    std::istringstream(std::string(line)) >> std::hex >> range.begin >> dash >> range.end >> rights >>
        inode >> inode >> inode;
    if (line.ends_with("[vdso]")) address_space.clock_code = range;
    if (rights.ends_with('s') && line.find("warpfuzz") == std::string_view::npos &&
        line.find("gconv") == std::string_view::npos)
      ++shared[inode];
    if (range.contains(reinterpret_cast<uintptr_t>(__builtin_frame_address(0)))) {
      address_space.stack = range;
    } else if (rights.starts_with("rw") && rights.ends_with('p')) {
      add_data(range);
    }
  }
  return address_space.stack.end != 0 &&
         std::ranges::none_of(shared, [](const auto& file) { return file.second == 1; });
}

bool is_small_enough() {
  uint64_t bytes = 0;
  for (const AddressRange& range : address_space.data) bytes += range.end - range.begin;
  return bytes <= kMaxHashedBytes;
}

/// Each word counts on its own, so the difference of two sums depends only on the words that differ.
[[gnu::no_sanitize_address]] uint64_t sum_of_memory() {
  uint64_t sum = 0;
  for (const AddressRange& range : address_space.data) {
    for (uintptr_t at = range.begin & ~uintptr_t{7}; at < range.end; at += sizeof(uint64_t)) {
      if (const uint64_t word = *reinterpret_cast<const volatile uint64_t*>(at))
        sum += scramble(scramble(at) + word);
    }
  }
  return sum;
}

/// These are `syscall`, `int`, `rdtsc`, `rdtscp`, `rdrand` and `rdseed`.
bool learns_from_outside(const uint8_t* code) {
  if (*code == 0x66) ++code;
  if ((*code & 0xf0) == 0x40) ++code;
  return *code == 0xcd ||
         (*code == 0x0f && (code[1] == 0x05 || code[1] == 0x31 || code[1] == 0x01 || code[1] == 0xc7));
}

[[gnu::noinline]] void set_trap_flag(bool on) {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  const uint64_t flags = __builtin_ia32_readeflags_u64();
  __builtin_ia32_writeeflags_u64(on ? flags | kTrapFlag : flags & ~kTrapFlag);
  std::atomic_signal_fence(std::memory_order_seq_cst);
}
#endif

}  // namespace

#if defined(__x86_64__)
bool start_host_trace(bool watches_memory) {
  {
    const UntrappedScope untrapped;
    if (!other_program_threads().empty() || may_miss_a_fault() || !read_address_space() || !is_small_enough())
      return false;
    catch_faults();
    tracer = {.is_on = true, .memory_before = watches_memory ? std::optional(sum_of_memory()) : std::nullopt};
  }
  set_trap_flag(true);
  return true;
}

std::optional<HostTrace> finish_host_trace() {
  set_trap_flag(false);
  const UntrappedScope untrapped;
  const Tracer done = tracer;
  std::memset(static_cast<void*>(&tracer), 0, sizeof tracer);
  if (done.has_failed || done.steps == 0) return std::nullopt;
  return HostTrace{done.outermost, done.memory_before ? sum_of_memory() - *done.memory_before : 0};
}

std::optional<bool> on_traced_step(const ucontext_t& context) {
  if (!tracer.is_on || tracer.has_failed) return std::nullopt;
  const greg_t* registers = context.uc_mcontext.gregs;
  const auto position = static_cast<uintptr_t>(registers[REG_RIP]);
  const auto stack_pointer = static_cast<uintptr_t>(registers[REG_RSP]);
  tracer.has_failed = ++tracer.steps > kMaxSteps || address_space.clock_code.contains(position) ||
                      !address_space.stack.contains(stack_pointer) ||
                      learns_from_outside(reinterpret_cast<const uint8_t*>(position));
  if (!tracer.has_failed && stack_pointer > tracer.outermost.stack_pointer) {
    uint64_t hash = AddressRange{stack_pointer, address_space.stack.end}.hash();
    for (const int kept : {REG_RIP, REG_RBX, REG_RBP, REG_R12, REG_R13, REG_R14, REG_R15})
      hash = scramble(hash + registers[kept]);
    tracer.outermost = {stack_pointer, hash};
  }
  return !tracer.has_failed && (registers[REG_EFL] & kTrapFlag) != 0;
}
#else
bool start_host_trace(bool) { return false; }
std::optional<HostTrace> finish_host_trace() { return std::nullopt; }
std::optional<bool> on_traced_step(const ucontext_t&) { return std::nullopt; }
#endif

}  // namespace warpfuzz::device
