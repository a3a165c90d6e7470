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

/// The PTX behind the argument of `__cudaRegisterFatBinary`: one text, or one for each object linked with
/// `-rdc`. It is a `Refusal` if there is none.
std::vector<std::string> extract_registered_ptx(const void* wrapper, int architecture);

}  // namespace warpfuzz::ptx
