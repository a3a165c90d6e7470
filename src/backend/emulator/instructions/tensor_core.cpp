#include "backend/emulator/instructions/tensor_core.hpp"

#include <cfenv>

#include "backend/emulator/vectorised.hpp"

namespace warpfuzz::emulator {
namespace {

/// So many columns are summed side by side.
constexpr size_t kColumns = 8;
using Sums = std::array<double, kColumns>;

double least_normal(Element element) {
  return element == Element::E4M3                              ? 0x1p-6
         : element == Element::F16 || element == Element::E5M2 ? 0x1p-14
                                                               : 0x1p-126;
}

/// Gives the power of two that a float's exponent field stands for, or zero for zero. It is always finite.
double scale_of(double value, double least) {
  constexpr uint64_t kExponentBits = uint64_t{0x7ff} << 52;
  const auto power = std::bit_cast<double>(std::bit_cast<uint64_t>(value) & kExponentBits);
  return std::min(std::max(power, value == 0 ? 0 : least), 0x1p128);
}

double truncated_to_single(double sum, uint32_t kept_bits) {
  const auto nearest = static_cast<float>(sum);
  const uint32_t excess = static_cast<uint32_t>(std::abs(double{nearest}) > std::abs(sum)) &
                          static_cast<uint32_t>(std::abs(sum) < 0x1p128);
  return std::bit_cast<float>((std::bit_cast<uint32_t>(nearest) - excess) & kept_bits);
}

double rounded_to_half(double sum) {
  return widen_half<ptx::Type::F16>(narrow_to_half<ptx::Type::F16>(narrow_to_odd(sum)));
}

/// The products are exact. All terms are cut off, and then added exactly.
void add_aligned(MatrixView left, MatrixView right, MatrixView sums, MatrixShape shape,
                 const Arithmetic& arithmetic) {
  constexpr size_t kDeepest = 32;
  constexpr double kBelowEveryScale = 0x1p-300;
  const size_t depth = shape.k;
  const double least_left = least_normal(arithmetic.left);
  const double least_right = least_normal(arithmetic.right);
  const double least_addend = least_normal(arithmetic.addend);
  const double units_in_one = 1 << arithmetic.fraction_bits;
  const double unit = 1 / units_in_one;
  const uint32_t kept_bits = ~0U << (23 - std::min(arithmetic.fraction_bits, 23U));
  std::array<double, kLargestMatrix> left_scales;
  for (size_t row = 0; row < shape.m; ++row) {
    for (size_t k = 0; k < depth; ++k) left_scales[row * depth + k] = scale_of(left.row(row)[k], least_left);
  }
  for (size_t first = 0; first < shape.n; first += kColumns) {
    std::array<Sums, kDeepest> factors;
    std::array<Sums, kDeepest> scales;
    for (size_t k = 0; k < depth; ++k) {
#pragma GCC unroll 1
      for (size_t j = 0; j < kColumns; ++j) {
        factors[k][j] = right.row(k)[first + j];
        scales[k][j] = scale_of(factors[k][j], least_right);
      }
    }
    for (size_t row = 0; row < shape.m; ++row) {
      double* const results = sums.row(row) + first;
      Sums largest;
      Sums per_unit;
      Sums units;
#pragma GCC unroll 1
      for (size_t j = 0; j < kColumns; ++j)
        largest[j] = std::max(scale_of(results[j], least_addend), kBelowEveryScale);
      for (size_t k = 0; k < depth; ++k) {
        const double scale = left_scales[row * depth + k];
#pragma GCC unroll 1
        for (size_t j = 0; j < kColumns; ++j) largest[j] = std::max(largest[j], scale * scales[k][j]);
      }
#pragma GCC unroll 1
      for (size_t j = 0; j < kColumns; ++j) {
        per_unit[j] = units_in_one / largest[j];
        units[j] = std::trunc(results[j] * per_unit[j]) + 0.0;
      }
      for (size_t k = 0; k < depth; ++k) {
        const double factor = left.row(row)[k];
#pragma GCC unroll 1
        for (size_t j = 0; j < kColumns; ++j) units[j] += std::trunc(factor * factors[k][j] * per_unit[j]);
      }
#pragma GCC unroll 1
      for (size_t j = 0; j < kColumns; ++j) results[j] = units[j] * largest[j] * unit;
    }
  }
  for (size_t row = 0; row < shape.m; ++row) {
    const std::span<double> results(sums.row(row), shape.n);
    if (arithmetic.sum == Element::F32) {
      for (double& result : results) result = truncated_to_single(result, kept_bits);
    } else {
      for (double& result : results) result = rounded_to_half(result);
    }
  }
}

/// Calls `step(sum, left element, right element)` for each term, in the order of k.
template <class Step>
void add_in_turn(MatrixView left, MatrixView right, MatrixView sums, MatrixShape shape, Step step) {
  for (size_t row = 0; row < shape.m; ++row) {
    double* __restrict results = sums.row(row);
    for (size_t k = 0; k < shape.k; ++k) {
      const double factor = left.row(row)[k];
      for (size_t column = 0; column < shape.n; ++column)
        results[column] = step(results[column], factor, right.row(k)[column]);
    }
  }
}

void add_integers(MatrixView left, MatrixView right, MatrixView sums, MatrixShape shape,
                  const Arithmetic& arithmetic) {
  if (arithmetic.integers == Arithmetic::CountsDifferences) {
    return add_in_turn(left, right, sums, shape,
                       [](double sum, double a, double b) { return sum + std::abs(a - b); });
  }
  add_in_turn(left, right, sums, shape, [](double sum, double a, double b) { return sum + a * b; });
  for (size_t row = 0; row < shape.m && arithmetic.integers == Arithmetic::Saturates; ++row) {
    for (double& sum : std::span(sums.row(row), shape.n)) sum = std::clamp<double>(sum, INT32_MIN, INT32_MAX);
  }
}

void add_doubles(MatrixView left, MatrixView right, MatrixView sums, MatrixShape shape) {
  add_in_turn(left, right, sums, shape, [](double sum, double a, double b) { return std::fma(a, b, sum); });
}

void widen_words(const uint32_t* __restrict words, uint32_t shift, Element element, Lanes<double>& values) {
  static const auto kEightBitFloats = [] {
    std::array<std::array<float, 256>, 2> tables{};
    for (uint32_t bits = 0; bits < 256; ++bits) {
      tables[0][bits] = static_cast<float>(widen_e4m3(bits));
      tables[1][bits] = static_cast<float>(widen(bits, kE5M2));
    }
    return tables;
  }();
  const auto each = [&](auto value_of) {
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) values[lane] = value_of(words[lane] >> shift);
  };
  const uint32_t unused = 32 - bits_of(element);
  switch (element) {
    case Element::F16: return each(widen_half<ptx::Type::F16>);
    case Element::BF16: return each(widen_half<ptx::Type::BF16>);
    case Element::TF32: return each([](uint32_t bits) { return std::bit_cast<float>(bits & ~0x1fffU); });
    case Element::F32: return each([](uint32_t bits) { return std::bit_cast<float>(bits); });
    case Element::E4M3: return each([](uint32_t bits) { return kEightBitFloats[0][bits & 0xff]; });
    case Element::E5M2: return each([](uint32_t bits) { return kEightBitFloats[1][bits & 0xff]; });
    case Element::S32:
    case Element::S8:
    case Element::S4:
      return each([&](uint32_t bits) { return static_cast<int32_t>(bits << unused) >> unused; });
    default: return each([&](uint32_t bits) { return static_cast<int32_t>(bits << unused >> unused); });
  }
}

void narrow_values(const Lanes<double>& sums, Element element, Lanes<uint32_t>& bits) {
  const auto each = [&](auto bits_for) {
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) bits[lane] = bits_for(sums[lane]);
  };
  if (element == Element::S32) return each(low_word_of);
  if (element == Element::F32)
    return each([](double sum) { return to_stored(canonical(static_cast<float>(sum))); });
  each([](double sum) { return narrow_to_half<ptx::Type::F16>(static_cast<float>(sum)); });
}

}  // namespace

void multiply_add(MatrixView left, MatrixView right, MatrixView sums, MatrixShape shape,
                  const Arithmetic& arithmetic) {
  static const auto kAddAligned = vectorised<add_aligned>();
  static const auto kAddIntegers = vectorised<add_integers>();
  static const auto kAddDoubles = vectorised<add_doubles>();
  if (arithmetic.sum == Element::S32) return kAddIntegers(left, right, sums, shape, arithmetic);
  if (arithmetic.sum != Element::F64) return kAddAligned(left, right, sums, shape, arithmetic);
  constexpr std::array kModes = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  std::fesetround(kModes.at(static_cast<size_t>(arithmetic.rounding)));
  kAddDoubles(left, right, sums, shape);
  std::fesetround(FE_TONEAREST);
}

void widen_elements(const uint32_t* words, uint32_t shift, Element element, Lanes<double>& values) {
  static const auto kWiden = vectorised<widen_words>();
  kWiden(words, shift, element, values);
}

void narrow_sums(const Lanes<double>& sums, Element element, Lanes<uint32_t>& bits) {
  static const auto kNarrow = vectorised<narrow_values>();
  kNarrow(sums, element, bits);
}

}  // namespace warpfuzz::emulator
