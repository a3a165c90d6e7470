#include <algorithm>

#include "oracles/tfhe/detail.hpp"

// A negacyclic product is a Toeplitz matrix times a vector. A matrix is given by a pointer to its diagonal
// entry: row r, column c holds matrix[r - c]. Karatsuba's trick needs no division, so it works modulo 2^32.
namespace warpfuzz::oracles::tfhe {
namespace {

using Lanes [[gnu::vector_size(32), gnu::may_alias]] = Torus;
struct [[gnu::packed, gnu::may_alias]] Unaligned {
  Lanes lanes;
};

constexpr ptrdiff_t kLanes = sizeof(Lanes) / sizeof(Torus);
constexpr ptrdiff_t kLeafVectors = 4;
constexpr ptrdiff_t kLeafSize = kLeafVectors * kLanes;

[[gnu::always_inline]] inline const Unaligned& at(const Torus* words) {
  return *reinterpret_cast<const Unaligned*>(words);
}
[[gnu::always_inline]] inline Unaligned& at(Torus* words) { return *reinterpret_cast<Unaligned*>(words); }

/// The inner loops step along diagonals, so that they load each piece of the matrix once.
[[gnu::always_inline]] inline void add_leaf(const Torus* matrix, const Torus* vector, Torus* sum) {
  Lanes rows[kLeafVectors] = {};
  for (ptrdiff_t phase = 0; phase < kLanes; ++phase) {
#pragma GCC unroll 4
    for (ptrdiff_t block = 0; block < kLeafVectors; ++block) {
      const ptrdiff_t column = block * kLanes + phase;
#pragma GCC unroll 4
      for (ptrdiff_t row = 0; row < kLeafVectors; ++row) {
        rows[row] += at(matrix + row * kLanes - column).lanes * vector[column];
      }
    }
  }
#pragma GCC unroll 4
  for (ptrdiff_t row = 0; row < kLeafVectors; ++row) at(sum + row * kLanes).lanes += rows[row];
}

/// sum += matrix * vector. It reads matrix[-size] to matrix[size - 1], and needs 2 * size words of scratch.
using AddProduct = void (*)(ptrdiff_t size, const Torus* matrix, const Torus* vector, Torus* sum,
                            Torus* scratch);

/// With quarters (D U; L D), the product with (x; y) is (D(x + y) + (U - D)y; D(x + y) + (L - D)x).
[[gnu::always_inline]] inline void add_by_halves(AddProduct recurse, ptrdiff_t size, const Torus* matrix,
                                                 const Torus* vector, Torus* sum, Torus* scratch) {
  if (size == kLeafSize) return add_leaf(matrix, vector, sum);
  const ptrdiff_t half = size / 2;
  Torus* const middle = scratch + half;
  for (ptrdiff_t i = 0; i < half; i += kLanes) {
    at(scratch + i).lanes = at(vector + i).lanes + at(vector + half + i).lanes;
    at(middle + i).lanes = Lanes{};
  }
  recurse(half, matrix, scratch, middle, scratch + size);
  for (ptrdiff_t i = 0; i < size; i += kLanes) at(sum + i).lanes += at(middle + (i & (half - 1))).lanes;

  for (const ptrdiff_t row : {ptrdiff_t{0}, half}) {
    const ptrdiff_t column = half - row;
    for (ptrdiff_t i = -half; i < half; i += kLanes) {
      at(middle + i).lanes = at(matrix + row - column + i).lanes - at(matrix + i).lanes;
    }
    recurse(half, middle, vector + column, sum + row, scratch + size);
  }
}

void add_anywhere(ptrdiff_t size, const Torus* matrix, const Torus* vector, Torus* sum, Torus* scratch) {
  add_by_halves(add_anywhere, size, matrix, vector, sum, scratch);
}

#if defined(__x86_64__)
[[gnu::target("avx2")]] void add_with_avx2(ptrdiff_t size, const Torus* matrix, const Torus* vector,
                                           Torus* sum, Torus* scratch) {
  add_by_halves(add_with_avx2, size, matrix, vector, sum, scratch);
}
AddProduct fastest() { return __builtin_cpu_supports("avx2") ? add_with_avx2 : add_anywhere; }
#else
AddProduct fastest() { return add_anywhere; }
#endif

void add_by_schoolbook(std::span<const Torus> a, std::span<const Torus> b, std::span<Torus> sum) {
  const size_t degree = sum.size();
  for (size_t i = 0; i < degree; ++i) {
    for (size_t j = 0; j < degree - i; ++j) sum[i + j] += a[i] * b[j];
    for (size_t j = degree - i; j < degree; ++j) sum[i + j - degree] -= a[i] * b[j];
  }
}

}  // namespace

void add_product(std::span<const Torus> a, std::span<const Torus> b, std::span<Torus> sum) {
  const auto degree = static_cast<ptrdiff_t>(sum.size());
  if (degree < kLeafSize) return add_by_schoolbook(a, b, sum);
  Words workspace(4 * sum.size());
  Torus* const matrix = workspace.data() + degree;
  std::copy(a.begin(), a.end(), matrix);
  for (ptrdiff_t i = 0; i < degree; i += kLanes) at(matrix + i - degree).lanes = -at(matrix + i).lanes;
  fastest()(degree, matrix, b.data(), sum.data(), matrix + degree);
}

Words negacyclic_product(const Words& a, const Words& b) {
  require_degree(a.size());
  require_size("the second factor", b.size(), a.size());
  Words product(a.size());
  add_product(a, b, product);
  return product;
}

}  // namespace warpfuzz::oracles::tfhe
