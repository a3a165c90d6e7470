#pragma once

#include "harness/run/membership.hpp"

namespace warpfuzz::run {

/// From now on this process tells the run of a fatal signal, with its stack, before it dies of it. A signal
/// that the program handles is left to the program.
void watch_for_crashes(Membership& membership);

}  // namespace warpfuzz::run
