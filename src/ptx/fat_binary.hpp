#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace warpfuzz::ptx {

/// The newest PTX in a fat binary that `architecture` (such as 90) accepts, else the oldest; nothing if it
/// holds no PTX. A damaged image is a `Refusal`.
std::optional<std::string> extract_ptx(std::span<const std::byte> image, int architecture);

/// The fat binary behind the argument of `__cudaRegisterFatBinary`.
std::span<const std::byte> registered_image(const void* wrapper);

/// Its PTX: no text, one, or one for each object linked with `-rdc`.
std::vector<std::string> registered_ptx(const void* wrapper, int architecture);
/// The same, but it is a `Refusal` if there is none.
std::vector<std::string> extract_registered_ptx(const void* wrapper, int architecture);

}  // namespace warpfuzz::ptx
