#pragma once

namespace warpfuzz::libraries {

/// Refuses a function that warpfuzz does not implement. If it returns, the result is no library's success.
int refuse_routine(const char* name);

}  // namespace warpfuzz::libraries

/// The caller's arguments are never read, so one signature serves for all.
#define WARPFUZZ_REFUSE_ROUTINE(symbol, name) \
  extern "C" int symbol() { return warpfuzz::libraries::refuse_routine(name); }
