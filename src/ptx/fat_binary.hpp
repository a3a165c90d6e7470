#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/code_choice.hpp"

namespace warpfuzz::ptx {

/// Returns the PTX in a fat binary that suits a card of `architecture`, such as 90. That is the PTX of the
/// machine code that the card would run; or else the newest that the card accepts, and of that the most
/// specific; or else the oldest that is generic. It returns nothing if there is no such PTX, and throws a
/// `Refusal` if the image is damaged.
std::optional<std::string> extract_ptx(std::span<const std::byte> image, int architecture);

/// The fat binary behind the argument of `__cudaRegisterFatBinary`.
std::span<const std::byte> registered_image(const void* wrapper);

/// Returns its machine code, which is chosen as PTX is. It is empty if there is none.
std::string registered_cubin(const void* wrapper, int architecture);
/// Whether its PTX is to be compiled with `-maxrregcount`.
bool caps_registers(const void* wrapper, int architecture);

/// Returns the PTX of that fat binary. There may be no text, one, or one for each object linked with `-rdc`.
std::vector<std::string> registered_ptx(const void* wrapper, int architecture);
/// Returns the same, but throws a `Refusal` if there is none.
std::vector<std::string> extract_registered_ptx(const void* wrapper, int architecture);

/// Says which architectures `registered_ptx` takes. If it takes none, or without `takes_ptx`, the card
/// chooses.
std::vector<CodeChoice> code_choices(const void* wrapper, int architecture, bool takes_ptx);

}  // namespace warpfuzz::ptx
