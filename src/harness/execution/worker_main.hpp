#pragma once

#include <functional>
#include <string>
#include <vector>

namespace warpfuzz {

class Executor;
struct SharedState;

/// Gets control once the device is set up. It must call `serve`, which returns when the supervisor has gone.
using WorkerHost =
    std::function<void(SharedState& shared, Executor& executor, const std::function<void()>& serve)>;

/// If a supervisor started this process as a worker, serves it and never returns. `arguments` are those of
/// `main`.
void serve_if_worker(const std::vector<std::string>& arguments, const WorkerHost& host = {});

}  // namespace warpfuzz
