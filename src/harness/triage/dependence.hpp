#pragma once

#include <optional>

#include "harness/triage/reproducer.hpp"

/// These functions find what a failure depends on besides its input. Each runs the example's choices with one
/// thing changed, and returns nothing if there was nothing to try.
namespace warpfuzz {

enum class Breadth : uint8_t {
  Quick,  ///< This tries 8 schedules, and the oldest and the newest model.
  Full,   ///< This tries 16 schedules, and every model.
};

std::optional<Dependence> dependence_on_schedule(Reproducer& reproducer, const Example& example,
                                                 Breadth breadth);

/// A target that lists its models is tried on those, whatever the breadth.
std::optional<Dependence> dependence_on_device(Reproducer& reproducer, const Example& example,
                                               Breadth breadth);

}  // namespace warpfuzz
