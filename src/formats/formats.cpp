#include "formats/formats.hpp"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "common/errors.hpp"
#include "formats/binary.hpp"
#include "formats/text_lines.hpp"

namespace warpfuzz {
namespace {

/// Files that users are likely to have, by their first bytes, and what to do about each.
constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kForeignFiles = {
    {{"\x1f\x8b", "it is compressed with gzip; unpack it first"},
     {"PK\x03\x04", "it is a zip or .npz archive; unpack it first"},
     {"MATLAB", "it is a MATLAB file; save it as Matrix Market or .npy"}}};

}  // namespace

Literal read_literal(std::string_view bytes, const std::string& name) {
  if (bytes.starts_with(kNpyMagic)) return read_npy(bytes, name);
  if (bytes.starts_with(kHicsrMagic)) return read_hicsr(bytes, name);
  for (const auto& [magic, advice] : kForeignFiles) {
    if (bytes.starts_with(magic)) throw Refusal(fmt::format("{}: {}", name, advice));
  }
  if (lower_case(bytes.substr(0, 4096)).find("%matrixmarket") != std::string::npos)
    return read_matrix_market(bytes, name);
  const std::string lower_name = lower_case(name);
  if (lower_name.ends_with(".npy")) return read_npy(bytes, name);
  if (lower_name.ends_with(".hicsr")) return read_hicsr(bytes, name);
  if (lower_name.ends_with(".mtx") || lower_name.ends_with(".mm")) return read_matrix_market(bytes, name);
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
