#pragma once

#include <string>
#include <vector>

#include "warpfuzz/property.hpp"

namespace warpfuzz {

using Targets = std::vector<const Property*>;

/// Returns the targets, sorted by name. Throws a `Refusal` if one has a bad name, shares its name, or lists
/// an unknown device model.
Targets all_targets();

/// Forgets the targets that the program was built with.
void clear_targets();

bool is_planted(const Property& target);

/// Throws a `Refusal` if there is none of that name.
const Property& target_named(const std::string& name);

/// Returns the targets that any of `patterns` selects: a name, a family or a glob. Only a pattern with a `+`
/// selects planted defects, and no pattern means all the correct targets. Throws a `Refusal` if a pattern
/// selects nothing.
Targets select_targets(const std::vector<std::string>& patterns);

/// Returns the models that a target's cases range over: none if it does not support a `pinned` one. A target
/// that lists no model runs on the default one, or on any that is pinned.
std::vector<std::string> devices_of(const Property& target, const std::string& pinned);

}  // namespace warpfuzz
