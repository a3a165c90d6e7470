#pragma once

#include <cstddef>
#include <optional>

#include "cases/choice.hpp"
#include "warpfuzz/case.hpp"

/// A size is a choice that may make a case larger: an integer, the length of some bytes, or the length of a
/// collection, which goes by the position of its first element.
namespace warpfuzz {

/// Each label is as likely as another, however many choices have it.
std::optional<size_t> pick_size(const Choices& choices, Rng& rng);

double size_at(const Choices& choices, size_t position);

/// Earlier choices keep their positions. New bytes and elements repeat the old ones, or are all different.
/// An integer may pass its recorded bound, which depends on other choices; the draw holds it to the true one.
void resize(Choices& choices, size_t position, double size, Rng& rng);

}  // namespace warpfuzz
