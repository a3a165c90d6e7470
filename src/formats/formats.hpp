#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "warpfuzz/literal.hpp"

/// Readers take a file's bytes, and its name for messages. They throw a `Refusal` that starts with the name
/// and the line or byte of the first mistake, and they allocate in proportion to the bytes, whatever a header
/// claims. What a writer makes reads back exactly.
namespace warpfuzz {

/// The extension that tells a file's format, in lower case and without that of a compressor: ".mtx" for
/// "A.MTX.gz".
std::string format_extension(const std::string& name);

/// Tells the format from the content, or else from the name. `read_input_file` also unpacks.
Literal read_literal(std::string_view bytes, const std::string& name);

/// A coordinate file gives a sparse matrix and an array file a dense one. Symmetric entries are mirrored and
/// duplicates are summed. `first_line` is the number of the line that `text` starts on.
Literal read_matrix_market(std::string_view text, const std::string& name, size_t first_line = 1);
/// Reads the same, and also coordinates without a banner if they can mean only one matrix.
Literal read_mtx_file(std::string_view text, const std::string& name);
Literal read_hicsr(std::string_view bytes, const std::string& name);
Literal read_npy(std::string_view bytes, const std::string& name);
/// Reads unsigned numbers, which are decimal unless they start with `0x`. In a `.hex` file with no `0x` they
/// are all hexadecimal.
Literal read_operands(std::string_view text, const std::string& name);

/// Takes a sparse or a dense matrix.
std::string write_matrix_market(const Literal& matrix);
std::string write_hicsr(const Literal& sparse);
/// Whether NumPy has a type for the values. It has none for integers that need a sign and all 64 bits too.
bool fits_npy(const Literal& dense);
std::string write_npy(const Literal& dense);
/// Writes each number in hexadecimal on a line of its own.
std::string write_operands(const Literal& numbers);

struct LiteralFile {
  std::string_view extension;  ///< ".npy" for a dense matrix that fits it, ".mtx" for any other, or ".hex".
  std::string bytes;
};

/// Writes the data in the usual format for its kind.
LiteralFile write_literal(const Literal& data);
/// Writes Matrix Market or hexadecimal text, which can be pasted into a page and read back.
std::string write_literal_as_text(const Literal& data);

}  // namespace warpfuzz
