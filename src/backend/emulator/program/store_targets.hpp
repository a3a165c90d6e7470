#pragma once

#include "backend/emulator/program/kernel.hpp"

namespace warpfuzz::emulator {

/// Adds to `targets` the pointers from which a function's stores to global memory may get their addresses. It
/// must come before launch constants are hoisted.
void find_store_targets(const FlowGraph& graph, const Function& function, StoreTargets& targets);

}  // namespace warpfuzz::emulator
