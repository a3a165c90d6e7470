#include "cuda/libraries/arithmetic/dense.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <numbers>

namespace warpfuzz::libraries {
namespace {

Matrix member_of(RoutineMemory& memory, const Batch& batch, int64_t index, int64_t count) {
  Matrix matrix = batch.first;
  device::Operand& stored = matrix.stored;
  if (count > 1 || batch.has_pointers) stored.name += fmt::format("[{}]", index);
  if (!batch.has_pointers) {
    stored.base += static_cast<uint64_t>(index) * static_cast<uint64_t>(batch.stride) * stored.element_bytes;
    return matrix;
  }
  constexpr size_t kSize = sizeof(DeviceAddress);
  const device::Operand pointer = {"the pointer to " + stored.name, stored.base + index * kSize, kSize};
  std::memcpy(&stored.base, memory.read(pointer).data(), kSize);
  return matrix;
}

/// cuBLASLt defines GELU by this approximation.
double gelu(double x) {
  return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
}

void activate(Activation activation, Values& values) {
  for (size_t i = 0; activation != Activation::None && i < values.size(); ++i) {
    const double x = values.at(i).real();
    values.set(i, activation == Activation::Relu ? std::max(x, 0.0) : gelu(x));
  }
}

/// Both have been held to their bounds, so their addresses do not wrap.
bool share_bytes(const device::Operand& a, const device::Operand& b) {
  const uint64_t width = b.rows * b.element_bytes;
  const uint64_t pitch = std::max<uint64_t>(b.pitch * b.element_bytes, 1);
  for (uint64_t column = 0; column < a.columns; ++column) {
    const DeviceAddress begin = a.base + column * a.pitch * a.element_bytes;
    // This is the first column of `b` that ends after `begin`.
    const uint64_t other = begin < b.base + width ? 0 : (begin - b.base - width) / pitch + 1;
    if (other < (b.pitch == 0 ? 1 : b.columns) && b.base + other * pitch < begin + a.rows * a.element_bytes)
      return true;
  }
  return false;
}

/// On a card, the threads that write the one would race with those that use the other.
void require_apart(RoutineMemory& memory, const Matrix& result, const Matrix& other) {
  if (!share_bytes(result.stored, other.stored)) return;
  memory.reject(
      fmt::format("writes {} over {}, so its result is undefined", result.stored.name, other.stored.name));
}

Values checked_product(RoutineMemory& memory, const Matrix& a, const Matrix& b, const Matrix& result) {
  const Values left = a.load(memory);
  const Values right = b.load(memory);
  memory.require_writable(result.stored);
  require_apart(memory, result, a);
  require_apart(memory, result, b);
  return Values::product(left, right);
}

}  // namespace

void Product::operator()(RoutineMemory& memory) const {
  const Number of_product = a.first.columns() == 0 ? 0 : alpha.load(memory);
  const Number of_c = beta.load(memory);
  if (of_product == 0.0 && of_c == 1.0 && !d) return;
  std::optional<Matrix> previous;
  for (int64_t index = 0; index < count; ++index) {
    const auto member = [&](const Batch& batch) { return member_of(memory, batch, index, count); };
    const Matrix destination = member(d ? *d : c);
    Values result = of_product == 0.0 ? destination.zeros(memory)
                                      : checked_product(memory, member(a), member(b), destination);
    if (previous) require_apart(memory, destination, *previous);
    previous = destination;
    if (of_product != 1.0) result.scale(of_product);
    if (of_c != 0.0) result.add(of_c, member(c).load(memory));
    if (bias) {
      const Values column = member(*bias).load(memory);
      for (size_t i = 0; i < result.size(); ++i) result.set(i, result.at(i) + column.at(i % result.rows()));
    }
    activate(activation, result);
    destination.store(memory, std::move(result));
  }
}

void Sum::operator()(RoutineMemory& memory) const {
  Values result = c.zeros(memory);
  if (const Number factor = alpha.load(memory); factor != 0.0) result.add(factor, a.load(memory));
  if (const Number factor = beta.load(memory); factor != 0.0) result.add(factor, b.load(memory));
  c.store(memory, std::move(result));
}

}  // namespace warpfuzz::libraries
