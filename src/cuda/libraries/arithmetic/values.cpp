#include "cuda/libraries/arithmetic/values.hpp"

#include <Eigen/Core>

#include <algorithm>
#include <cstring>

namespace warpfuzz::libraries {
namespace {

/// Calls `visit` with a value of the type of an element, or of one part of a complex element.
template <class Visit>
void with_part(DataType type, const Visit& visit) {
  switch (type) {
    case DataType::F32:
    case DataType::C32: return visit(float{});
    case DataType::F64:
    case DataType::C64: return visit(double{});
    case DataType::F16: return visit(Eigen::half());
    case DataType::BF16: return visit(Eigen::bfloat16());
    case DataType::I8: return visit(int8_t{});
    case DataType::I32: return visit(int32_t{});
  }
}

template <class Part>
double widened(const std::byte* bytes) {
  Part part;
  std::memcpy(static_cast<void*>(&part), bytes, sizeof part);
  return static_cast<double>(part);
}

template <class Part>
void narrow(double value, std::byte* bytes) {
  Part part;
  if constexpr (std::is_integral_v<Part>) {
    part = static_cast<Part>(static_cast<int64_t>(std::fmod(value, 0x1p32)));
  } else {
    part = static_cast<Part>(value);
  }
  std::memcpy(bytes, &part, sizeof part);
}

}  // namespace

size_t size_of(DataType type) {
  size_t size = 0;
  with_part(type, [&](auto part) { size = sizeof part; });
  return is_complex(type) ? 2 * size : size;
}

Values::Values(size_t rows, size_t columns, bool is_complex)
    : rows_(rows), columns_(columns), real_(rows * columns), imaginary_(is_complex ? rows * columns : 0) {}

Values::Values(size_t rows, size_t columns, DataType type, std::span<const std::byte> elements)
    : Values(rows, columns, is_complex(type)) {
  const size_t step = size_of(type);
  with_part(type, [&]<class Part>(Part) {
    for (size_t i = 0; i < real_.size(); ++i) real_[i] = widened<Part>(&elements[i * step]);
    for (size_t i = 0; i < imaginary_.size(); ++i)
      imaginary_[i] = widened<Part>(&elements[i * step + sizeof(Part)]);
  });
}

std::vector<std::byte> Values::encoded_as(DataType type) const {
  const size_t step = size_of(type);
  std::vector<std::byte> elements(size() * step);
  with_part(type, [&]<class Part>(Part) {
    for (size_t i = 0; i < size(); ++i) {
      narrow<Part>(real_[i], &elements[i * step]);
      if (is_complex(type)) narrow<Part>(at(i).imag(), &elements[i * step + sizeof(Part)]);
    }
  });
  return elements;
}

void Values::transpose() {
  std::swap(rows_, columns_);
  if (rows_ == 1 || columns_ == 1) return;
  for (std::vector<double>* parts : {&real_, &imaginary_}) {
    if (parts->empty()) continue;
    std::vector<double> turned(parts->size());
    for (size_t row = 0; row < rows_; ++row) {
      for (size_t column = 0; column < columns_; ++column)
        turned[row + column * rows_] = (*parts)[column + row * columns_];
    }
    *parts = std::move(turned);
  }
}

void Values::conjugate() {
  for (double& part : imaginary_) part = -part;
}

void Values::reverse() {
  std::ranges::reverse(real_);
  std::ranges::reverse(imaginary_);
}

void Values::scale(Number factor) {
  for (size_t i = 0; i < size(); ++i) set(i, times(factor, at(i)));
}

void Values::add(Number factor, const Values& term) {
  for (size_t i = 0; i < size(); ++i) set(i, at(i) + times(factor, term.at(i)));
}

Values Values::product(const Values& a, const Values& b) {
  Values result(a.rows_, b.columns_, !a.imaginary_.empty());
  const auto m = static_cast<Eigen::Index>(a.rows_);
  const auto k = static_cast<Eigen::Index>(a.columns_);
  const auto n = static_cast<Eigen::Index>(b.columns_);
  using Parts = std::vector<double>;
  using Factor = Eigen::Map<const Eigen::MatrixXd>;
  const auto add_product = [&](Parts& sum, double sign, const Parts& left, const Parts& right) {
    Eigen::Map<Eigen::MatrixXd>(sum.data(), m, n).noalias() +=
        sign * (Factor(left.data(), m, k) * Factor(right.data(), k, n));
  };
  add_product(result.real_, 1, a.real_, b.real_);
  if (a.imaginary_.empty()) return result;
  add_product(result.real_, -1, a.imaginary_, b.imaginary_);
  add_product(result.imaginary_, 1, a.real_, b.imaginary_);
  add_product(result.imaginary_, 1, a.imaginary_, b.real_);
  return result;
}

}  // namespace warpfuzz::libraries
