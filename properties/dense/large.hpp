#pragma once

#include <cstddef>
#include <warpfuzz/warpfuzz.hpp>

/// Matrices for `--size large`. They repeat a small tile, so that neither the host's copy nor the oracle's
/// work grows with them.
namespace properties {

/// Which lines of a large matrix repeat: those for which a kernel computes one result each.
enum class Repeat : uint8_t { Rows, Columns, Nothing };

/// Mostly near `max_elements`, which bounds its extent too.
warpfuzz::MatrixShape draw_large_shape(warpfuzz::Case& c, std::string_view label, int64_t max_elements,
                                       Repeat repeat);

/// The top left part that the rest repeats; in an ordinary case, the whole.
warpfuzz::MatrixShape tile_of(warpfuzz::Case& c, const warpfuzz::MatrixShape& shape, Repeat repeat);

/// Fills a matrix on the device with copies of a packed tile.
void upload_repeated(warpfuzz::Case& c, void* matrix, const warpfuzz::MatrixShape& shape, const void* packed,
                     const warpfuzz::MatrixShape& tile, size_t element_bytes);

}  // namespace properties
