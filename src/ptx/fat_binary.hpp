#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace warpfuzz::ptx {

/// Returns the newest PTX in a fat binary that `architecture` (such as 90) accepts, or else the oldest. It
/// returns nothing if there is no PTX, and throws a `Refusal` if the image is damaged.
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

}  // namespace warpfuzz::ptx
