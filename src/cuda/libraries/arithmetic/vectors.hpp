#pragma once

#include "cuda/libraries/arithmetic/matrix.hpp"

/// The routines of BLAS's first level.
namespace warpfuzz::libraries {

/// It does nothing if `alpha` is zero.
void axpy(RoutineMemory& memory, const Scalar& alpha, const Matrix& x, const Matrix& y);
/// As on a card, a factor of zero still reads the vector, and leaves a NaN in it.
void scal(RoutineMemory& memory, const Scalar& alpha, const Matrix& x);
void copy_vector(RoutineMemory& memory, const Matrix& x, const Matrix& y);
void swap_vectors(RoutineMemory& memory, const Matrix& x, const Matrix& y);

Number dot(const Values& x, const Values& y);
double nrm2(const Values& x);
// These take the size of a complex number to be the sum of its parts' sizes.
double asum(const Values& x);
/// The position, from 1, of the first of the largest or smallest elements, or 0 if there are none.
int64_t position_of_extreme(const Values& x, bool largest);

}  // namespace warpfuzz::libraries
