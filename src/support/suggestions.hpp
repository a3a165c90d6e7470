#pragma once

#include <span>
#include <string>
#include <string_view>

namespace warpfuzz {

/// Gives text such as "; did you mean 'check'?", for the end of an error about `word`. If no candidate is
/// close, it gives `otherwise`.
std::string suggestion(std::string_view word, std::span<const std::string> candidates,
                       std::string_view otherwise = "");

}  // namespace warpfuzz
