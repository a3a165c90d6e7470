#pragma once

#include "cases/script.hpp"
#include "warpfuzz/case.hpp"

namespace warpfuzz::libfuzzer {

/// Returns a script that encodes to fewer bytes, if there is one, for -minimize_crash. It needs no trace,
/// since a failing input cannot be run to get one. What is left out takes its simplest value, so that a
/// shorter input is a simpler case too.
Script shorten(Script script, Rng& rng);

}  // namespace warpfuzz::libfuzzer
