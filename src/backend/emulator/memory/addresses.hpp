#pragma once

#include <algorithm>
#include <cstdint>

/// The emulator's generic address space. Objects lie far apart, each in the middle of a window of its own, so
/// even a wild pointer still tells which object it came from. Addresses below the first window are the
/// host's.
namespace warpfuzz::emulator {

inline constexpr uint32_t kWindowShift = 40;
constexpr uint64_t window_of(uint64_t address) { return address >> kWindowShift; }
constexpr uint64_t window_start(uint64_t window) { return window << kWindowShift; }
constexpr uint64_t window_middle(uint64_t window) { return window_start(window) + window_start(1) / 2; }
/// Gives the address at the same offset in another window.
constexpr uint64_t moved_to(uint64_t window, uint64_t address) {
  return window_start(window) + address % window_start(1);
}

inline constexpr uint64_t kSharedWindow = 0x100;
inline constexpr uint64_t kLocalWindow = 0x101;
inline constexpr uint64_t kFunctionWindow = 0x102;
inline constexpr uint64_t kParameterWindow = 0x103;
inline constexpr uint64_t kFirstAllocationWindow = 0x110;
inline constexpr uint64_t kWindowCount = uint64_t{1} << 23;

/// Shared and local addresses have 32 bits; the generic form adds the middle of the space's window.
constexpr uint64_t generic_address(uint64_t window, uint32_t address) {
  return window_middle(window) + address;
}

/// Most kernels have their shared variables far apart too.
inline constexpr uint32_t kSharedVariableShift = 22;
inline constexpr uint32_t kMaxSharedVariables = (1U << (32 - kSharedVariableShift)) - 1;
constexpr uint32_t sparse_variable_address(uint32_t index) {
  return (2 * index + 3) << (kSharedVariableShift - 1);
}
constexpr uint64_t sparse_variable_at(uint64_t generic) {
  return ((generic - window_middle(kSharedWindow)) >> kSharedVariableShift) - 1;
}

/// A `wgmma` descriptor keeps 18 bits of an address, a swizzle depends on its low bits, and an address in a
/// peer block needs high ones. So kernels that use those have compact addresses: a card's, but for a gap of 1
/// KiB after each variable. Above them stands zero for the block's own memory, or else one more than a rank.
inline constexpr uint32_t kCompactSharedBytes = 1U << 18;
inline constexpr uint32_t kRankUnit = 1U << 24;
constexpr uint64_t in_block_of_rank(uint64_t address, uint32_t rank) {
  return address - (address & 0xff000000) + uint64_t{std::min(rank, 0xfeU) + 1} * kRankUnit;
}

/// A local address is an object's number above a position in the thread's stack.
inline constexpr uint32_t kLocalObjectShift = 20;
inline constexpr uint32_t kMaxLocalObjects = 1U << (32 - kLocalObjectShift);
inline constexpr uint32_t kStackBias = 1U << 18;
inline constexpr uint32_t kMaxStackBytes = 512 * 1024;
constexpr uint32_t local_address(uint32_t object, uint32_t stack_offset) {
  return (object << kLocalObjectShift) + kStackBias + stack_offset;
}

inline constexpr uint32_t kParameterShift = 24;
constexpr uint64_t parameter_address(uint64_t index) {
  return window_middle(kParameterWindow) + (index << kParameterShift);
}
/// Compilers may keep a parameter's address in 32 bits, which leaves out its window.
inline constexpr uint32_t kMostShortParameters = (1U << (32 - kParameterShift)) - 1;
constexpr uint64_t whole_parameter_address(uint64_t address) {
  return address >> 32 == 0 ? parameter_address(0) + address : address;
}
/// The nearest, so that an address just before a parameter is still held against it.
constexpr uint64_t parameter_at(uint64_t address) {
  return (address - parameter_address(0) + (1 << (kParameterShift - 1))) >> kParameterShift;
}

inline constexpr uint32_t kFunctionAddressStep = 16;

}  // namespace warpfuzz::emulator
