#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "warpfuzz/literal.hpp"

namespace warpfuzz {

struct NpyType {
  bool big_endian;
  char kind;  ///< NumPy's letter: f, i, u or b.
  size_t size;
};

/// The numbers of a .npy file, with any number of dimensions. The array reads them from the file's bytes,
/// which must outlive it.
class NpyArray {
 public:
  /// Throws a `Refusal` with the name and the byte of a mistake.
  NpyArray(std::string_view bytes, const std::string& name);

  const std::vector<int64_t>& shape() const { return shape_; }
  size_t size() const { return data_.size() / type_.size; }
  Literal::Element element() const;
  /// The index counts in C order, whichever order the file has.
  long double operator[](size_t index) const;

 private:
  NpyType type_ = {};
  bool is_fortran_order_ = false;
  std::vector<int64_t> shape_;
  std::string_view data_;
};

/// The one string that a .npy file holds, or nothing if it holds anything else.
std::optional<std::string> read_npy_string(std::string_view bytes, const std::string& name);

}  // namespace warpfuzz
