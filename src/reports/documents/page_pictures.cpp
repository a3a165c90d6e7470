#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "reports/documents/excerpts.hpp"
#include "reports/documents/page_parts.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

constexpr uint64_t kMostDots = 96;  ///< A picture has at most this many dots along each side.
constexpr uint64_t kWrapLength = 32;
constexpr uint64_t kLargestDot = 22;  ///< A dot is at most this many pixels wide.
constexpr uint64_t kLongestSide = 300;
constexpr uint64_t kSmallestRuledDot = 5;

/// `Picture` is a matrix of any size as at most `kMostDots` by `kMostDots` dots. A dot is on if any of its
/// cells is marked.
class Picture {
 public:
  /// Neither is zero.
  Picture(uint64_t rows, uint64_t cols)
      : rows_(rows),
        cols_(cols),
        height_(std::min(rows, kMostDots)),
        width_(std::min(cols, kMostDots)),
        dots_(height_ * width_) {}

  /// Marks a rectangle, with both its corners.
  void mark(uint64_t first_row, uint64_t first_col, uint64_t last_row, uint64_t last_col) {
    if (first_row >= rows_ || first_col >= cols_) return;
    for (uint64_t y = dot_of(first_row, rows_); y <= dot_of(last_row, rows_); ++y) {
      for (uint64_t x = dot_of(first_col, cols_); x <= dot_of(last_col, cols_); ++x)
        dots_[y * width_ + x] = true;
    }
  }

  /// Marks cells that follow each other, row by row.
  void mark_run(uint64_t start, uint64_t length) {
    const uint64_t last = start + length - 1;
    const uint64_t first_row = start / cols_;
    const uint64_t last_row = last / cols_;
    mark(first_row, start % cols_, first_row, first_row == last_row ? last % cols_ : cols_ - 1);
    if (last_row > first_row) mark(last_row, 0, last_row, last % cols_);
    if (last_row > first_row + 1) mark(first_row + 1, 0, last_row - 1, cols_ - 1);
  }

  /// `caption` is markup. The last `unused` cells of the last row are not drawn.
  std::string figure(std::string_view classes, std::string caption, uint64_t unused = 0) const {
    if (height_ < rows_ || width_ < cols_) {
      caption += fmt::format("<br>a dot is up to {} x {} cells", with_commas((rows_ - 1) / height_ + 1),
                             with_commas((cols_ - 1) / width_ + 1));
      unused = 0;
    }
    const uint64_t dot = std::min(kLargestDot, kLongestSide / std::max(height_, width_));
    return fmt::format(
        "<figure class=\"cells {0}\"><svg width=\"{1}\" height=\"{2}\" viewBox=\"0 0 {3} {4}\" "
        "preserveAspectRatio=\"none\" role=\"img\">"
        "<path class=\"all\" d=\"M0 0H{3}V{5}H{6}V{4}H0z\"/><path class=\"on\" d=\"{7}\"/><path "
        "class=\"rule\" d=\"{8}\"/></svg>\n"
        "<figcaption>{9}</figcaption></figure>\n",
        classes, std::max(width_ * dot, kLargestDot), std::max(height_ * dot, kLargestDot), width_, height_,
        height_ - 1, width_ - unused, marks(), dot >= kSmallestRuledDot ? rules() : "", caption);
  }

 private:
  static uint64_t dot_of(uint64_t cell, uint64_t cells) {
    return static_cast<uint64_t>(__uint128_t{std::min(cell, cells - 1)} * std::min(cells, kMostDots) / cells);
  }

  std::string marks() const {
    std::string path;
    for (uint64_t y = 0; y < height_; ++y) {
      for (uint64_t x = 0; x < width_; ++x) {
        const uint64_t start = x;
        while (x < width_ && dots_[y * width_ + x]) ++x;
        if (x > start) path += fmt::format("M{0} {1}H{2}v1H{0}z", start, y, x);
      }
    }
    return path;
  }

  std::string rules() const {
    std::string path;
    for (uint64_t y = 1; y < height_; ++y) path += fmt::format("M0 {}H{}", y, width_);
    for (uint64_t x = 1; x < width_; ++x) path += fmt::format("M{} 0V{}", x, height_);
    return path;
  }

  uint64_t rows_;
  uint64_t cols_;
  uint64_t height_;
  uint64_t width_;
  std::vector<bool> dots_;
};

/// A long sequence is folded into rows, whose length is a multiple of the warp size.
uint64_t folded_length(uint64_t size) {
  uint64_t length = kWrapLength;
  while (size / length > length) length *= 2;
  return std::min(length, size);
}

}  // namespace

std::string pattern_figure(const NamedInput& sparse) {
  const Literal& matrix = sparse.data;
  if (matrix.rows <= 0 || matrix.cols <= 0) return "";
  Picture picture(static_cast<uint64_t>(matrix.rows), static_cast<uint64_t>(matrix.cols));
  for (const auto [row, col] : matrix.positions) picture.mark(row, col, row, col);
  return picture.figure(
      "pattern",
      fmt::format("<code>{}</code>: {} x {}, {} stored", markup_text(sparse.name), with_commas(matrix.rows),
                  with_commas(matrix.cols), with_commas(matrix.positions.size())));
}

std::string wrong_cells_figure(const WrongCells& cells, std::string_view label) {
  if (cells.rows == 0 || cells.cols == 0) return "";
  const uint64_t cols = cells.rows == 1 ? folded_length(cells.cols) : cells.cols;
  const uint64_t rows = cells.rows == 1 ? (cells.cols - 1) / cols + 1 : cells.rows;
  Picture picture(rows, cols);
  uint64_t drawn = 0;
  for (const auto& [start, length] : cells.runs) {
    picture.mark_run(start, length);
    drawn += length;
  }
  std::string caption =
      fmt::format("wrong in <code>{}</code>: {}", markup_text(label), wrong_cells_text(cells));
  if (rows != cells.rows) caption += fmt::format(", in rows of {}", with_commas(cols));
  if (drawn < cells.count) caption += fmt::format("<br>the first {} are drawn", with_commas(drawn));
  return picture.figure("wrong", caption, cells.rows == 1 ? rows * cols - cells.cols : 0);
}

}  // namespace warpfuzz
