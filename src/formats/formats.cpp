#include "formats/formats.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/binary.hpp"
#include "formats/text_lines.hpp"
#include "support/errors.hpp"

namespace warpfuzz {

std::string format_extension(const std::string& name) {
  std::string lower = lower_case(name);
  for (const std::string_view compressor : {".gz", ".bz2", ".xz", ".zst", ".lz4"}) {
    if (lower.ends_with(compressor)) lower.erase(lower.rfind(compressor));
  }
  return lower.substr(std::min(lower.rfind('.'), lower.size()));
}

Literal read_literal(std::string_view bytes, const std::string& name) {
  if (bytes.starts_with(kNpyMagic)) return read_npy(bytes, name);
  if (bytes.starts_with(kHicsrMagic)) return read_hicsr(bytes, name);
  if (bytes.starts_with("MATLAB"))
    throw Refusal(fmt::format("{}: it is a MATLAB file; save it as Matrix Market or .npy", name));
  if (lower_case(bytes.substr(0, 4096)).find("%matrixmarket") != std::string::npos)
    return read_matrix_market(bytes, name);
  const std::string extension = format_extension(name);
  if (extension == ".npy") return read_npy(bytes, name);
  if (extension == ".hicsr") return read_hicsr(bytes, name);
  if (extension == ".mtx" || extension == ".mm") return read_mtx_file(bytes, name);
  return read_operands(bytes, name);
}

LiteralFile write_literal(const Literal& data) {
  if (data.kind == Literal::Kind::Dense && fits_npy(data)) return {".npy", write_npy(data)};
  return {data.kind == Literal::Kind::Numbers ? ".hex" : ".mtx", write_literal_as_text(data)};
}

std::string write_literal_as_text(const Literal& data) {
  return data.kind == Literal::Kind::Numbers ? write_operands(data) : write_matrix_market(data);
}

}  // namespace warpfuzz
