#include "warpfuzz/oracles/sparse.hpp"

#include <Eigen/SparseCore>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "oracles/sums.hpp"

namespace warpfuzz::oracles::sparse {
namespace {

using Matrix = CsrMatrix<double>;
using Visit = std::function<void(uint32_t row, uint32_t column, const Enclosure& value)>;

template <typename To, typename From>
CsrMatrix<To> converted(const CsrMatrix<From>& m) {
  return {m.rows, m.cols, m.offsets, m.columns, std::vector<To>(m.values.begin(), m.values.end())};
}

/// The scalar that Eigen multiplies: a sum that keeps what its rounding error depends on.
class Tally {
 public:
  Tally() = default;
  explicit Tally(double value) : Tally(value, value == std::rint(value)) {}

  Real value() const { return positive_ + negative_ + special_; }
  SumFacts facts() const { return {positive_, negative_, special_, nonzero_, is_whole_}; }

  friend Tally operator*(const Tally& a, const Tally& b) {
    return {a.value() * b.value(), a.is_whole_ && b.is_whole_};
  }

  Tally& operator+=(const Tally& other) {
    positive_ += other.positive_;
    negative_ += other.negative_;
    special_ += other.special_;
    nonzero_ += other.nonzero_;
    is_whole_ = is_whole_ && other.is_whole_;
    return *this;
  }

 private:
  Tally(Real term, bool is_whole) : nonzero_(term != 0 ? 1 : 0), is_whole_(is_whole) {
    if (std::isfinite(term)) {
      (term > 0 ? positive_ : negative_) = term;
    } else {
      special_ = static_cast<float>(term);
    }
  }

  Real positive_ = 0;
  Real negative_ = 0;
  float special_ = 0;
  uint32_t nonzero_ = 0;
  bool is_whole_ = true;
};

using Table = Eigen::SparseMatrix<Tally, Eigen::RowMajor, int64_t>;

/// The rows from `first` up to `end`, with `columns` in place of the matrix's own.
Table table_of(const Matrix& matrix, uint32_t first, uint32_t end, const std::vector<uint32_t>& columns,
               size_t cols) {
  Table table(end - first, static_cast<Eigen::Index>(cols));
  table.reserve(matrix.offsets[end] - matrix.offsets[first]);
  for (uint32_t row = first; row < end; ++row) {
    table.startVec(row - first);
    for (uint32_t i = matrix.offsets[row]; i < matrix.offsets[row + 1]; ++i) {
      table.insertBack(row - first, columns[i]) = Tally(matrix.values[i]);
    }
  }
  table.finalize();
  return table;
}

/// Eigen's product takes memory for every column, so it gets only those that hold an entry.
struct UsedColumns {
  explicit UsedColumns(const Matrix& matrix) : originals(matrix.columns) {
    std::sort(originals.begin(), originals.end());
    originals.erase(std::unique(originals.begin(), originals.end()), originals.end());
    renumbered.reserve(matrix.columns.size());
    for (const uint32_t column : matrix.columns) {
      renumbered.push_back(std::lower_bound(originals.begin(), originals.end(), column) - originals.begin());
    }
  }

  std::vector<uint32_t> originals;
  std::vector<uint32_t> renumbered;  ///< For each entry.
};

/// Where the slab of A's rows that starts at `first` ends. Each of Eigen's products has a cost in B's size,
/// so a slab has at least that many scalar products.
uint32_t slab_end(const Matrix& a, const Matrix& b, uint32_t first) {
  const size_t enough = std::max<size_t>(b.columns.size(), 1 << 16);
  uint32_t end = first;
  for (size_t products = 0; end < a.rows && products < enough; ++end) {
    for (uint32_t i = a.offsets[end]; i < a.offsets[end + 1]; ++i) {
      products += b.offsets[a.columns[i] + 1] - b.offsets[a.columns[i]];
    }
  }
  return end;
}

bool is_valid(const Matrix& m) {
  if (m.offsets.size() != size_t{m.rows} + 1 || m.offsets.front() != 0 ||
      m.offsets.back() != m.columns.size() || m.values.size() != m.columns.size() ||
      !std::is_sorted(m.offsets.begin(), m.offsets.end())) {
    return false;
  }
  for (uint32_t row = 0; row < m.rows; ++row) {
    for (uint32_t i = m.offsets[row]; i < m.offsets[row + 1]; ++i) {
      if (m.columns[i] >= (i + 1 < m.offsets[row + 1] ? m.columns[i + 1] : m.cols)) return false;
    }
  }
  return true;
}

void require_valid(const Matrix& matrix) {
  if (is_valid(matrix)) return;
  throw std::invalid_argument("a sparse operand's arrays do not fit its shape, or its columns do not ascend");
}

/// A term is rounded once. Its addition may flush it, and may flush the result.
ErrorBound term_error(const Format& format, Subnormals subnormals) {
  ErrorBound error = format.rounding();
  if (subnormals == Subnormals::Flushed) error.absolute += 2 * format.smallest_normal;
  return error;
}

void multiply(const Matrix& a, const Matrix& b, const Format& format, Subnormals subnormals,
              const Visit& visit) {
  if (a.cols != b.rows) throw std::invalid_argument("the inner sizes of a sparse product differ");
  require_valid(a);
  require_valid(b);
  const UsedColumns used(b);
  const Table right = table_of(b, 0, b.rows, used.renumbered, used.originals.size());
  const ErrorBound error = term_error(format, subnormals);
  for (uint32_t first = 0, end = 0; first < a.rows; first = end) {
    end = slab_end(a, b, first);
    const Table product = table_of(a, first, end, a.columns, a.cols) * right;
    for (uint32_t row = first; row < end; ++row) {
      for (Table::InnerIterator entry(product, row - first); entry; ++entry) {
        visit(row, used.originals[entry.index()], enclose_sum(entry.value().facts(), error, format));
      }
    }
  }
}

Matrix transposed(const Matrix& matrix) {
  require_valid(matrix);
  const Table table = table_of(matrix, 0, matrix.rows, matrix.columns, matrix.cols).transpose();
  Matrix result = {matrix.cols, matrix.rows};
  for (uint32_t row = 0; row < result.rows; ++row) {
    for (Table::InnerIterator entry(table, row); entry; ++entry) {
      result.columns.push_back(entry.index());
      result.values.push_back(static_cast<double>(entry.value().value()));
    }
    result.offsets.push_back(result.columns.size());
  }
  return result;
}

}  // namespace

template <typename T>
void visit_product(const CsrMatrix<T>& a, const CsrMatrix<T>& b, const Visit& visit, Subnormals subnormals) {
  multiply(converted<double>(a), converted<double>(b), Format::of<T>(), subnormals, visit);
}

template <typename T>
std::vector<Enclosure> product(const CsrMatrix<T>& a, const std::vector<T>& x, Subnormals subnormals) {
  CsrMatrix<T> column = {a.cols, 1, std::vector<uint32_t>(x.size() + 1), std::vector<uint32_t>(x.size()), x};
  std::iota(column.offsets.begin(), column.offsets.end(), 0);
  std::vector<Enclosure> y(a.rows, Enclosure(0));
  visit_product(
      a, column, [&](uint32_t row, uint32_t, const Enclosure& value) { y[row] = value; }, subnormals);
  return y;
}

template <typename T>
CsrMatrix<Enclosure> product(const CsrMatrix<T>& a, const CsrMatrix<T>& b, Subnormals subnormals) {
  CsrMatrix<Enclosure> result = {a.rows, b.cols, std::vector<uint32_t>(size_t{a.rows} + 1), {}, {}};
  const auto add = [&](uint32_t row, uint32_t column, const Enclosure& value) {
    ++result.offsets[row + 1];
    result.columns.push_back(column);
    result.values.push_back(value);
  };
  visit_product(a, b, add, subnormals);
  std::partial_sum(result.offsets.begin(), result.offsets.end(), result.offsets.begin());
  return result;
}

template <typename T>
CsrMatrix<T> transpose(const CsrMatrix<T>& matrix) {
  return converted<T>(transposed(converted<double>(matrix)));
}

template void visit_product(const CsrMatrix<float>&, const CsrMatrix<float>&, const Visit&, Subnormals);
template std::vector<Enclosure> product(const CsrMatrix<float>&, const std::vector<float>&, Subnormals);
template CsrMatrix<Enclosure> product(const CsrMatrix<float>&, const CsrMatrix<float>&, Subnormals);
template CsrMatrix<float> transpose(const CsrMatrix<float>&);
template void visit_product(const CsrMatrix<double>&, const CsrMatrix<double>&, const Visit&, Subnormals);
template std::vector<Enclosure> product(const CsrMatrix<double>&, const std::vector<double>&, Subnormals);
template CsrMatrix<Enclosure> product(const CsrMatrix<double>&, const CsrMatrix<double>&, Subnormals);
template CsrMatrix<double> transpose(const CsrMatrix<double>&);

}  // namespace warpfuzz::oracles::sparse
