#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "backend/emulator/checks/records.hpp"
#include "backend/emulator/execution/shadow.hpp"
#include "backend/emulator/memory/thread_stacks.hpp"
#include "backend/emulator/program/kernel.hpp"

namespace warpfuzz::emulator {

struct Block;
struct Launch;

inline constexpr uint32_t kWarpsInGroup = 4;

/// One call of one function, by the lanes that made it together.
struct Frame {
  ShadowFile shadow;
  const Function* function = nullptr;
  MeteredArray<Lanes<uint32_t>> registers;
  const Lanes<uint32_t>* constants = nullptr;  ///< The kernel's own function has its launch's copy.
  LaneMask lanes = 0;                          ///< These lanes have not returned from the frame.
  uint32_t depth = 0;
  uint32_t stack_base = 0;
  uint32_t least_real_stack = 0;  ///< A GPU needs at least this many bytes for the calls down to here.
  bool is_in_recursion = false;
  Frame* caller = nullptr;
  const Instruction* call = nullptr;
  const CallPath* path = nullptr;  ///< It is null if the way here is not among the kernel's paths.
  uint32_t site_offset = 0;        ///< The path's, or zero.

  void follow(const CallPath* way) {
    path = way;
    site_offset = way == nullptr ? 0 : way->site_offset;
  }
};

enum class Wait : uint8_t { None, Collective, Barrier, Condition };

/// Lanes at one instruction that are not running now. If they wait, it is in the instruction before `next`.
struct LaneGroup {
  LaneGroup(Frame* in, const Instruction* at, LaneMask which, Wait reason = Wait::None, uint8_t number = 0)
      : frame(in), next(at), lanes(which), wait(reason), barrier(number) {}

  Frame* frame;
  const Instruction* next;
  LaneMask lanes;
  Wait wait;
  uint8_t barrier;

  const Instruction& waiting_in() const { return *(next - 1); }
};

/// Up to 32 threads. One group of its lanes runs at a time; the others are parked, ready or waiting.
struct Warp {
  // The running group.
  std::array<std::byte*, 3> banks{};
  const Instruction* next = nullptr;
  /// Running ends here or beyond, to let other lanes join or catch up.
  const Instruction* stop_at = nullptr;
  Frame* frame = nullptr;
  LaneMask active = 0;
  /// This is the latest `ld` or `st`, if the whole warp ran it on adjacent bytes.
  const Instruction* contiguous_access = nullptr;

  LaneMask live = 0;     ///< Lanes that exist and have not exited.
  LaneMask resting = 0;  ///< Lanes that spin, and run again only when no others can.
  uint64_t executed = 0;
  uint64_t turn_end = 0;
  bool polled = false;  ///< It read what another thread may change, since it last jumped back.
  bool polled_since_clock = false;
  uint8_t futile_polls = 0;
  uint64_t changes_at_last_poll = 0;
  uint64_t executed_at_last_poll = 0;
  uint64_t diverged_since = 0;
  LaneMask at_cluster_barrier = 0;    ///< They have arrived in its current phase.
  LaneMask past_cluster_arrival = 0;  ///< They have arrived, and have not waited since.
  LaneMask have_started_dependents = 0;
  uint32_t product_groups = 0;  ///< It has committed so many groups of `wgmma`.
  uint32_t register_count = 0;  ///< It is zero until `setmaxnreg` changes it.

  Launch* launch = nullptr;
  Block* block = nullptr;
  uint32_t index = 0;
  std::vector<LaneGroup> parked;
  ThreadStacks stacks;
  std::vector<std::unique_ptr<Frame>> frames;
  std::vector<Frame*> spare_frames;
  checks::WarpRecords records;

  template <class T>
  Stored<T>* values(const Operand& operand) const {
    return reinterpret_cast<Stored<T>*>(banks[static_cast<size_t>(operand.bank)] + operand.offset);
  }
  LaneMask predicate(const Operand& operand) const {
    return *values<LaneMask>(operand) ^ static_cast<LaneMask>(int32_t{operand.flip});
  }
  void set_predicate(const Operand& operand, LaneMask truth, LaneMask lanes) const {
    LaneMask& stored = *values<LaneMask>(operand);
    stored = (stored & ~lanes) | (truth & lanes);
  }
  /// One lane of an operand of any type, zero-extended.
  uint64_t value(const Operand& operand, uint32_t lane) const {
    if (operand.is_predicate()) return (predicate(operand) >> lane) & 1;
    return operand.is_wide() ? values<uint64_t>(operand)[lane]
                             : values<uint32_t>(operand)[lane] & operand.value_bits();
  }
  void set_value(const Operand& operand, uint32_t lane, uint64_t bits) const;
  /// Gives what an access adds to input 0 for its address.
  uint64_t displacement_of(const Instruction& in) const {
    return in.immediate + (in.added_pointer == 0 ? 0 : *values<uint64_t>({.offset = in.added_pointer}));
  }

  /// The place in `Kernel::memory_sites` of an access by the running group.
  uint32_t site_of(const Instruction& in) const { return in.site + frame->site_offset; }

  /// Starts the kernel with `lanes`, forgetting what ran before.
  void start(LaneMask lanes);
  Frame& open_frame(const Function& function, LaneMask lanes, Frame* caller);
  void leave_frame(Frame& left, LaneMask lanes);
  /// Makes `values` and its kin refer to a frame.
  void bind(Frame& bound) {
    frame = &bound;
    banks[static_cast<size_t>(Bank::Registers)] = reinterpret_cast<std::byte*>(bound.registers.data());
    // Only `Function::launch_constants` write there, into the launch's copy, before any thread runs.
    banks[static_cast<size_t>(Bank::Constants)] =
        reinterpret_cast<std::byte*>(const_cast<Lanes<uint32_t>*>(bound.constants));
  }

  /// Lets the scheduler choose again after this instruction.
  void pause() { stop_at = next; }
  void park(Wait wait = Wait::None, uint8_t barrier = 0) {
    parked.emplace_back(frame, next, std::exchange(active, 0), wait, barrier);
    pause();
  }
  /// Activates the ready lanes that are furthest behind. False if there are none, or all of them rest.
  bool resume();
  LaneMask ready_lanes() const;

 private:
  void move_to(const LaneGroup& group);
  bool resume_among_groups();
};

/// Runs ready lanes until all wait, rest or exit, or about `instructions` have been executed.
void run_turn(Warp& warp, uint64_t instructions);

}  // namespace warpfuzz::emulator
