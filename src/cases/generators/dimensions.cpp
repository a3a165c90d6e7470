#include "warpfuzz/dimensions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "cases/recorder.hpp"
#include "support/errors.hpp"

namespace warpfuzz {
namespace {

template <size_t kCount>
int64_t one_of(Rng& rng, const std::array<int64_t, kCount>& values) {
  return values[rng.below(kCount)];
}

/// Returns an interesting size, which may lie outside [min, max]; the draw clamps it.
int64_t propose_dimension(Rng& rng, int64_t min, int64_t max, int64_t tile) {
  const uint64_t kind = rng.below(100);
  const int64_t nudge = rng.between(-1, 1);
  if (kind < 12) return min + 1 + nudge;
  if (kind < 40) return rng.between(1, 8);
  if (kind < 60) return std::max<int64_t>(tile, 1) * rng.between(1, 4) + nudge;
  if (kind < 75) return (int64_t{16} << rng.below(9)) + nudge;
  if (kind < 78) return max - std::abs(nudge);
  if (kind < 80) return one_of<3>(rng, {65535, 65536, INT32_MAX}) + nudge;
  const auto room = static_cast<uint64_t>(max - min) + 1;
  return min + static_cast<int64_t>(rng.below((room >> rng.below(std::bit_width(room))) + 1));
}

int64_t sample_dimension(Rng& rng, int64_t min, int64_t max, int64_t tile) {
  for (int attempt = 0; attempt < 8; ++attempt) {
    const int64_t value = propose_dimension(rng, min, max, tile);
    if (value >= min && value <= max) return value;
  }
  return rng.between(min, max);
}

/// Returns a stride that puts a late row at or next to an offset where 32 bits run out, in elements or in
/// bytes.
int64_t huge_stride(Rng& rng, int64_t rows) {
  const int64_t boundary = int64_t{1} << one_of<8>(rng, {31, 31, 31, 32, 32, 30, 29, 28});
  const int64_t last_row = std::max<int64_t>(rows - 1, 1);
  const int64_t row = rng.chance(0.75) ? last_row : rng.between(1, last_row);
  return (boundary + row - 1) / row + one_of<4>(rng, {0, 0, -1, rng.between(1, 1000)});
}

int64_t sample_stride(Rng& rng, int64_t rows, int64_t cols) {
  // With a huge stride each row touches a page of its own, so tall matrices get one less often.
  if (rng.chance(rows <= 16 ? 0.25 : 0.05)) return huge_stride(rng, rows);
  const uint64_t kind = rng.below(4);
  if (kind < 2) return cols;
  if (kind == 2) return cols + rng.between(1, 7);
  const int64_t alignment = one_of<4>(rng, {4, 16, 32, 128});
  return (cols / alignment + 1) * alignment;
}

int64_t draw_stride_value(Case& c, int64_t rows, int64_t cols, const MatrixLimits& limits) {
  const int64_t tight = std::max<int64_t>(cols, 1);
  const int64_t widest =
      std::min(limits.max_stride, (limits.max_extent - cols) / std::max<int64_t>(rows - 1, 1));
  return c.integer("stride", tight, std::max(tight, widest),
                   [&](Rng& rng) { return sample_stride(rng, rows, cols); });
}

void note_shape(Case& c, std::string_view label, const MatrixShape& shape) {
  LiteralSupply& supply = c.recorder().literals();
  if (supply.is_open() || c.describing()) supply.expect_shape({std::string(label), shape.rows, shape.cols});
  if (!c.describing()) return;
  const auto stride = static_cast<uint64_t>(shape.stride);
  const bool is_power = stride >= 65536 && std::has_single_bit(stride);
  c.note(label, " is ", shape.rows, " x ", shape.cols, " with a stride of ", stride,
         is_power ? fmt::format(" (2^{})", std::countr_zero(stride)) : "");
}

/// Adjusts a size's bounds for literal data. A size that follows the data may exceed `max`, which is mostly
/// there for speed. While a user's files are being fitted, the other sizes are kept above zero, since a zero
/// would hide any size that it multiplies.
void adapt_to_literals(LiteralSupply& supply, std::string_view label, int64_t& min, int64_t& max) {
  const std::optional<int64_t> extent = supply.next_extent(label);
  if (!extent && supply.has_files() && min == 0 && max > 0) min = 1;
  if (!extent || *extent <= max || min == max) return;
  supply.remark(FitEvent::Type::OverALimit, fmt::format("{} = {} against {}", label, *extent, max));
  max = std::min(*extent, INT64_MAX / 2);
}

}  // namespace

int64_t detail::draw_dimension(Case& c, std::string_view label, int64_t min, int64_t max, int64_t tile) {
  if (min < 0 || max > INT64_MAX / 2)
    throw Refusal(fmt::format("the dimension '{}' must lie in [0, 2^62)", label));
  if (has_literals(c)) adapt_to_literals(c.recorder().literals(), label, min, max);
  return c.integer(label, min, max, [&](Rng& rng) { return sample_dimension(rng, min, max, tile); });
}

MatrixShape draw_matrix_shape(Case& c, std::string_view label, const MatrixLimits& limits) {
  const auto at_most = [&](int64_t max, int64_t other) {
    return std::min(max, limits.max_elements / std::max<int64_t>(other, 1));
  };
  MatrixShape shape;
  {
    const Span span(c, label, Span::Voice::Quiet);
    shape.cols =
        draw_dimension(c, "cols", limits.min_cols, at_most(limits.max_cols, limits.min_rows), limits.tile);
    // Literal data may have so many columns that they leave no room for rows.
    const int64_t least_room = has_literals(c) ? std::min(limits.min_rows + 1, limits.max_rows) : 0;
    const int64_t most_rows = std::max(at_most(limits.max_rows, shape.cols), least_room);
    shape.rows = draw_dimension(c, "rows", limits.min_rows, most_rows, limits.tile);
    shape.stride = draw_stride_value(c, shape.rows, shape.cols, limits);
  }
  note_shape(c, label, shape);
  return shape;
}

MatrixShape draw_stride(Case& c, std::string_view label, int64_t rows, int64_t cols,
                        const MatrixLimits& limits) {
  MatrixShape shape = {rows, cols};
  {
    const Span span(c, label, Span::Voice::Quiet);
    shape.stride = draw_stride_value(c, rows, cols, limits);
  }
  note_shape(c, label, shape);
  return shape;
}

}  // namespace warpfuzz
