#pragma once

#include <string>

#include "harness/execution/executor.hpp"

namespace warpfuzz {

/// Hands the worker over to libFuzzer. After a case with findings or new coverage, or when asked to, it
/// reports to the supervisor and waits. `seed` is an encoded script to run first, or empty; `coverage` is the
/// executor's.
[[noreturn]] void run_fuzz_loop(Executor& executor, Coverage& coverage, SharedState& shared, Channel& channel,
                                std::string seed);

}  // namespace warpfuzz
