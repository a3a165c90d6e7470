#pragma once

#include <string>
#include <vector>

namespace warpfuzz {

/// If a supervisor started this process as a worker, serves it and never returns. `arguments` are those of
/// `main`.
void serve_if_worker(const std::vector<std::string>& arguments);

}  // namespace warpfuzz
