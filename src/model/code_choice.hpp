#pragma once

#include <compare>
#include <string>

namespace warpfuzz {

/// `CodeChoice` says which of a fat binary's architectures runs. The names are nvcc's, such as "sm_90a".
struct CodeChoice {
  std::string taken;
  /// NVIDIA's runtime would take this one on that card, since it prefers machine code to PTX. It is empty if
  /// all the code is too new for the card.
  std::string on_card;

  auto operator<=>(const CodeChoice&) const = default;
};

}  // namespace warpfuzz
