#include "cuda/libraries/arithmetic/vectors.hpp"

#include <algorithm>

namespace warpfuzz::libraries {
namespace {

double magnitude(Number number) { return std::abs(number.real()) + std::abs(number.imag()); }

/// The vector's elements as a row, which gives vectors with different increments one shape.
device::Operand as_row(const Matrix& vector) {
  device::Operand row = vector.stored;
  if (!vector.is_transposed) row.pitch = 1;
  row.rows = 1;
  row.columns = vector.rows();
  return row;
}

std::vector<std::byte> in_order_of(const Matrix& to, const Matrix& from, std::vector<std::byte> elements) {
  if (to.is_reversed == from.is_reversed) return elements;
  const size_t size = from.stored.element_bytes;
  std::ranges::reverse(elements);
  for (size_t at = 0; at < elements.size(); at += size) std::reverse(&elements[at], &elements[at] + size);
  return elements;
}

}  // namespace

void axpy(RoutineMemory& memory, const Scalar& alpha, const Matrix& x, const Matrix& y) {
  const Number factor = alpha.load(memory);
  if (factor == 0.0) return;
  const Values term = x.load(memory);
  Values sum = y.load(memory);
  sum.add(factor, term);
  y.store(memory, std::move(sum));
}

void scal(RoutineMemory& memory, const Scalar& alpha, const Matrix& x) {
  Values values = x.load(memory);
  values.scale(alpha.load(memory));
  x.store(memory, std::move(values));
}

void copy_vector(RoutineMemory& memory, const Matrix& x, const Matrix& y) {
  if (x.is_reversed == y.is_reversed) return memory.copy(as_row(y), as_row(x));
  memory.write(y.stored, in_order_of(y, x, memory.read(x.stored)));
}

void swap_vectors(RoutineMemory& memory, const Matrix& x, const Matrix& y) {
  const std::vector<std::byte> for_y = in_order_of(y, x, memory.read(x.stored));
  memory.write(x.stored, in_order_of(x, y, memory.read(y.stored)));
  memory.write(y.stored, for_y);
}

Number dot(const Values& x, const Values& y) {
  Number sum = 0;
  for (size_t i = 0; i < x.size(); ++i) sum += times(x.at(i), y.at(i));
  return sum;
}

double nrm2(const Values& x) {
  // The square of any double lies within the range of this type.
  long double sum = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    for (const long double part : {x.at(i).real(), x.at(i).imag()}) sum += part * part;
  }
  return static_cast<double>(std::sqrt(sum));
}

double asum(const Values& x) {
  double sum = 0;
  for (size_t i = 0; i < x.size(); ++i) sum += magnitude(x.at(i));
  return sum;
}

int64_t position_of_extreme(const Values& x, bool largest) {
  size_t best = 0;
  for (size_t i = 1; i < x.size(); ++i) {
    const double next = magnitude(x.at(i));
    const double held = magnitude(x.at(best));
    if (largest ? next > held : next < held) best = i;
  }
  return x.size() == 0 ? 0 : static_cast<int64_t>(best) + 1;
}

}  // namespace warpfuzz::libraries
