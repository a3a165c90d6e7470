#pragma once

#include <string>
#include <vector>

#include "drivers/executor.hpp"

namespace warpfuzz {

/// Hands the worker over to libFuzzer. After a case with findings or new coverage, or when asked to, it
/// reports to the supervisor and waits. `seeds` are encoded scripts; `coverage` is the executor's.
[[noreturn]] void run_fuzz_loop(Executor& executor, Coverage& coverage, SharedState& shared, Channel& channel,
                                std::vector<std::string> seeds);

}  // namespace warpfuzz
