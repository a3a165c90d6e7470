#include "formats/archives/scipy_sparse.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/literals.hpp"
#include "formats/npy.hpp"
#include "formats/text_lines.hpp"
#include "support/errors.hpp"

namespace warpfuzz {
namespace {

const Member* find_member(const Members& members, std::string_view path) {
  const auto found = std::ranges::find(members, path, &Member::path);
  return found == members.end() ? nullptr : &*found;
}

/// A member that holds integers.
struct IndexArray {
  std::string_view path;
  NpyArray values;
};

class SparseReader {
 public:
  SparseReader(const Members& members, const std::string& name) : members_(members), name_(name) {}

  Literal read(const std::string& layout) {
    read_shape();
    read_entries(layout);
    normalise_entries(matrix_);
    if (has_too_wide_sum(matrix_)) refuse(kTooWideSum);
    // SciPy holds a vector as a row, and a literal holds it as a column.
    if (is_vector_) {
      std::swap(matrix_.rows, matrix_.cols);
      for (Literal::Position& position : matrix_.positions) std::swap(position.row, position.col);
    }
    return std::move(matrix_);
  }

 private:
  [[noreturn]] void refuse(std::string_view mistake) const {
    throw Refusal(fmt::format("{}: {}", name_, mistake));
  }

  NpyArray array(std::string_view path, size_t dimensions) const {
    const Member* member = find_member(members_, path);
    if (member == nullptr) refuse(fmt::format("SciPy's sparse matrix lacks its member {}", path));
    NpyArray values(member->bytes, fmt::format("{}:{}", name_, path));
    if (values.shape().size() != dimensions)
      refuse(fmt::format("{} has {} dimensions, not {}", path, values.shape().size(), dimensions));
    return values;
  }

  IndexArray index_array(std::string_view path, size_t dimensions = 1) const {
    IndexArray indices = {path, array(path, dimensions)};
    if (indices.values.element() != Literal::Element::Integer)
      refuse(fmt::format("{} holds no integers", path));
    return indices;
  }

  void require_length(const IndexArray& indices, int64_t length) const {
    if (indices.values.size() != static_cast<size_t>(length)) {
      refuse(fmt::format("{} has {} values, and the other members call for {}", indices.path,
                         indices.values.size(), length));
    }
  }

  int64_t index_at(const IndexArray& indices, int64_t at, int64_t min, int64_t max) const {
    const long double index = indices.values[static_cast<size_t>(at)];
    if (index < min || index > max)
      refuse(fmt::format("{} has {:.0f} at index {}, outside {} to {}", indices.path, index, at, min, max));
    return static_cast<int64_t>(index);
  }

  NpyArray read_data(size_t dimensions) {
    NpyArray data = array("data.npy", dimensions);
    matrix_.element = data.element();
    return data;
  }

  void add_entry(int64_t row, int64_t col, long double value) {
    if (matrix_.values.size() == kMaxInputValues) refuse(too_many_values(kMaxInputValues + 1));
    matrix_.positions.push_back({static_cast<uint32_t>(row), static_cast<uint32_t>(col)});
    matrix_.values.push_back(value);
  }

  void read_shape() {
    const IndexArray shape = index_array("shape.npy");
    const size_t axes = shape.values.size();
    if (axes != 1 && axes != 2) refuse(fmt::format("the sparse array has {} dimensions, not 1 or 2", axes));
    is_vector_ = axes == 1;
    matrix_.rows = is_vector_ ? 1 : index_at(shape, 0, 0, kMaxExtent);
    matrix_.cols = index_at(shape, is_vector_ ? 0 : 1, 0, kMaxExtent);
  }

  void read_entries(const std::string& layout) {
    if (layout == "csr") return read_csr();
    if (layout == "csc") return read_csc();
    if (layout == "bsr") return read_bsr();
    if (layout == "dia") return read_dia();
    if (layout == "coo") return find_member(members_, "coords.npy") != nullptr ? read_coords() : read_coo();
    refuse(fmt::format("the layout is {}, not 'csr', 'csc', 'coo', 'bsr' or 'dia'", in_quotes(layout)));
  }

  /// Calls `visit(major, minor, at)` for each stored item of a compressed layout, where `at` is its place
  /// along the first axis of `data`.
  template <typename Visit>
  void visit_compressed(const NpyArray& data, int64_t majors, int64_t minors, const Visit& visit) const {
    const IndexArray offsets = index_array("indptr.npy");
    const IndexArray indices = index_array("indices.npy");
    const int64_t stored = data.shape()[0];
    require_length(offsets, majors + 1);
    require_length(indices, stored);
    for (int64_t major = 0, at = index_at(offsets, 0, 0, 0); major < majors; ++major) {
      for (const int64_t end = index_at(offsets, major + 1, at, stored); at < end; ++at)
        visit(major, index_at(indices, at, 0, minors - 1), at);
    }
  }

  void read_csr() {
    const NpyArray data = read_data(1);
    visit_compressed(data, matrix_.rows, matrix_.cols,
                     [&](int64_t row, int64_t col, int64_t at) { add_entry(row, col, data[at]); });
  }

  void read_csc() {
    const NpyArray data = read_data(1);
    visit_compressed(data, matrix_.cols, matrix_.rows,
                     [&](int64_t col, int64_t row, int64_t at) { add_entry(row, col, data[at]); });
  }

  void read_bsr() {
    const NpyArray data = read_data(3);
    const int64_t height = data.shape()[1];
    const int64_t width = data.shape()[2];
    if (height == 0 || width == 0 || matrix_.rows % height != 0 || matrix_.cols % width != 0) {
      refuse(fmt::format("blocks of {} x {} do not tile a matrix of {} x {}", height, width, matrix_.rows,
                         matrix_.cols));
    }
    const auto add_block = [&](int64_t block_row, int64_t block_col, int64_t at) {
      for (int64_t i = 0; i < height * width; ++i) {
        const long double value = data[at * height * width + i];
        if (value != 0) add_entry(block_row * height + i / width, block_col * width + i % width, value);
      }
    };
    visit_compressed(data, matrix_.rows / height, matrix_.cols / width, add_block);
  }

  /// Each row of `data` is a diagonal, indexed by column. What lies outside the matrix is padding.
  void read_dia() {
    const NpyArray data = read_data(2);
    const IndexArray offsets = index_array("offsets.npy");
    const int64_t length = data.shape()[1];
    require_length(offsets, data.shape()[0]);
    for (int64_t diagonal = 0; diagonal < data.shape()[0]; ++diagonal) {
      const int64_t offset = index_at(offsets, diagonal, -kMaxExtent, kMaxExtent);
      const int64_t end = std::min({length, matrix_.cols, matrix_.rows + offset});
      for (int64_t col = std::max<int64_t>(offset, 0); col < end; ++col) {
        const long double value = data[diagonal * length + col];
        if (value != 0) add_entry(col - offset, col, value);
      }
    }
  }

  void read_coo() {
    const NpyArray data = read_data(1);
    const IndexArray rows = index_array("row.npy");
    const IndexArray cols = index_array("col.npy");
    const int64_t count = data.shape()[0];
    require_length(rows, count);
    require_length(cols, count);
    for (int64_t at = 0; at < count; ++at) {
      const int64_t row = index_at(rows, at, 0, matrix_.rows - 1);
      add_entry(row, index_at(cols, at, 0, matrix_.cols - 1), data[at]);
    }
  }

  /// The newer form of `coo` has one array of indices, with a row for each axis.
  void read_coords() {
    const NpyArray data = read_data(1);
    const IndexArray coords = index_array("coords.npy", 2);
    const int64_t count = data.shape()[0];
    const int64_t cols_at = is_vector_ ? 0 : count;
    if (coords.values.shape() != std::vector<int64_t>{is_vector_ ? 1 : 2, count})
      refuse("coords.npy does not have a row for each axis and a column for each value");
    for (int64_t at = 0; at < count; ++at) {
      const int64_t row = is_vector_ ? 0 : index_at(coords, at, 0, matrix_.rows - 1);
      add_entry(row, index_at(coords, cols_at + at, 0, matrix_.cols - 1), data[at]);
    }
  }

  const Members& members_;
  const std::string& name_;
  Literal matrix_ = {Literal::Kind::Sparse};
  bool is_vector_ = false;
};

}  // namespace

std::optional<Literal> read_scipy_sparse(const Members& members, const std::string& name) {
  const Member* format = find_member(members, "format.npy");
  if (format == nullptr) return std::nullopt;
  const std::optional<std::string> layout = read_npy_string(format->bytes, name + ":format.npy");
  if (!layout) return std::nullopt;
  return SparseReader(members, name).read(*layout);
}

}  // namespace warpfuzz
