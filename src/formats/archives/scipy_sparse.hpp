#pragma once

#include <optional>
#include <string>

#include "formats/archives/unpacker.hpp"
#include "warpfuzz/literal.hpp"

namespace warpfuzz {

/// The matrix that `scipy.sparse.save_npz` wrote as these members, or nothing if they name no layout.
/// Duplicates are summed. Explicit zeros stay, except in the layouts that pad with zeros, `bsr` and `dia`.
/// Throws a `Refusal` that starts with `name`.
std::optional<Literal> read_scipy_sparse(const Members& members, const std::string& name);

}  // namespace warpfuzz
