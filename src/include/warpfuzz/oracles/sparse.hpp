#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "warpfuzz/oracles/enclosure.hpp"
#include "warpfuzz/sparse.hpp"

/// Sparse products and transposes by Eigen. docs/internals/families/sparse.md derives the tolerance. Link
/// `warpfuzz::oracle_eigen`. A function throws `std::invalid_argument` for operands that are not valid.
/// `T` is the type that the kernel computes in: `float` or `double`.
namespace warpfuzz::oracles::sparse {

/// Atomic additions of floats in global memory flush subnormals, and so does code built with `-ftz=true`.
enum class Subnormals : uint8_t { Kept, Flushed };

/// Encloses the product of `a` and the vector `x`. Only the stored entries of `a` take part.
template <typename T>
std::vector<Enclosure> product(const CsrMatrix<T>& a, const std::vector<T>& x,
                               Subnormals subnormals = Subnormals::Kept);

/// Encloses a x b. The result has an entry wherever two stored entries meet, whatever their values.
template <typename T>
CsrMatrix<Enclosure> product(const CsrMatrix<T>& a, const CsrMatrix<T>& b,
                             Subnormals subnormals = Subnormals::Kept);

/// Visits the entries of a x b, by row and then by column. The time is near linear in the inputs and the
/// scalar products, and the memory is linear in the inputs.
template <typename T>
void visit_product(const CsrMatrix<T>& a, const CsrMatrix<T>& b,
                   const std::function<void(uint32_t row, uint32_t column, const Enclosure& value)>& visit,
                   Subnormals subnormals = Subnormals::Kept);

template <typename T>
CsrMatrix<T> transpose(const CsrMatrix<T>& matrix);

}  // namespace warpfuzz::oracles::sparse
