#pragma once

#include <cstdint>

#include "device/host_frames/call_stack.hpp"

namespace warpfuzz::device {

/// The program touched a closed page.
struct HostFault {
  uintptr_t address = 0;
  uintptr_t instruction = 0;
  bool is_write = false;  ///< It is also false where the processor does not say.
  CallStack stack;        ///< It is empty in a first look, which only decides whether a finding is due.
};

enum class FaultVerdict : uint8_t {
  Foreign,  ///< The page is not the core's, so the earlier handler gets the signal.
  Finding,  ///< The first look has found a race. Ask again, with the stack.
  Opened,   ///< The page is open now.
  Step,     ///< The page is open for one instruction; `close_after_step` follows.
};

/// Puts the core's handlers in front of those that are installed now, unless they are there already.
void catch_faults();
/// The same for the handler of trapped system calls.
void catch_trapped_calls();

// The context answers these.
FaultVerdict judge_fault(const HostFault& fault);
void close_after_step(uintptr_t address);

}  // namespace warpfuzz::device
