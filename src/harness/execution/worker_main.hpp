#pragma once

#include <functional>
#include <string>
#include <vector>

namespace warpfuzz {

struct SharedState;

/// If a supervisor started this process as a worker, serves it and never returns. `arguments` are those of
/// `main`.
void serve_if_worker(const std::vector<std::string>& arguments,
                     const std::function<void(SharedState&)>& on_start = {});

}  // namespace warpfuzz
