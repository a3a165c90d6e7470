#pragma once

#include <cstdint>
#include <span>

#include "backend/emulator/lanes.hpp"
#include "ptx/syntax.hpp"

namespace warpfuzz::emulator {

struct Function;
struct Instruction;
struct Warp;

/// Executes an instruction for `lanes`, which is never empty.
using Handler = void (*)(Warp& warp, const Instruction& instruction, LaneMask lanes);

enum class Bank : uint8_t { Registers, Constants, Scratch };

/// Where an instruction finds 32 values, or a predicate's mask. Constants are stored for every lane too, so
/// that handlers need no variants for them.
struct Operand {
  uint32_t offset = 0;  ///< It counts bytes within the operand's bank.
  uint32_t slot = 0;  ///< The register's number, virtual until registers are allocated. Zero for a constant.
  Bank bank = Bank::Constants;
  uint8_t bytes = 0;  ///< This is the size of the type that it is used as, or zero for a predicate.
  int16_t flip = 0;   ///< All ones for a negated predicate.

  bool is_register() const { return bank == Bank::Registers; }
  bool is_predicate() const { return bytes == 0; }
  bool is_wide() const { return bytes == 8; }
  /// The bits that belong to its value.
  uint64_t value_bits() const { return is_predicate() ? 1 : low_bits(8 * bytes); }
};

/// The bytes that one operand of `bytes` takes in its bank.
constexpr uint32_t storage_bytes(uint32_t bytes) {
  return bytes == 0 ? sizeof(LaneMask) : bytes == 8 ? sizeof(Lanes<uint64_t>) : sizeof(Lanes<uint32_t>);
}

/// The first constant of every function is a true predicate.
inline constexpr Operand kTrue{};

constexpr Operand negated(Operand predicate) {
  predicate.flip = static_cast<int16_t>(~predicate.flip);
  return predicate;
}

/// How the results depend on the inputs. It is all that the checkers know of an instruction that does not
/// touch memory or synchronise.
enum class Flow : uint8_t {
  Computes,   ///< Every result bit may depend on every input bit.
  Carries,    ///< A result bit depends on the input bits at and below it.
  MovesBits,  ///< It rearranges the bits of its first `data_inputs` inputs, as the others say.
  And,
  Or,
  Xor,
  Selects,     ///< Input 0 if input 2 holds, else input 1.
  Originates,  ///< Its inputs decide where it reads or goes; its results do not derive from them.
  Stores,      ///< Input 0 is an address, and the others go to memory.
  Exchanges,   ///< Input 0 goes to other lanes, and the others decide which.
};

/// What an integer instruction means, for following an index on its way into an address.
enum class Algebra : uint8_t {
  None,
  Copy,
  Add,
  Subtract,
  Multiply,
  MultiplyAdd,
  ShiftLeft,
  Select,
  WidenSigned,  ///< Its 32-bit inputs are widened, then perhaps multiplied and added to.
  WidenUnsigned,
  Quotient,  ///< A division, a right shift or a high product.
  Mask,
};

enum class Scope : uint8_t { Block, Cluster, Device };

/// Who makes an access, which tells what completes it.
enum class Agent : uint8_t {
  Thread,
  Copy,       ///< It is a `cp.async`, `st.async` or `red.async`. All later ones use the asynchronous proxy.
  BulkCopy,   ///< It completes on an mbarrier.
  BulkStore,  ///< It completes with its bulk group.
  Product,    ///< It is a `wgmma`.
};

/// What part the old value has in the one that an atomic stores.
enum class AtomicMode : uint8_t { Computes, Replaces, And, Or };

/// How an instruction touches memory. Its address is input 0 plus `Instruction::immediate`.
struct MemoryUse {
  uint8_t bytes = 0;  ///< Each lane accesses this many. It is zero if the instruction does not touch memory.
  uint8_t spare_bytes = 0;  ///< Widening added this many at the end, which may lie outside the object.
  ptx::Space space = ptx::Space::Generic;
  Scope scope = Scope::Device;
  Agent agent = Agent::Thread;
  bool stays_in_block : 1 = false;  ///< It names `.shared::cta`, and so cannot reach a peer's memory.
  bool goes_by_tensor_map : 1 = false;
  bool is_mbarrier : 1 = false;
  bool in_frame : 1 = false;  ///< The address counts from the start of the function's stack frame.
  bool reads : 1 = false;
  bool writes : 1 = false;
  bool strong : 1 = false;     ///< Atomic or volatile.
  bool is_atomic : 1 = false;  ///< It is an `atom` or a `red`.
  bool is_volatile : 1 = false;
  bool is_volatile_data : 1 =
      false;                  ///< It is a volatile load that races as a plain one does, under `--strict`.
  bool is_guess : 1 = false;  ///< It is a plain load for a compare-and-swap to verify, and counts as strong.
  bool may_overhang : 1 = false;  ///< It may be updating a byte or half through the word that holds it.
  bool acquires : 1 = false;
  bool releases : 1 = false;
  bool bypasses_l1 : 1 = false;   ///< It is a `.cg` or `.cv` load, which cannot find a stale copy.
  bool non_coherent : 1 = false;  ///< It is an `.nc` load, whose cache is never refreshed within a launch.
  bool polls : 1 = false;  ///< It is an atomic that adds or sets no bit, such as `atomicAdd(flag, 0)`: a load
                           ///< in all but name.
  bool extends_sign : 1 = false;
};

/// Reasons to look at an instruction even while no register has shadow state.
enum Watch : uint8_t { WatchOverflow = 1, WatchComparison = 2, WatchFirstRun = 4, WatchProduct = 8 };

/// A comparison of integers has this as its `immediate`. Its result may still be inverted.
enum class IntegerTest : uint8_t { Equal, UnsignedLess, SignedLess };

/// What an instruction's results can affect for as long as the thread stays in a loop.
enum class Bearing : uint8_t {
  Steers,      ///< They can decide a branch or an address, or go to other lanes or functions.
  OnlyStored,  ///< They can go to shared or global memory.
  OnlyCounts,
};

/// What the interpreter must do beside calling the handler.
enum class Step : uint8_t {
  Plain,
  Guarded,
  Steers,  ///< It may block or leave. Only such a handler may use the warp's position and count.
};

/// Sets of registers are approximated in one word, so registers far apart may share a bit.
constexpr uint64_t slot_bit(uint32_t slot) { return uint64_t{1} << slot % 64; }

struct Instruction {
  Handler handler = nullptr;
  const Operand* results = nullptr;
  const Operand* inputs = nullptr;
  uint64_t slot_bits = 0;  ///< The `slot_bit` of each register that it reads or writes.
  mutable uint8_t watch = 0;
  Step step = Step::Plain;
  uint8_t result_count = 0;
  uint8_t input_count = 0;
  Operand guard = kTrue;
  uint64_t immediate = 0;  ///< Its meaning is up to the handler, as is that of `mode`.
  uint32_t mode = 0;
  uint32_t site = 0;  ///< Numbers the memory accesses of a kernel; a hash for a branch or comparison.
  const Instruction* const* successors = nullptr;
  MemoryUse memory;
  uint8_t data_inputs = 0;
  Flow flow = Flow::Computes;
  Algebra algebra = Algebra::None;
  bool carries_index = false;    ///< Its result can reach an address.
  uint8_t doubtful_results = 0;  ///< A bit for each result that may turn out to have no effect.
  /// It is a weak access, perhaps to shared or global memory, and all that it loads has an effect.
  bool is_plain_access = false;
  /// Unless it is zero, the access this many instructions back has just run with the same size and input 0.
  uint8_t same_base_before = 0;
  Bearing bearing = Bearing::Steers;
  bool stores_hidden_state =
      false;  ///< It stores something that was computed from results which do not steer.
  /// A load has no effect in a thread whose `tid.x` has one of these bits, if the block has one dimension.
  uint16_t spare_threads = 0;
  /// Unless it is zero, an access adds to its address the constant that lies at this offset in that bank.
  uint32_t added_pointer = 0;
  uint32_t statement = 0;
  uint32_t fragments = 0;  ///< With `WatchProduct`, its operands start here in `Function::fragment_numbers`.
  const Function* function = nullptr;

  std::span<const Operand> all_results() const { return {results, result_count}; }
  std::span<const Operand> all_inputs() const { return {inputs, input_count}; }
};

/// It stands for the load behind poison. Poison counts as computed, since that keeps its origin in memory.
inline constexpr Instruction kDroppedLoad;

}  // namespace warpfuzz::emulator
