#pragma once

#include <string_view>

namespace warpfuzz::driver_api {

/// Ends the process, and says whose use of the driver warpfuzz cannot follow.
[[noreturn]] void refuse_driver_call(std::string_view function);

}  // namespace warpfuzz::driver_api

/// Weak, so that a function which the stand-in does implement takes its place.
#define WARPFUZZ_REFUSE_DRIVER_CALL(symbol, name) \
  extern "C" [[gnu::weak]] void symbol() { warpfuzz::driver_api::refuse_driver_call(name); }
