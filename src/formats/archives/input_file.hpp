#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "warpfuzz/literal.hpp"

namespace warpfuzz {

/// The largest file, and the most that one file may unpack to.
inline constexpr size_t kMaxInputBytes = size_t{2} << 30;

struct ParsedInput {
  std::string name;  ///< "ARCHIVE:MEMBER" if the data is that of one member.
  Literal data;
};

/// Reads what `read_literal` does, also if it is compressed or in an archive, and SciPy's sparse matrices.
/// Throws a `Refusal` that starts with the name; if it is unclear which member is meant, that lists them.
ParsedInput read_input_file(std::string_view bytes, const std::string& name,
                            size_t max_unpacked_bytes = kMaxInputBytes);

}  // namespace warpfuzz
