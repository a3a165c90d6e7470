#pragma once

#include "model/finding.hpp"

/// One missing barrier makes each access before it race with each one after it. Those races have their own
/// signatures, and are still one bug.
namespace warpfuzz {

/// Says whether the first is a data race, and the barrier that orders it would most likely cure the other
/// too: another race, or a read that came before the store and so found nothing.
bool lack_one_barrier(const Finding& race, const Finding& other);

/// Says whether both lack one barrier within one kernel, and on one allocation or variable. That is sure
/// enough to let a known race stand for the other.
bool is_another_view(const Finding& race, const Finding& other);

}  // namespace warpfuzz
