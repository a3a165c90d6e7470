#include "oracles/tfhe/spectrum.hpp"

namespace oracles::tfhe {
namespace {

size_t reversed(size_t index, size_t count) {
  size_t result = 0;
  for (; count > 1; count /= 2, index /= 2) result = 2 * result + index % 2;
  return result;
}

}  // namespace

std::vector<uint64_t> spectrum(std::span<const uint64_t> polynomial, uint64_t prime, uint64_t root) {
  const size_t degree = polynomial.size();
  const auto multiply_add = [prime](__uint128_t a, uint64_t b, uint64_t c = 0) {
    return static_cast<uint64_t>((a * b + c) % prime);
  };
  uint64_t point = root;
  for (uint64_t order = uint64_t{1} << 32; order > 2 * degree; order /= 2) point = multiply_add(point, point);
  const uint64_t step = multiply_add(point, point);

  std::vector<uint64_t> values(degree);
  for (size_t r = 0; r < degree; ++r, point = multiply_add(point, step)) {
    uint64_t value = 0;
    for (size_t i = degree; i-- > 0;) value = multiply_add(value, point, polynomial[i]);
    values[reversed(r, degree)] = value;
  }
  return values;
}

}  // namespace oracles::tfhe
