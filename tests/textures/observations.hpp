#pragma once

#include <cstdint>
#include <map>
#include <string>

/// What the same calls give on a card and on the emulator: a digest of many results, or an error code.
namespace textures {

using Observations = std::map<std::string, uint64_t>;

// These are correct uses.
Observations observe_lookups();
Observations observe_borders();
Observations observe_surfaces();
Observations observe_copies();
Observations observe_queries();

/// These are faults that a card survives.
Observations observe_mistakes();

}  // namespace textures
