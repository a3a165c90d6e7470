#pragma once

#include <optional>

#include "harness/triage/reproducer.hpp"

/// What a failure depends on besides its input. Each function runs the example's choices with one thing
/// changed, and gives nothing if there was nothing to try.
namespace warpfuzz {

enum class Breadth : uint8_t {
  Quick,  ///< 8 schedules; the oldest and the newest model.
  Full,   ///< 16 schedules; every model.
};

std::optional<Dependence> dependence_on_schedule(Reproducer& reproducer, const Example& example,
                                                 Breadth breadth);

/// A target that lists its models is tried on those, whatever the breadth.
std::optional<Dependence> dependence_on_device(Reproducer& reproducer, const Example& example,
                                               Breadth breadth);

}  // namespace warpfuzz
