// This takes the place of the folder's other sources in a parent project that has no libarchive.
#include <fmt/core.h>

#include "formats/archives/input_file.hpp"
#include "formats/formats.hpp"
#include "support/errors.hpp"

namespace warpfuzz {

ParsedInput read_input_file(std::string_view bytes, const std::string& name, size_t /*max_unpacked_bytes*/) {
  try {
    return {name, read_literal(bytes, name)};
  } catch (const Refusal& refusal) {
    throw Refusal(fmt::format(
        "{}. If the file is compressed, an archive or a .npz: this program was built without libarchive, so "
        "install libarchive-dev and run CMake again",
        refusal.what()));
  }
}

}  // namespace warpfuzz
