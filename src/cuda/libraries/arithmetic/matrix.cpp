#include "cuda/libraries/arithmetic/matrix.hpp"

namespace warpfuzz::libraries {

Matrix Matrix::column_major(std::string name, const void* first, DataType type, int64_t rows, int64_t columns,
                            int64_t leading) {
  return {{std::move(name), reinterpret_cast<DeviceAddress>(first), size_of(type),
           static_cast<uint64_t>(rows), static_cast<uint64_t>(columns), static_cast<uint64_t>(leading)},
          type};
}

Matrix Matrix::row_major(std::string name, const void* first, DataType type, int64_t rows, int64_t columns,
                         int64_t leading) {
  return column_major(std::move(name), first, type, columns, rows, leading).after(Transposition::Transpose);
}

Matrix Matrix::vector(std::string name, const void* first, DataType type, int64_t count, int64_t increment) {
  Matrix vector = increment == 1 || increment == -1
                      ? column_major(std::move(name), first, type, count, 1, count)
                      : row_major(std::move(name), first, type, count, 1, std::abs(increment));
  vector.is_reversed = increment < 0;
  return vector;
}

Matrix Matrix::after(Transposition transposition) const {
  Matrix result = *this;
  result.is_transposed ^= transposition != Transposition::None;
  result.is_conjugated ^= transposition == Transposition::ConjugateTranspose;
  return result;
}

Matrix Matrix::some_rows(uint64_t first, uint64_t count) const {
  Matrix part = *this;
  part.stored.base += first * stored.element_bytes * (is_transposed ? stored.pitch : 1);
  (is_transposed ? part.stored.columns : part.stored.rows) = count;
  return part;
}

Values Matrix::load(RoutineMemory& memory) const {
  Values values(stored.rows, stored.columns, type, memory.read(stored));
  if (is_reversed) values.reverse();
  if (is_conjugated) values.conjugate();
  if (is_transposed) values.transpose();
  return values;
}

void Matrix::store(RoutineMemory& memory, Values values) const {
  if (is_transposed) values.transpose();
  if (is_reversed) values.reverse();
  memory.write(stored, values.encoded_as(type));
}

Values Matrix::zeros(RoutineMemory& memory) const {
  memory.require_writable(stored);
  return {rows(), columns(), is_complex(type)};
}

}  // namespace warpfuzz::libraries
