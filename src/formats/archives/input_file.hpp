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

/// Reads the formats of `read_literal`, also when they are compressed or in an archive, and SciPy's sparse
/// matrices. Throws a `Refusal` that starts with `name`. If it is unclear which member of an archive is
/// meant, the refusal lists the members.
ParsedInput read_input_file(std::string_view bytes, const std::string& name,
                            size_t max_unpacked_bytes = kMaxInputBytes);

}  // namespace warpfuzz
