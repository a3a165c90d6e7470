#pragma once

#include <cstdint>
#include <span>
#include <string_view>

/// What the generated list of the driver's functions is written with.
namespace warpfuzz::driver_api {

// Each parameter of a function that has a twin is passed as one machine word, and none has more than these.
// So one signature serves for all.
// clang-format off
#define WARPFUZZ_WORDS(type) type a, type b, type c, type d, type e, type f, type g, type h, type i, type j, type k
// clang-format on
using DriverFunction = int(WARPFUZZ_WORDS(uintptr_t));

struct EntryPoint {
  const char* name;
  int version;  ///< The first CUDA version in which the name stands for this function.
  bool is_per_thread;
  DriverFunction* function;
};

/// The versions of a name come in rising order, each before its per-thread twin.
std::span<const EntryPoint> entry_points();

/// Refuses a function that warpfuzz does not implement.
int refuse_driver_call(std::string_view function);
/// Calls `function` with the null stream standing for the thread's own stream.
int call_per_thread(DriverFunction* function, WARPFUZZ_WORDS(uintptr_t));

}  // namespace warpfuzz::driver_api

#define WARPFUZZ_REFUSE_DRIVER_CALL(symbol, name) \
  extern "C" int symbol(WARPFUZZ_WORDS([[maybe_unused]] uintptr_t)) { return refuse_driver_call(name); }

#define WARPFUZZ_DRIVER_TWIN(twin, symbol) \
  extern "C" int twin(WARPFUZZ_WORDS(uintptr_t)) { return call_per_thread(symbol, WARPFUZZ_WORDS()); }
