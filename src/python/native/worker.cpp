// These functions make an interpreter into a worker.
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "harness/execution/worker_main.hpp"
#include "harness/workers/shared_state.hpp"
#include "python/native/running_case.hpp"
#include "support/resident_bytes.hpp"
#include "warpfuzz/property.hpp"

bool warpfuzz_case_has_ended = false;

namespace warpfuzz::python {
namespace {

SharedState* worker_state = nullptr;

}  // namespace

RunningCase& running_case() {
  static RunningCase instance;
  return instance;
}

extern "C" {

/// Serves the target that `words`, a worker's arguments, name. It returns only if that cannot be done.
void warpfuzz_serve(size_t count, const char* const* words, void (*property)()) try {
  const std::vector<std::string> arguments(words, words + count);
  register_property({arguments.at(2), [property](Case& c) {
                       running_case() = {&c};
                       warpfuzz_case_has_ended = false;
                       property();
                       if (running_case().ending) std::rethrow_exception(running_case().ending);
                     }});
  serve_if_worker(arguments,
                  [](SharedState& shared, Executor& /*executor*/, const std::function<void()>& serve) {
                    worker_state = &shared;
                    serve();
                  });
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
}

/// The time and the memory that a worker takes between a true and a false count against no case.
void warpfuzz_set_compiling(bool is_compiling) {
  static uint64_t bytes_before = 0;
  if (worker_state == nullptr) return;
  const uint64_t bytes = resident_bytes(getpid());
  if (!is_compiling && bytes > bytes_before) worker_state->baseline_bytes += bytes - bytes_before;
  bytes_before = bytes;
  worker_state->is_compiling = is_compiling;
}

}  // extern "C"

}  // namespace warpfuzz::python
